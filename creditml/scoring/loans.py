"""What scoring writes for loans, beside the PD."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from creditml.backtest.pipeline import Pipeline
from creditml.kernels.arrays import Flags, Floats
from creditml.loans.lending import SCALE, decide, read_cost
from creditml.models.scorecard.estimator import Scorecard
from creditml.scoring.batch import Batch, spread

PREDICTION = "pd"
_DECISIONS = pl.Enum(["approve", "decline"])
_REASONS = 4
_LEAST_PD = 1e-9  # Keeps the points finite.


def optional_columns(pipeline: Pipeline) -> list[str]:
    return [cost for cost in _loss_terms(pipeline).values() if isinstance(cost, str)]


def results(batch: Batch) -> dict[str, pl.Series]:
    columns, declined = {}, np.zeros(len(batch.rows), bool)
    if cutoff := batch.pipeline.cutoff:
        keys = {cutoff.margin: "margin", cutoff.lgd: "lgd"}
        costs = {
            name: read_cost(batch.table[name], batch.rows, keys[name]) for name in cutoff.columns()
        }
        columns = decide(batch.predictions, cutoff.of_rows(costs, len(batch.rows)))
        declined = (columns["decision"] == "decline").to_numpy()
        columns["decision"] = columns["decision"].cast(_DECISIONS)  # Quicker to count and write.
    columns["grade"] = grades_of(batch.pipeline.record, batch.predictions)
    columns["points"] = pl.Series(_points(batch))
    columns |= _expected_loss(batch)
    if batch.reasons == "all" or (batch.reasons == "declined" and cutoff):
        columns |= _reasons(batch, declined | (batch.reasons == "all"))
    return columns


def grades_of(record: Mapping[str, Any], predictions: Floats) -> pl.Series:
    """Grades from 1, on the scale in a model's record or else the default one."""
    grades = np.zeros(len(predictions), np.int16)
    for limit in record.get("grades") or SCALE:  # Quicker than a search, for so few.
        grades += predictions >= limit
    return pl.Series(np.maximum(grades, 1, dtype=np.int64))


def _points(batch: Batch) -> Floats:
    """A scorecard's own points. Other models' PDs go on its default scale, in whole points."""
    pipeline = batch.pipeline
    if isinstance(pipeline.estimator, Scorecard):
        return pipeline.estimator.points(pipeline.encoder.transform(batch.columns, batch.rows))
    pd = np.clip(batch.predictions, _LEAST_PD, 1 - _LEAST_PD)
    doublings = np.log2((1 - pd) / (pd * Scorecard.base_odds))
    points: Floats = np.rint(Scorecard.base_score + Scorecard.pdo * doublings)
    return points


def _loss_terms(pipeline: Pipeline) -> dict[str, float | str]:
    costs = pipeline.record.get("costs") or {}
    return {key: costs[key] for key in ("exposure", "lgd")} if "lgd" in costs else {}


def _expected_loss(batch: Batch) -> dict[str, pl.Series]:
    """PD x exposure x LGD, if the data has the columns. It is blank where one of them is."""
    terms, loss = _loss_terms(batch.pipeline), batch.predictions
    if not terms or not all(name in batch.columns for name in optional_columns(batch.pipeline)):
        return {}
    for key, cost in terms.items():
        loss = loss * (
            read_cost(batch.table[cost], batch.rows, key, blanks=True)
            if isinstance(cost, str)
            else cost
        )
    return {"expected_loss": pl.Series(loss, nan_to_null=True)}


def _reasons(batch: Batch, wanted: Flags) -> dict[str, pl.Series]:
    from creditml.scoring.reasons import principal_reasons

    rows = np.flatnonzero(wanted)
    found = pl.DataFrame(principal_reasons(batch.pipeline, batch.columns, rows, _REASONS))
    return spread(found, rows, len(wanted)).to_dict()
