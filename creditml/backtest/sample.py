"""The labelled rows, as arrays in an order that the input's own order does not change."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.table import Table, at_rows
from creditml.data import values
from creditml.data.schema import Schema
from creditml.errors import CreditmlError
from creditml.features.encoder import Column
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.models.by_column import each_column
from creditml.scenario.scenario import Scenario


class Labels(NamedTuple):
    """What a domain says about each input row. Rows that are left out may hold anything."""

    target: Floats
    known: Ints | None  # The day, counted from 1970, on which the outcome became known.


@dataclass(frozen=True)
class Sample:
    row: Ints  # The place among the input's data rows.
    target: Floats
    weight: Floats
    columns: dict[str, Column]
    schema: Schema
    ids: pl.Series | None = None
    groups: Ints | None = None
    dates: Ints | None = None  # Days from 1970.
    known: Ints | None = None
    held_out: Flags | None = None
    grades: Floats | None = None  # Finer than a 0/1 target, and above 0 where that is 1.

    def groups_of(self, rows: Ints | slice) -> Ints | None:
        return None if self.groups is None else self.groups[rows]


def days(dates: pl.Series) -> Ints:
    return dates.cast(pl.Int64).to_numpy()


def by_date(dates: pl.Series, move: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Dates, none blank, through `move`. Calendars are slow, so a repeated date is moved once."""
    numbers = days(dates)
    since = numbers - (first := numbers.min(initial=0))
    present = np.bincount(since) > 0
    distinct = pl.Series(dates.name, first + np.flatnonzero(present)).cast(pl.Date)
    return move(distinct).gather((np.cumsum(present) - 1)[since])


def moved(dates: pl.Series, offset: str | pl.Series) -> pl.Series:
    """Dates, none blank, moved by one duration or each by its own."""
    if isinstance(offset, str):
        return by_date(dates, lambda distinct: distinct.dt.offset_by(offset))
    return dates.dt.offset_by(offset)


def build_sample(scenario: Scenario, table: Table, labels: Labels, by_time: bool = False) -> Sample:
    """Collect the rows that remain. The features are moved out of `table`, to spare memory.

    `by_time` orders them by date and group even without an id.
    """
    data = scenario.data
    weight = _weights(data.weight, table)
    rows = table.exclusions.remaining()
    if len(rows) == 0:
        raise CreditmlError(f"No row is left to backtest ({table.exclusions.summary()}).")
    dates = days(table.dates(data.date, rows)) if data.date else None
    if data.id:
        order = _order_by_id(table.column(data.id, rows), rows, dates, scenario.ids_repeat)
        rows, dates = rows[order], None if dates is None else dates[order]
    ids = table.column(data.id, rows) if data.id else None
    groups = values.key_ranks(table.column(data.group, rows), rows) if data.group else None
    if by_time and dates is not None:
        order = np.argsort(dates if groups is None else dates * len(rows) + groups, kind="stable")
        rows, dates = rows[order], dates[order]
        ids = None if ids is None else ids.gather(order)
        groups = None if groups is None else groups[order]
    return Sample(
        row=rows,
        target=labels.target[rows],
        weight=weight[rows],
        columns=_take_features(table, rows, scenario.cost_columns()),
        schema=table.schema,
        ids=ids,
        groups=groups,
        dates=dates,
        known=None if labels.known is None else labels.known[rows],
        held_out=None if table.held_out is None else table.held_out[rows],
    )


def _take_features(table: Table, rows: Ints, still_needed: Collection[str]) -> dict[str, Column]:
    names, frame = list(table.schema.features), table.frame
    waiting = {
        name: frame[name] if name in still_needed else frame.drop_in_place(name) for name in names
    }

    def take(place: int) -> Column:
        return table.schema.column(at_rows(waiting.pop(names[place]), rows), rows)

    return dict(zip(names, each_column(take, len(names), len(rows)), strict=True))


def _weights(name: str | None, table: Table) -> Floats:
    weight = np.ones(len(table.frame))
    if name:
        rows = table.exclusions.remaining()
        column = table.column(name, rows)
        weight[rows] = values.to_numbers(column, rows)
        values.refuse(column, ~(weight[rows] >= 0), rows, "A weight must be 0 or more.")
        table.exclusions.add(np.flatnonzero(weight == 0), "weight of zero")
    return weight


def _order_by_id(ids: pl.Series, rows: Ints, dates: Ints | None, panel: bool) -> Ints:
    """Order by date, then id. In a panel an id may repeat on other dates."""
    ranks = values.key_ranks(ids, rows)
    keys = ranks if dates is None else dates * len(rows) + ranks
    if ranks.max() + 1 < len(ranks):
        repeated = ~pl.Series(keys if panel else ranks).is_first_distinct().to_numpy()
        rule = "An earlier row has that id. For a borrower with several rows, use data.group."
        values.refuse(ids, repeated, rows, rule)
    return np.arange(len(keys)) if (np.diff(keys) > 0).all() else np.argsort(keys)
