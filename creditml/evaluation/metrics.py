"""Weighted metrics, with intervals that treat rows, or groups where there are any, as the sample.

A metric comes with each row's influence on it. Summed within groups, the influences give the
variance that resampling would, and the difference of two models' influences gives a paired test.
For an unweighted AUC on single rows this is DeLong's method.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Flags, Floats, Ints, frozen
from creditml.kernels.ranks import area_under_curve
from creditml.kernels.reliability import fill_log_losses

Z_95 = 1.959963984540054


class Scored(NamedTuple):
    """Rows' predictions, beside what became of them."""

    predictions: Floats
    target: Floats
    weight: Floats
    groups: Ints | None = None

    def take(self, part: slice | Ints | Flags) -> "Scored":
        groups = None if self.groups is None else self.groups[part]
        return Scored(self.predictions[part], self.target[part], self.weight[part], groups)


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
            return math.sqrt(dot(self.influence, self.influence))
        units, rows = np.count_nonzero(np.bincount(groups)), len(groups)
        if units < 2:
            return None
        correction = units / (units - 1) * (rows - 1) / rows
        by_group = np.bincount(groups, self.influence)
        return math.sqrt(dot(by_group, by_group) * correction)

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


def dot(left: NDArray[Any], right: NDArray[Any]) -> float:
    """Without BLAS, whose sum changes with its threads."""
    return float(np.einsum("i,i", left, right))


def log_losses(predictions: Floats, target: Floats) -> Floats:
    assert predictions.shape == target.shape
    losses = np.empty(len(target))
    fill_log_losses(frozen(predictions), frozen(target), losses)
    return losses


def squared_errors(predictions: Floats, target: Floats) -> Floats:
    return (predictions - target) ** 2


def mean(values: Floats, weight: Floats, influence: bool = True) -> Estimate:
    total, rows = weight.sum(), len(values)
    value = float((values * weight).sum() / total)  # Summed as the total is, so that 1 stays 1.
    if not influence or rows < 2:
        return Estimate(value, None)
    return Estimate(value, (values - value) * weight * (math.sqrt(rows / (rows - 1)) / total))


def auc(
    ranking: Ranking, target: Floats, weight: Floats, influence: bool = True
) -> Estimate | None:
    """The chance that an event outranks a non-event, ties counting half. None with one class."""
    assert len(target) == len(weight) == len(ranking.order)
    by_row = np.empty(len(target) if influence else 0)
    value, fewer = area_under_curve(
        ranking.order, ranking.ends, frozen(target), frozen(weight), by_row
    )
    return Estimate(value, by_row if influence and fewer > 1 else None) if fewer else None
