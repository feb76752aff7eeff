"""What scoring writes for issuers, beside the probability of investment grade."""

import polars as pl

from creditml.backtest.pipeline import Pipeline
from creditml.ratings.grading import rate
from creditml.ratings.scales import spell
from creditml.scoring.batch import Batch

PREDICTION = "p_investment_grade"


def optional_columns(pipeline: Pipeline) -> list[str]:
    return []


def results(batch: Batch) -> dict[str, pl.Series]:
    notches = rate(batch.pipeline, batch.columns, batch.rows, batch.predictions)
    return {
        "implied_rating": spell(notches, batch.pipeline.record["scale"]),
        "implied_notch": pl.Series(notches),
    }
