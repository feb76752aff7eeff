"""What scoring writes for returns: the forecast alone."""

import polars as pl

from creditml.backtest.pipeline import Pipeline
from creditml.scoring.batch import Batch

PREDICTION = "forecast"


def optional_columns(pipeline: Pipeline) -> list[str]:
    return []


def results(batch: Batch) -> dict[str, pl.Series]:
    return {}
