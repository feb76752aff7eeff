"""Scoring one piece of the input. A row's results depend on no other row."""

import datetime
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.pipeline import Pipeline
from creditml.data import conversion, values
from creditml.data.formats import Format
from creditml.data.pieces import Piece
from creditml.data.schema import FeatureType, Schema
from creditml.data.sources import Source
from creditml.data.values import Fault, RowError
from creditml.features.categories import BLANK, Categories, CategoryMap
from creditml.features.encoder import Columns
from creditml.kernels.arrays import Ints
from creditml.scoring import drift
from creditml.scoring.batch import Batch, Reasons, spread
from creditml.tasks import task_module

_LAYOUT = r"(?i)^\s*((grand |sub)?totals?:?)?\s*$"


@dataclass
class Counts:
    """What scoring found. Those of several pieces add up."""

    rows: int = 0
    errors: Counter[str] = field(default_factory=Counter)  # By cause.
    decisions: Counter[str] = field(default_factory=Counter)
    # By column:
    blanks: Counter[str] = field(default_factory=Counter)
    reformatted: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    tallies: dict[str | None, Ints] = field(default_factory=dict)  # The score's is under None.

    def add(self, other: "Counts") -> None:
        self.rows += other.rows
        for name in ("errors", "decisions", "blanks", "reformatted", "unseen"):
            getattr(self, name).update(getattr(other, name))
        self.tallies |= {key: self.tallies.get(key, 0) + one for key, one in other.tallies.items()}


class Scored(NamedTuple):
    scores: pl.DataFrame  # Text that repeats may be held as an Enum.
    counts: Counts
    fault: Fault | None  # Of the first row that has no score.


@dataclass(frozen=True)
class Scorer:
    pipeline: Pipeline
    model_id: str
    date: datetime.date
    reasons: Reasons
    tallies: bool = True  # Whether to count decisions, and the rows in the bins of drift.

    def choose(self, source: Source) -> dict[str, Format]:
        """The columns to read: those that the model needs, and what else of use the source has."""
        for name in self.pipeline.schema.sources():
            source.require(name, "the model uses")
        schema, key = self._schema(source.has), self.pipeline.record.get("id")
        known = {name: schema.formats.get(name, Format("other")) for name in schema.sources()}
        return ({key: Format("key")} if key and source.has(key) else {}) | known

    def __call__(self, piece: Piece) -> Scored:
        """Rows that cannot be read are set aside, a cause at a time, and the rest are scored."""
        raw, errors, faults = piece.raw, Counter[str](), list[Fault]()
        kept, causes = np.arange(len(raw)), _repeat(None, len(raw))
        while True:
            try:
                results, counts = self._score(piece._replace(raw=raw[kept]) if faults else piece)
                break
            except RowError as error:
                cause = f"{error.fault.column}: {error.fault.rule}"
                faults.append(error.fault._replace(row=int(kept[error.fault.row])))
                causes = causes.cast(pl.String).scatter(kept[error.rows], cause)
                errors[cause] += len(error.rows)
                kept = np.delete(kept, error.rows)
        if faults:
            results = spread(results, kept, len(raw))
        counts.rows, counts.errors = len(raw), errors
        columns, head = results.get_columns(), 1 + ("decision" in results)
        scores = pl.DataFrame(
            [
                *columns[:head],
                pl.Series("score_date", [self.date], pl.Date).new_from_index(0, len(raw)),
                _repeat(self.model_id, len(raw)).alias("model_id"),
                *columns[head:],
                causes.alias("error"),
            ]
        )
        if (key := self.pipeline.record.get("id")) in piece.formats:
            scores.insert_column(0, _as_given(raw[key]).alias("id" if key in scores else key))
        return Scored(scores, counts, min(faults, default=None))

    @property
    def _task(self) -> Any:
        return task_module("scoring.{}", self.pipeline.task)

    def _schema(self, has: Callable[[str], bool]) -> Schema:
        """The model's schema, with each of the task's optional columns whose sources are there."""
        own, record = self.pipeline.schema, self.pipeline.record
        optional: dict[str, FeatureType] = {
            name: "number"
            for name in self._task.optional_columns(self.pipeline)
            if name not in own.features
        }
        if not optional:
            return own
        whole = Schema(
            own.features | optional,
            record.get("derive", own.derive),
            record.get("operands", own.operands),
            own.date_format,
            record.get("formats", {}) | own.formats,
        )
        usable = [name for name in optional if all(map(has, whole.only([name]).sources()))]
        return whole.only([*own.features, *usable])

    def _score(self, piece: Piece) -> tuple[pl.DataFrame, Counts]:
        pipeline, counts, rows = self.pipeline, Counts(), np.arange(len(piece.raw))
        if (key := pipeline.record.get("id")) in piece.formats:
            _require_ids(piece.raw[key], rows)
        schema = self._schema(piece.formats.__contains__)
        _require_shares(piece, pipeline, rows)
        table, columns = _read(piece, schema, rows, counts)
        predictions = pipeline.predict(columns, rows)
        name = self._task.PREDICTION
        rule = "A value is too large for the model."
        predicted = pl.Series(name, predictions)
        values.refuse(predicted, ~np.isfinite(predictions), rows, rule)
        more = self._task.results(Batch(pipeline, table, columns, rows, predictions, self.reasons))
        decision = {"decision": more.pop("decision")} if "decision" in more else {}
        for decided in decision.values() if self.tallies else ():
            counts.decisions.update(dict(decided.drop_nulls().value_counts().iter_rows()))
        if self.tallies and (reference := pipeline.record.get("reference")):
            counts.tallies[None] = drift.tally(reference["score"], predictions)
            for feature, one in reference["features"].items():
                counts.tallies[feature] = drift.tally(one, columns[feature])
        unseen = _unseen(pipeline, columns, len(rows), counts)
        results = {name: predicted} | decision | more | unseen
        return pl.DataFrame([one.alias(name) for name, one in results.items()]), counts


def _read(piece: Piece, schema: Schema, rows: Ints, counts: Counts) -> tuple[pl.DataFrame, Columns]:
    """The table with its derived columns, and the features, read as training read them."""
    typed, labels = [], []
    for name in schema.sources():
        column, form = piece.raw[name], piece.formats[name]
        is_label = schema.features.get(name) == "category" and name not in schema.operands
        if is_label and form.kind in ("text", "key"):  # Making it a category will tidy it.
            labels.append(name)
        else:
            column, _, counts.blanks[name], counts.reformatted[name], *_ = conversion.apply(
                column, form, piece.hints
            )
        typed.append(column.alias(name))
    table = schema.with_derived(pl.DataFrame(typed))
    columns = {name: schema.column(table[name], rows) for name in schema.features}
    for name in labels:
        if isinstance(coded := columns[name], Categories) and coded.labels[:1] == [BLANK]:
            counts.blanks[name] = int(np.count_nonzero(coded.codes == 0))
    return table, columns


def _unseen(
    pipeline: Pipeline, columns: Columns, rows: int, counts: Counts
) -> dict[str, pl.Series]:
    """For each row, the features whose label the model does not know. None without categories."""
    known: dict[str, set[str]] = {}
    for step in pipeline.encoder.steps:
        if isinstance(step.mapping, CategoryMap):
            known.setdefault(step.column, set()).update(step.mapping.labels)
    flags = []
    for name, labels in known.items():
        column = columns[name]
        assert isinstance(column, Categories)
        if labels.issuperset(column.labels):
            continue
        is_new = drift.match_labels(column.labels, list(labels)) == len(labels)
        if is_new.any():
            new = is_new[column.codes]
            counts.unseen[name] = int(new.sum())
            flags.append(pl.when(pl.Series(new)).then(pl.lit(name)))
    if not flags:
        return {"unseen": _repeat(None, rows)} if known else {}
    names = pl.select(pl.concat_str(flags, separator=", ", ignore_nulls=True)).to_series()
    return {"unseen": names.replace("", None)}


def _require_ids(ids: pl.Series, rows: Ints) -> None:
    """A spreadsheet's line of totals, or of bare commas, must not get a decision."""
    if ids.dtype.is_integer() and not ids.has_nulls():
        return
    is_layout = ids.is_null()
    if not ids.dtype.is_integer():
        text = ids if ids.dtype == pl.String else values.to_labels(ids)
        is_layout = text.str.contains(_LAYOUT).fill_null(True)
    if is_layout.any():
        rule = "Every row must be a loan with an id. Remove empty rows and totals."
        values.refuse(ids, is_layout.to_numpy(), rows, rule)


def _require_shares(piece: Piece, pipeline: Pipeline, rows: Ints) -> None:
    """Training read 13.5% as 0.135, so a typed 13.5 is refused, as that text is.

    A typed column has no other way to say 105%, so the limit grows with the training range.
    """
    features = pipeline.record.get("reference", {}).get("features", {})
    for name, form in piece.formats.items():
        column, span = piece.raw[name], features.get(name, {}).get("range")
        is_own = name not in pipeline.schema.derive
        if form.unit == "%" and span and is_own and column.dtype.is_numeric():
            limit = max(1, *(2 * abs(end) for end in span))
            rule = "Training had it in %, so a bare number is a share. Write 13.5% as 0.135."
            values.refuse(column, np.abs(values.to_numbers(column, rows)) > limit, rows, rule)


def _as_given(ids: pl.Series) -> pl.Series:
    if not values.is_text(ids):
        return ids
    whole = values.exact_integers(text := ids.cast(pl.String))
    return text if whole is None else whole


def _repeat(text: str | None, rows: int) -> pl.Series:
    return _once(text).new_from_index(0, rows)


@lru_cache
def _once(text: str | None) -> pl.Series:
    return pl.Series([text], dtype=pl.Enum([text or ""]))
