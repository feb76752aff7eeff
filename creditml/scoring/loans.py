"""What scoring writes for loans, beside the PD."""

import polars as pl

from creditml.backtest.pipeline import Pipeline
from creditml.loans.lending import decide, read_cost
from creditml.scoring.batch import Batch

PREDICTION = "pd"


def optional_columns(pipeline: Pipeline) -> list[str]:
    return []


def results(batch: Batch) -> dict[str, pl.Series]:
    if not (cutoff := batch.pipeline.cutoff):
        return {}
    keys = {cutoff.margin: "margin", cutoff.lgd: "lgd"}
    costs = {
        name: read_cost(batch.table[name], batch.rows, keys[name]) for name in cutoff.columns()
    }
    return decide(batch.predictions, cutoff.of_rows(costs, len(batch.rows)))
