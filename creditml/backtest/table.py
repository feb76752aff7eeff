"""From a source to the typed table that a scenario asks for, and the account of its rows."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from creditml.data import values
from creditml.data.expressions import Expression
from creditml.data.formats import Format
from creditml.data.schema import FeatureType, Schema, feature_type, source_type, trace
from creditml.data.sources import Reading, Source
from creditml.errors import CreditmlError
from creditml.features.encoder import as_index
from creditml.kernels.arrays import Flags, Ints
from creditml.models.by_column import each_column
from creditml.scenario.scenario import Scenario


class Exclusions:
    """Why each input row is left out. The first reason given for a row is the one that stands."""

    def __init__(self, rows: int) -> None:
        self._codes = np.zeros(rows, np.uint8)
        self._reasons = [""]

    def add(self, rows: Ints, reason: str) -> None:
        self._codes[rows[self._codes[rows] == 0]] = len(self._reasons)
        self._reasons.append(reason)

    def remaining(self) -> Ints:
        return np.flatnonzero(self._codes == 0)

    def table(self) -> pl.DataFrame:
        rows = np.flatnonzero(self._codes)
        return pl.DataFrame({"row": rows, "reason": pl.Series(self._reasons)[self._codes[rows]]})

    def summary(self) -> str:
        counts = np.bincount(self._codes, minlength=len(self._reasons))
        pairs = list(zip(self._reasons, counts, strict=True))[1:]
        return "; ".join(f"{reason}: {count:,}" for reason, count in pairs if count)


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame  # Every input row, with the derived columns.
    schema: Schema
    exclusions: Exclusions
    held_out: Flags | None  # Where `backtest.test` holds.

    def column(self, name: str, rows: Ints) -> pl.Series:
        return at_rows(self.frame[name], rows)

    def dates(self, name: str, rows: Ints) -> pl.Series:
        """A column of dates at the given rows, none of them blank."""
        dates = values.to_dates(self.column(name, rows), rows, self.schema.date_format)
        values.refuse(dates, dates.is_null().to_numpy(), rows, "The row needs this date.")
        return dates


def at_rows(column: pl.Series, rows: Ints) -> pl.Series:
    index = as_index(rows)
    return column[index] if isinstance(index, slice) else column.gather(index)


def read_columns(scenario: Scenario, source: Source) -> Reading:
    """Check that the columns which the scenario names exist, and read only those."""
    known: list[str] = []
    wanted: dict[str, str] = {}  # The scenario's spelling, by the source's.
    operands: set[str] = set()
    spelled: dict[str, Format] = {}

    def want(column: str, key: str) -> None:
        if column not in known:
            name = source.require(column, f"{key} names", known)
            if wanted.setdefault(name, column) != column:
                raise CreditmlError(
                    f"The scenario has both {wanted[name]!r} and {column!r} for the column "
                    f"{name!r}. Spell it one way."
                )

    def want_operands(expression: Expression) -> None:
        for column in expression.columns():
            want(column, expression.key)
        operands.update(set(expression.columns()) - set(known))
        spelled.update(dict.fromkeys(set(expression.text_columns()) - set(known), Format("text")))

    for name, sql in scenario.derive.items():
        want_operands(Expression(f"derive.{name}", sql))
        known.append(name)
    for condition in filter(None, _conditions(scenario)):
        want_operands(condition)
    for column, key in scenario.columns().items():
        want(column, key)
    _refuse_outcomes_as_inputs(scenario)
    data, label = scenario.data, scenario.target.column if scenario.target_is_label else None
    keys = [data.id, data.group, label, *data.categorical, *data.ordered]
    reading = source.load(
        list(wanted.values()),
        [name for name in keys if name and name not in known and name != data.date],
        dates=[name for name in scenario.date_columns() if name not in known],
        known=spelled,
        needed=set(wanted.values()) - operands,
    )
    if reading.frame.is_empty():
        raise CreditmlError(f"{source.name} has no rows.{source.parts[0].advice}")
    for name, doubt in reading.doubts.items():
        if name in operands:  # An expression would compare it as text.
            raise doubt
    return reading


def prepare_table(scenario: Scenario, frame: pl.DataFrame, numbers: Collection[str] = ()) -> Table:
    """Derive columns, apply `where`, and settle each feature's type.

    `numbers` are source columns that are numeric, though some of their cells hold text.
    """
    data, derive = scenario.data, scenario.derive
    where, test = _conditions(scenario)
    read = [column for condition in (where, test) if condition for column in condition.columns()]
    operands = {
        name: source_type(frame[name], data.date_format)
        for name in trace([*derive, *read], derive)[1]
    }
    schema = Schema({}, derive, operands, data.date_format)
    typed = schema.for_expressions(frame)
    frame = schema.with_derived(frame, typed)
    exclusions = Exclusions(len(frame))
    holds = where.holds(typed) if where else pl.repeat(True, len(frame), eager=True)
    exclusions.add(np.flatnonzero(~holds.to_numpy()), "outside data.where")
    names, categorical = list(scenario.model_columns()), [*data.categorical, *data.ordered]

    def type_of(place: int) -> FeatureType:
        if (name := names[place]) in numbers and name not in derive:
            return "number"
        return feature_type(frame[name].filter(holds) if where else frame[name], categorical)

    features = dict(zip(names, each_column(type_of, len(names), len(frame)), strict=True))
    held_out = test.holds(typed).to_numpy() if test else None
    return Table(frame, Schema(features, derive, operands, data.date_format), exclusions, held_out)


def _conditions(scenario: Scenario) -> list[Expression | None]:
    given = {"data.where": scenario.data.where, "backtest.test": scenario.backtest.test}
    return [None if sql is None else Expression(key, sql) for key, sql in given.items()]


def _refuse_outcomes_as_inputs(scenario: Scenario) -> None:
    outcomes = scenario.outcome_columns()
    for column, key in (scenario.cost_columns() | scenario.model_columns()).items():
        derive, sources = trace([column], scenario.derive)
        for origin in outcomes.keys() & {column, *derive, *sources}:
            relation = "is" if origin == column else f"is derived from {origin!r},"
            raise CreditmlError(
                f"{key} names {column!r}, which {relation} {outcomes[origin]}. It is known only "
                "after the outcome, so it cannot inform a decision. Remove it."
            )
