"""A saved model, ready to score."""

import datetime
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from creditml.backtest.model_file import read_model
from creditml.backtest.pipeline import Pipeline
from creditml.data import values
from creditml.data.formats import Format
from creditml.data.sources import Reading, Source, open_source
from creditml.kernels.arrays import Ints
from creditml.scoring.batch import Batch
from creditml.tasks import task_module


@dataclass(frozen=True)
class Model:
    pipeline: Pipeline
    model_id: str

    def score(self, data: Any, date: datetime.date | None = None, **options: Any) -> pl.DataFrame:
        """Score a Polars, pandas or Arrow table, or a file: one row for each input row, in order.

        The columns are the id (if the model has one and the data holds it), `pd`, `decision`,
        `score_date` (default: today), `model_id` and `z`. A model with no cut-off decides nothing.
        The options are those of `open_source`, such as `sheet`.
        """
        return self.score_source(open_source(data, **options), date)[0]

    def score_source(
        self, source: Source, date: datetime.date | None
    ) -> tuple[pl.DataFrame, Reading]:
        """The scores, and how the source was read: in the types and formats of training."""
        schema, key = self.pipeline.schema, self.pipeline.record.get("id")
        ids = [key] if key and source.has(key) else []
        wanted = list(dict.fromkeys([*schema.sources(), *ids]))
        for name in wanted:
            source.require(name, "the model uses")
        known = dict.fromkeys(ids, Format("id")) | schema.formats
        reading = source.load(wanted, schema.text_sources(), known=known)
        with source.locating():
            return self._score_rows(reading.frame, ids, date), reading

    def _score_rows(
        self, frame: pl.DataFrame, ids: list[str], date: datetime.date | None
    ) -> pl.DataFrame:
        pipeline, task = self.pipeline, task_module("scoring.{}", self.pipeline.task)
        schema, rows = pipeline.schema, np.arange(len(frame))
        for name in ids:
            _require_loans(frame[name], rows)
        table = schema.with_derived(frame)
        columns = {name: schema.column(table[name], rows) for name in schema.features}
        predictions = pipeline.predict(columns, rows)
        more = task.results(Batch(pipeline, table, columns, rows, predictions, "declined"))
        results = {task.PREDICTION: pl.Series(predictions)}
        if "decision" in more:
            results["decision"] = more.pop("decision")
        stamps: dict[str, Any] = {
            "score_date": date or datetime.date.today(),
            "model_id": self.model_id,
        }
        results |= {name: pl.repeat(value, len(rows), eager=True) for name, value in stamps.items()}
        results |= more
        own = {"id" if name in results else name: frame[name] for name in ids}
        return pl.DataFrame(own | results)


def _require_loans(ids: pl.Series, rows: Ints) -> None:
    """A spreadsheet's line of totals, or of bare commas, must not get a decision."""
    is_layout = ids.is_null()
    if not ids.dtype.is_integer():
        is_layout = values.to_labels(ids).str.contains(r"(?i)^((grand |sub)?totals?:?)?$")
    rule = "Every row must be a loan with an id. Remove empty rows and totals."
    values.refuse(ids, is_layout.to_numpy(), rows, rule)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Load a `.cml` file. It holds no code, and loading runs none."""
    return Model(*read_model(Path(path)))
