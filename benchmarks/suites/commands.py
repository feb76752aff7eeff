"""Whole commands, from the start of the process to its end.

Both sides of `run` fit a logit and boosting with the same periods, inner folds and tree counts.
Quality is boosting's AUC.
"""

import contextlib
import io
import runpy
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import polars as pl
from sklearn.metrics import roc_auc_score

import creditml
from benchmarks.loan_book import python, write_book
from benchmarks.scorers import is_bad, save_peers
from benchmarks.timing import OURS, Contest, auc_of
from creditml.loans.simulation import simulate_loans

SCRIPTS = Path(__file__).parents[1] / "scripts"


def contests(scale):
    with TemporaryDirectory() as name:
        folder = Path(name)
        yield _run(folder, _small(scale), target=2)
        yield _run_on_frame(folder, _small(scale))
        yield _run(folder, round(1_000_000 * scale), target=3)
        save_peers(folder, pl.read_parquet(folder / "loans.parquet"))
        yield _score(folder, 1_000, "scikit-learn", "pipeline", target=1.2)
        yield _score(folder, round(10_000_000 * scale), "XGBoost", "xgboost", target=3)


def one_thread(scale):
    with TemporaryDirectory() as name:
        yield _run(Path(name), _small(scale), target=2)


def _small(scale):
    return round(40_000 * max(scale, 0.2))


def _run(folder, rows, target):
    scenario = write_book(folder, rows)

    def ours():
        python("-m", "creditml", "run", scenario, "--out", folder / "ours")
        return folder / "ours"

    def script():
        python(SCRIPTS / "backtest.py", scenario, folder / "script")
        return folder / "script"

    sides = {OURS: ours, "glum and LightGBM": script}
    return Contest(f"`run`, {rows:,} loans", target, sides, _POOLED_AUC, warm_up=ours)


def _run_on_frame(folder, rows):
    """In this process, with everything imported. Both read the file and write results."""
    scenario = write_book(folder, rows)

    def ours():
        creditml.run(scenario, pl.read_parquet(folder / "loans.parquet"), out=folder / "ours")
        return folder / "ours"

    def script():
        arguments = [SCRIPTS / "backtest.py", scenario, folder / "script"]
        with patch.object(sys, "argv", arguments), contextlib.redirect_stdout(io.StringIO()):
            runpy.run_path(str(arguments[0]))
        return folder / "script"

    def warm_up():
        import_module("glum")
        import_module("lightgbm")
        ours()

    sides = {OURS: ours, "glum and LightGBM": script}
    return Contest(f"`creditml.run` on a frame, {rows:,} loans", 2, sides, _POOLED_AUC, warm_up)


def _pooled_auc(out):
    tested = pl.read_parquet(out / "predictions.parquet").filter(model="boosting")
    return roc_auc_score(tested["actual"], tested["prediction"])


_POOLED_AUC = auc_of(None)._replace(measure=_pooled_auc)


def _score(folder, rows, peer, model, target):
    loans, data = simulate_loans(rows, seed=2), folder / "tonight.parquet"
    loans.write_parquet(data)

    def ours():
        out = folder / "ours.parquet"
        saved = folder / "ours/models/boosting.cml"
        python("-m", "creditml", "score", saved, data, "--out", out, "--no-reasons")
        return out

    def script():
        python(SCRIPTS / f"score_{model}.py", folder / model, data, folder / "script.parquet")
        return folder / "script.parquet"

    quality = auc_of(is_bad(loans), lambda out: pl.read_parquet(out)["pd"])
    return Contest(f"`score`, {rows:,} loans", target, {OURS: ours, peer: script}, quality)
