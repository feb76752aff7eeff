"""A ratings run, from the start of the process to its end.

Both sides fit an SVM, an ordinal SVM and a logit with the same settings and numbers of folds, and
rate the unrated. Each SVM takes at most 5,000 rows, since libsvm would need many minutes for all of
the larger book. Quality is the ordinal SVM's AUC.
"""

import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.timing import auc_of
from benchmarks.whole_runs import against_script
from creditml.ratings.scales import read_ratings
from creditml.ratings.simulation import SCENARIO, simulate_ratings

FEATURES = tomllib.loads(SCENARIO)["data"]["features"]


def contests(scale):
    with TemporaryDirectory() as name:
        yield _run(Path(name), 2_000, inner=5)
        yield _run(Path(name), round(50_000 * scale), inner=0.2)


def one_thread(scale):
    with TemporaryDirectory() as name:
        yield _run(Path(name), 2_000, inner=5)


def _run(folder, rows, inner):
    issuers, scenario = simulate_ratings(rows, seed=1), folder / "scenario.toml"
    notches = read_ratings(issuers["rating"], np.arange(rows)).notches  # Read for the script.
    issuers.with_columns(notch=notches).write_parquet(folder / "issuers.parquet")
    scenario.write_text(f"""
        task = "ratings"
        data = {{ path = "issuers.parquet", group = "issuer", features = {FEATURES} }}
        target = {{ column = "rating" }}
        backtest = {{ folds = 5, inner = {inner} }}

        [[models]]
        kind = "svm"
        C = 1.0
        max_samples = 5000

        [[models]]
        kind = "svm"
        name = "ordinal_svm"
        ordinal = true
        C = 1.5
        epsilon = 0.8
        tol = 0.01
        max_samples = 5000

        [[models]]
        kind = "logistic"
        categories = "one_hot"
        l2 = 1e-4
        """)

    def pooled_auc(out):
        tested = pl.read_parquet(out / "predictions.parquet").filter(model="ordinal_svm")
        return roc_auc_score(tested["actual"], tested["prediction"])

    quality = auc_of(None)._replace(measure=pooled_auc)
    work = f"`run`, {rows:,} ratings"
    return against_script(work, ["run", scenario], "scikit-learn", "ratings.py", quality)
