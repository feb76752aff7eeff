"""The pooled metrics of a forecast. A metric is a function and a line in the table at the end."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from creditml.evaluation.forecasts import newey_west
from creditml.evaluation.metrics import Interval
from creditml.kernels.arrays import Flags, Floats
from creditml.returns.timeline import Timeline


class Forecasts(NamedTuple):
    """One model's tested rows."""

    forecast: Floats
    actual: Floats
    benchmark: Floats
    timeline: Timeline

    def mean(self, values: Floats | Flags) -> Interval:
        return Interval(float(np.average(values, weights=self.timeline.weight)))


def r2(rows: Forecasts, rival: Floats | float) -> Interval:
    """The interval is that of a ratio of two sums over time, by the delta method."""
    timeline = rows.timeline
    ours, theirs = (timeline.sums((rows.actual - one) ** 2) for one in (rows.forecast, rival))
    if not theirs.any():
        return Interval()
    value = float(1 - ours.sum() / theirs.sum())
    test = newey_west(value + ((1 - value) * theirs - ours) / theirs.mean(), timeline.lags)
    return Interval(value, test.low, test.high and min(test.high, 1.0))


METRICS: dict[str, Callable[[Forecasts], Interval]] = {
    "r2_oos": lambda rows: r2(rows, rows.benchmark),
    "r2_zero": lambda rows: r2(rows, 0.0),
    "mse": lambda rows: rows.mean((rows.actual - rows.forecast) ** 2),
    "hit_rate": lambda rows: rows.mean((rows.forecast > 0) == (rows.actual > 0)),
}
