"""The input's rows, rated and unrated, with what names them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.sample import Labels, Sample, build_sample, days
from creditml.backtest.table import Table
from creditml.data import values
from creditml.errors import CreditmlError
from creditml.features.encoder import Columns
from creditml.kernels.arrays import Flags, Ints
from creditml.ratings.scales import UNRATED, above_boundary, read_ratings
from creditml.scenario.ratings import RatingScenario


class Unrated(NamedTuple):
    keys: pl.DataFrame  # `row`, and of `id`, `issuer` and `name` those that the scenario has.
    columns: Columns


@dataclass(frozen=True)
class Issuers:
    sample: Sample  # The rated rows, which `keys` and `notches` follow.
    keys: pl.DataFrame
    notches: Ints
    scale: str  # In which ratings are written.
    unrated: Unrated

    @property
    def issuer(self) -> Ints:
        """A number for each row's issuer. Without a group, every row is an issuer."""
        return np.arange(len(self.notches)) if self.sample.groups is None else self.sample.groups

    def is_latest(self) -> Flags:
        """Whether no rating of a row's issuer has a later date."""
        dates, issuer = self.sample.dates, self.issuer
        if dates is None:
            return np.ones(len(issuer), bool)
        latest = np.full(issuer.max() + 1, dates.min())
        np.maximum.at(latest, issuer, dates)
        return dates == latest[issuer]


def read_issuers(scenario: RatingScenario, table: Table) -> Issuers:
    frame, rows = table.frame, table.exclusions.remaining()
    notches = np.full(len(frame), UNRATED)
    notches[rows], scale = read_ratings(frame[scenario.target.column].gather(rows), rows)
    rated, others = rows[notches[rows] != UNRATED], rows[notches[rows] == UNRATED]
    table.exclusions.add(others, "no rating")
    # The sample takes the features out of the table, so all else is read first.
    keys = _keys(scenario, frame)
    columns = {
        name: table.schema.column(frame[name].gather(others), others)
        for name in table.schema.features
    }
    known = None
    if scenario.data.date:  # A rating is known on its own date.
        known = np.zeros(len(frame), np.int64)
        known[rated] = days(table.dates(scenario.data.date, rated))
    grades = above_boundary(notches)
    sample = build_sample(scenario, table, Labels((grades > 0).astype(float), known))
    _check(scenario, sample, keys[sample.row])
    return Issuers(
        replace(sample, grades=grades[sample.row]),
        keys[sample.row],
        notches[sample.row],
        scenario.ratings.scale or scale,
        Unrated(keys[others], columns),
    )


def _keys(scenario: RatingScenario, frame: pl.DataFrame) -> pl.DataFrame:
    named = {"id": scenario.data.id, "issuer": scenario.data.group, "name": scenario.ratings.name}
    keys = {key: frame[column] for key, column in named.items() if column}
    return pl.DataFrame({"row": np.arange(len(frame))} | keys)


def _check(scenario: RatingScenario, sample: Sample, keys: pl.DataFrame) -> None:
    if "name" in keys and sample.groups is None:
        names = keys["name"].rename(str(scenario.ratings.name))
        repeated = ~names.is_first_distinct() & names.is_not_null()
        rule = "Another row has that name. Set data.group, so that splits keep an issuer together."
        values.refuse(names, repeated.to_numpy(), sample.row, rule)
    for name in scenario.ratings.axes or ():
        if sample.schema.features[name] != "number":
            raise CreditmlError(
                f"ratings.axes lists {name!r}, which holds categories. Name a ratio."
            )
