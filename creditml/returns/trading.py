"""Booking a strategy: positions are opened at each observation, and held for one horizon.

Where horizons overlap, the capital is split evenly among the positions that are open together.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from creditml.backtest.sample import days
from creditml.evaluation.forecasts import newey_west
from creditml.evaluation.splitters import run_starts
from creditml.kernels.arrays import Floats, Ints
from creditml.returns.labels import offset
from creditml.returns.timeline import Timeline
from creditml.scenario.returns import ReturnScenario

_DAYS_IN_YEAR = 365.25
_FIGURES = (
    "gross_return", "net_return", "net_return_low", "net_return_high", "volatility", "sharpe",
    "turnover", "break_even_cost", "gain", "gain_low", "gain_high",
)  # fmt: skip


@dataclass(frozen=True)
class Market:
    """What can be traded: each stock once in each observation that counts, in order of both."""

    scenario: ReturnScenario
    timeline: Timeline
    actual: Floats  # Of the timeline's rows.

    @cached_property
    def rows(self) -> Ints:
        timeline = self.timeline
        return timeline.firsts[timeline.counted[timeline.place[timeline.firsts]]]

    @cached_property
    def place(self) -> Ints:
        """Each row's observation, among those that count."""
        return (np.cumsum(self.timeline.counted) - 1)[self.timeline.place[self.rows]]

    @cached_property
    def starts(self) -> Ints:
        """Each observation's first row."""
        return run_starts(self.place)

    @cached_property
    def dates(self) -> pl.Series:
        return self.timeline.dates.filter(self.timeline.counted)

    @cached_property
    def returns(self) -> Floats:
        """As shares, whatever the column's unit."""
        return self.actual[self.rows] / (100 if self.scenario.target.percent else 1)

    @cached_property
    def horizons_in_year(self) -> float:
        """A day's return is earned only on the days that are traded, so those are counted."""
        starts = days(self.timeline.dates)
        if self.scenario.target.is_one_day and len(starts) > 1:
            return _DAYS_IN_YEAR / float(np.diff(starts).mean())
        return 12 / self.scenario.target.months

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)

    def traded(self, positions: Floats) -> Floats:
        """What is bought and sold in each observation, to replace the positions that expire."""
        expiring, same_stock = self._expiring
        before = np.append(positions, 0.0)[same_stock]
        held = np.append(self.sums(np.abs(positions)), 0.0)[expiring]
        return self.sums(np.abs(positions - before) - np.abs(before)) + held

    def book(
        self, model: str, strategy: str, positions: Floats, rival: Floats | None = None
    ) -> dict[str, pl.DataFrame]:
        """A year's figures and the running total. `gain` is over the `rival` positions, net."""
        gross, traded, net = self._earned(positions)
        yearly, lags = self.horizons_in_year, self.timeline.lags
        test = newey_west(net * yearly, lags)
        risk = float(net.std(ddof=1) * yearly**0.5) if len(net) > 1 else None
        figures: dict[str, Any] = {
            "gross_return": gross.mean() * yearly,
            "net_return": test.mean,
            "net_return_low": test.low,
            "net_return_high": test.high,
            "volatility": risk,
            "sharpe": net.mean() * yearly / risk if risk else None,
            "turnover": traded.mean() * yearly,
            "break_even_cost": gross.sum() / traded.sum() if gross.sum() > 0 else None,
        }
        if rival is not None:
            gain = newey_west((net - self._earned(rival)[2]) * yearly, lags)
            figures |= {"gain": gain.mean, "gain_low": gain.low, "gain_high": gain.high}
        names = pl.lit(model).alias("model"), pl.lit(strategy).alias("strategy")
        summary = pl.DataFrame([figures], dict.fromkeys(_FIGURES, pl.Float64))
        curve = {"date": self.dates, "gross": gross, "traded": traded, "net": net}
        running = pl.DataFrame(curve | {"cumulative": net.cumsum() / self._open_together})
        return {
            "strategies": summary.select(*names, pl.all()),
            "strategy_curve": running.select(*names, pl.all()),
        }

    def _earned(self, positions: Floats) -> tuple[Floats, Floats, Floats]:
        gross, traded = self.sums(positions * self.returns), self.traded(positions)
        return gross, traded, gross - self.scenario.trading.cost * traded

    @cached_property
    def _expiring(self) -> tuple[Ints, Ints]:
        """The observation nearest to one horizon earlier, and each stock's row in it, or -1."""
        starts, count = days(self.dates), len(self.dates)
        wanted = days(offset(self.dates, self.scenario.target.horizon, -1))
        spacing = np.median(np.diff(starts)) if count > 1 else 0
        nearest = np.searchsorted(starts, wanted + spacing / 2, "right") - 1
        expiring = np.minimum(nearest, np.arange(count) - 1)
        stocks = self.timeline.stocks[self.rows]
        keys, earlier = (self.place << 32) + stocks, (expiring[self.place] << 32) + stocks
        found = np.searchsorted(keys, earlier)
        return expiring, np.where(keys[found] == earlier, found, -1)

    @cached_property
    def _open_together(self) -> float:
        expiring = self._expiring[0]
        ages = (np.arange(len(expiring)) - expiring)[expiring >= 0]
        return float(np.median(ages)) if len(ages) else len(expiring)


def time_the_market(market: Market, forecasts: dict[str, Floats]) -> list[dict[str, pl.DataFrame]]:
    """Hold the asset when its forecast is above zero, and otherwise cash, which earns nothing."""
    always = np.ones(len(market.rows))
    timed = [
        market.book(name, "timing", always * (forecast[market.rows] > 0), always)
        for name, forecast in forecasts.items()
    ]
    return [*timed, market.book("benchmark", "buy_and_hold", always)]
