"""Rows as a series of observations: each date of one series, or each cross-section of a panel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from creditml.backtest.sample import Sample, days
from creditml.evaluation.forecasts import MeanTest, newey_west
from creditml.evaluation.splitters import run_starts
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.returns.labels import offset
from creditml.scenario.returns import ReturnScenario


@dataclass(frozen=True)
class Timeline:
    """Its methods take one value for each of the rows that it was made of."""

    dates: pl.Series  # The start of each observation.
    place: Ints  # Each row's observation.
    weight: Floats
    stocks: Ints  # Of each row.
    firsts: Ints  # Each stock's first row in each observation, ordered by both.
    counted: Flags  # The observations with enough stocks.
    overlap: int  # The most later observations that start before one's returns end.

    @classmethod
    def of(cls, scenario: ReturnScenario, sample: Sample, rows: Ints) -> "Timeline":
        """`rows` are in order of date."""
        assert sample.dates is not None
        new_day = np.diff(sample.dates[rows], prepend=sample.dates[rows[0]] - 1) > 0
        own = pl.Series(sample.dates[rows[new_day]]).cast(pl.Date)
        starts, first_day, of_day = np.unique(
            days(own.dt.truncate(scenario.cross_section)), return_index=True, return_inverse=True
        )
        place = of_day[np.cumsum(new_day) - 1]
        ends = days(offset(own, scenario.target.horizon))
        overlap = np.max(np.searchsorted(days(own)[first_day], ends) - of_day - 1)
        stocks = np.zeros(len(rows), np.int64) if sample.groups is None else sample.groups[rows]
        keys = (place << 32) + stocks
        order = np.argsort(keys, kind="stable")
        firsts = order[np.diff(keys[order], prepend=-1) > 0]
        least = 1 if sample.groups is None else scenario.trading.least_stocks
        counted = np.bincount(place[firsts]) >= least
        dates = pl.Series("date", starts).cast(pl.Date)
        return cls(dates, place, sample.weight[rows], stocks, firsts, counted, int(overlap))

    @property
    def lags(self) -> int:
        """Bartlett's weights over the overlap alone would miss a third of its variance."""
        return 2 * self.overlap

    def sums(self, values: Floats) -> Floats:
        """The weighted sum in every observation."""
        return np.add.reduceat(values * self.weight, self._starts)

    def means(self, values: Floats) -> Floats:
        """The weighted mean in each observation that counts."""
        return (self.sums(values) / self.weights)[self.counted]

    def test(self, values: Floats) -> MeanTest:
        """Stocks move together, so a cross-section's mean is one piece of evidence."""
        return newey_west(self.means(values), self.lags)

    @cached_property
    def _starts(self) -> Ints:
        return run_starts(self.place)

    @cached_property
    def weights(self) -> Floats:
        return self.sums(np.ones(len(self.place)))
