"""`creditml warmup`: compile kernels by using them, so that later jobs find them cached."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from creditml.backtest.model_file import read_model
from creditml.backtest.pipeline import Pipeline
from creditml.backtest.soundness import trial_rows
from creditml.data import records
from creditml.errors import CreditmlError
from creditml.jobs.run import run
from creditml.kernels.jit import cache_folder
from creditml.loans.simulation import SCENARIO, simulate_loans
from creditml.models.kinds import KINDS
from creditml.progress import Progress, silent
from creditml.scoring import drift
from creditml.scoring.contributions import contributions

_LOANS = 2_000


def warmup(models: Sequence[Path] = (), progress: Progress = silent) -> Path:
    """Score with the `models`, or else fit and score every kind. Return the cache's folder."""
    if (folder := cache_folder()) is None:
        raise CreditmlError(
            "There is no folder to keep compiled kernels in. Set NUMBA_CACHE_DIR to one that this "
            "user alone can write, here and for later jobs."
        )
    progress("Warming up", None)
    records.scan(b"a,b\n", 0, ",", 2)
    drift.tally({"edges": [], "range": None}, np.zeros(1))
    for pipeline in [read_model(path)[0] for path in models] or _every_kind():
        columns, rows = trial_rows(pipeline)
        for some in (rows, rows[:1]):  # One row is stored both ways, and has kernels of its own.
            for one in (pipeline, *pipeline.companions.values()):
                one.predict(columns, some)
            contributions(pipeline, columns, some)
    return folder


def _every_kind() -> list[Pipeline]:
    kinds = [name for name, kind in KINDS.items() if not kind.reads_one_column]
    scenario = tomllib.loads(SCENARIO) | {
        "models": [{"kind": kind} for kind in kinds],
        "backtest": {"scheme": "kfold", "folds": 2, "inner": 0.3},
    }
    return list(run(scenario, simulate_loans(_LOANS)).pipelines.values())
