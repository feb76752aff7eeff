"""Weighted metrics, with intervals that treat rows, or groups where there are any, as the sample.

A metric comes with each row's influence on it. Summed within groups, the influences give the
variance that resampling would, and the difference of two models' influences gives a paired test.
For an unweighted AUC on single rows this is DeLong's method.
"""

import math
from typing import NamedTuple

import numpy as np

from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Floats, Ints

Z_95 = 1.959963984540054
_SMALLEST_PROBABILITY = 1e-15


class Interval(NamedTuple):
    """A value and its 95% limits. What cannot be computed is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


class Estimate(NamedTuple):
    value: float
    influence: Floats | None  # None when the rows are too few to give a variance.

    def error(self, groups: Ints | None) -> float | None:
        """The standard error."""
        if self.influence is None:
            return None
        if groups is None:
            return math.sqrt(np.sum(self.influence**2))
        units, rows = np.count_nonzero(np.bincount(groups)), len(groups)
        if units < 2:
            return None
        correction = units / (units - 1) * (rows - 1) / rows
        return math.sqrt(np.sum(np.bincount(groups, self.influence) ** 2) * correction)

    def interval(self, groups: Ints | None, least: float = -math.inf) -> Interval:
        error = self.error(groups)
        if error is None:
            return Interval(self.value)
        return Interval(
            self.value, max(least, self.value - Z_95 * error), self.value + Z_95 * error
        )

    def share_interval(self, groups: Ints | None) -> Interval:
        """The interval of a value between 0 and 1, worked out on its log-odds."""
        error = self.error(groups)
        if not error or not 0 < self.value < 1:
            return Interval(self.value)
        odds = self.value / (1 - self.value)
        factor = math.exp(min(Z_95 * error / (self.value * (1 - self.value)), 50))
        return Interval(self.value, odds / (odds + factor), odds / (odds + 1 / factor))

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference from another model's estimate on the same rows."""
        if self.influence is None or other.influence is None:
            return Estimate(self.value - other.value, None)
        return Estimate(self.value - other.value, self.influence - other.influence)


def log_losses(predictions: Floats, target: Floats) -> Floats:
    given_to_outcome = np.abs(predictions - (1 - target))
    return -np.log(np.maximum(given_to_outcome, _SMALLEST_PROBABILITY))


def squared_errors(predictions: Floats, target: Floats) -> Floats:
    return (predictions - target) ** 2


def mean(values: Floats, weight: Floats, influence: bool = True) -> Estimate:
    total, rows = weight.sum(), len(values)
    value = float(np.sum(values * weight) / total)
    if not influence or rows < 2:
        return Estimate(value, None)
    return Estimate(value, weight * (values - value) * (math.sqrt(rows / (rows - 1)) / total))


def auc(
    ranking: Ranking, target: Floats, weight: Floats, influence: bool = True
) -> Estimate | None:
    """The chance that an event outranks a non-event, ties counting half. None with one class."""
    event_weight = weight * target
    events = int(np.count_nonzero(event_weight))
    others = int(np.count_nonzero(weight)) - events
    if not events or not others:
        return None
    events_below, others_below = ranking.below(event_weight), ranking.below(weight - event_weight)
    event_total, other_total = events_below[-1], others_below[-1]
    outranks = (others_below[:-1] + others_below[1:]) / (2 * other_total)
    value = float(np.sum(np.diff(events_below) * outranks) / event_total)
    if not influence or min(events, others) < 2:
        return Estimate(value, None)
    is_outranked = 1 - (events_below[:-1] + events_below[1:]) / (2 * event_total)
    as_event = (outranks - value) * (math.sqrt(events / (events - 1)) / event_total)
    as_other = (is_outranked - value) * (math.sqrt(others / (others - 1)) / other_total)
    by_row = np.where(target > 0, ranking.to_rows(as_event), ranking.to_rows(as_other))
    return Estimate(value, weight * by_row)


def roc_curve(
    ranking: Ranking, target: Floats, weight: Floats, points: int
) -> tuple[Floats, Floats]:
    """The false and the true positive rates, at up to `points` cuts spread along the curve."""
    others, events = ranking.below(weight * (1 - target)), ranking.below(weight * target)
    false_rate, true_rate = 1 - others[::-1] / others[-1], 1 - events[::-1] / events[-1]
    places = np.searchsorted(false_rate + true_rate, np.linspace(0, 2, points))
    places = np.unique(np.minimum(places, len(others) - 1))
    return false_rate[places], true_rate[places]
