"""Maps from a model's probabilities to ones that match the observed rates."""

from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Floats, frozen
from creditml.kernels.losses import LogLoss
from creditml.models.linear.design import Design
from creditml.models.odds import clipped_log_odds, probabilities
from creditml.optimize.newton import minimise

Method = Literal["none", "platt", "isotonic"]
Map = Method | Literal["logit"]  # "logit" is Platt's map for scores that are no probabilities.
LEAST_SLOPE = 0.01  # Keeps the order of scores that showed no signal.


@dataclass(frozen=True)
class Calibration:
    """Platt: `levels` is the intercept and slope on log-odds. Isotonic: a level at each knot."""

    method: Map = "none"
    knots: Floats = field(default_factory=lambda: np.empty(0))
    levels: Floats = field(default_factory=lambda: np.empty(0))

    def __call__(self, predictions: Floats) -> Floats:
        if self.method in ("platt", "logit"):
            scores = _scores(self.method, predictions)
            return probabilities(self.levels[0] + self.levels[1] * scores)[:, 1]
        if self.method == "isotonic":
            return np.interp(predictions, self.knots, self.levels)
        return predictions


def fit_calibration(
    method: Map, predictions: Floats, target: Floats, weight: Floats
) -> Calibration:
    """Learn from out-of-sample predictions. Where they hold no signal, only their level is set."""
    if method == "none" or np.ptp(target[weight > 0]) == 0:
        return Calibration(method, levels=np.arange(2.0)) if method == "logit" else Calibration()
    weight = weight / weight.mean()
    if method == "isotonic" and np.ptp(predictions) > 0:
        return _isotonic(predictions, target, weight)
    method = "logit" if method == "logit" else "platt"
    flat_slope = LEAST_SLOPE if method == "logit" else 1.0
    levels = platt_line(_scores(method, predictions), target, weight, flat_slope)
    return Calibration(method, levels=levels)


def platt_line(scores: Floats, target: Floats, weight: Floats, flat_slope: float) -> Floats:
    """The intercept and slope that turn scores into the log-odds of a target between 0 and 1.

    Noise must not reverse a ranking, so scores that show no signal get `flat_slope`.
    """
    if np.ptp(scores) > 0:
        columns, levels = frozen(scores[:, None]), np.zeros(1, np.int64)
        design = Design.standardised(columns, frozen(target), frozen(weight), levels, True)
        rate = np.average(target, weights=weight, keepdims=True)
        found = minimise(
            partial(design.derivatives, LogLoss()),
            design.penalty(0.0, 0.01 / len(target)),  # Separated classes get a finite slope.
            start=np.append(clipped_log_odds(rate), 0.0),
            held=np.zeros(2, bool),
            tolerance=1e-6,
            most_steps=100,
        )
        if (line := design.as_given(found.estimate))[1] > 0:
            return line
    return np.array([_shift(flat_slope * scores, target, weight), flat_slope])


def _shift(log_odds: Floats, target: Floats, weight: Floats) -> float:
    """The move in log-odds that makes the mean prediction the observed rate, by bisection."""
    low, high = -70.0, 70.0
    for _ in range(50):
        middle = (low + high) / 2
        too_high = np.sum(weight * (probabilities(log_odds + middle)[:, 1] - target)) > 0
        low, high = (low, middle) if too_high else (middle, high)
    return middle


def _isotonic(predictions: Floats, target: Floats, weight: Floats) -> Calibration:
    from scipy.optimize import isotonic_regression

    ranking = Ranking(predictions)
    events, totals = ranking.sums(weight * target), ranking.sums(weight)
    # Half an event at the bottom and half a non-event at the top keep the levels off 0 and 1.
    events[0] += 0.5
    totals[[0, -1]] += 0.5
    fit = isotonic_regression(events / totals, weights=totals)
    ends = np.unique(np.append(fit.blocks[:-1], fit.blocks[1:] - 1))
    return Calibration("isotonic", ranking.scores[ends], fit.x[ends])


def _scores(method: Map, predictions: Floats) -> Floats:
    """What Platt's line is drawn on: a score as it is, and a probability's log-odds."""
    return predictions if method == "logit" else clipped_log_odds(predictions)
