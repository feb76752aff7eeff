"""Writes the stored version 1 files, from simulated data: python -m tests.stored.generate

They stand for files that users hold. Once the format is released, never write them again.
"""

import shutil
import tomllib
from pathlib import Path

import polars as pl
import polars.selectors as cs

import creditml
from creditml.backtest.model_file import FORMAT_VERSION, pack_model
from creditml.models.kinds import KINDS
from creditml.tasks import TASKS, task_module
from tests.every_kind import MODELS

FOLDER = Path(__file__).parent / "v1"
_FOLDS = {"scheme": "kfold", "folds": 2, "inner": 2}
_SIZES = {"loans": (400,), "returns": (8, 30), "ratings": (160,)}
_FEATURES = {  # The first is the existing score.
    "loans": ["bureau_score", "months_since_arrears", "home", "amount_to_income"],
    "returns": ["value", "momentum"],
    "ratings": ["debt_to_ebitda", "total_assets", "sector"],
}
_BACKTESTS = {
    "loans": _FOLDS,
    "returns": {"start": "2006-09-01", "step": "24mo"},
    "ratings": _FOLDS,
}


def kinds_of(task):
    outcome = "continuous" if task == "returns" else "binary"
    return [name for name, kind in KINDS.items() if outcome in kind.estimators]


def scores(path, rows):
    """All that `score` gives, but for the day and the file's hash."""
    return creditml.load_model(path).score(rows).drop("score_date", "model_id")


def _run(task, kinds, data):
    own = {
        "column": {"column": _FEATURES[task][0]},
        "tree": {"calibration": "none" if task == "returns" else "isotonic"},
        "blend": {"members": ["ridge", "neural_net"]},
    }
    scenario = tomllib.loads(task_module("{}.simulation", task).SCENARIO)
    scenario["data"]["features"] = _FEATURES[task]
    if task == "loans":
        scenario["derive"]["amount_to_income"] = "ROUND(amount / income, 1)"
    scenario["backtest"] = _BACKTESTS[task]
    scenario["models"] = [
        model | own.get(model["kind"], {})
        for model in MODELS
        if model["kind"] in kinds and "name" not in model
    ]
    return creditml.run(scenario, data)


def _write(task):
    simulate = getattr(task_module("{}.simulation", task), f"simulate_{task}")
    data, rows = simulate(*_SIZES[task]), simulate(*_SIZES[task], seed=1).head(12)
    # Transforms and trees keep a number for each distinct value, so few values make small files.
    measured = cs.float() & cs.by_name(_FEATURES[task], require_all=False)
    data = data.with_columns(measured.round_sig_figs(1))
    (folder := FOLDER / task).mkdir(parents=True)
    rows.write_parquet(folder / "rows.parquet")
    expected = []
    for kind, pipeline in _run(task, kinds_of(task), data).pipelines.items():
        (path := folder / f"{kind}.cml").write_bytes(pack_model(pipeline))
        expected.append(scores(path, rows).with_columns(kind=pl.lit(kind)))
    pl.concat(expected, how="diagonal").write_parquet(folder / "expected.parquet")
    if task == "loans":
        _run(task, ["logistic"], data).save(FOLDER / "run")


if __name__ == "__main__":
    assert FORMAT_VERSION == 1, "This release writes another format."
    shutil.rmtree(FOLDER, ignore_errors=True)
    for task in TASKS:
        _write(task)
