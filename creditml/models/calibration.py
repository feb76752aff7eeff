"""Maps from a model's probabilities to ones that match the observed rates."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Floats
from creditml.models.base import probabilities
from creditml.models.linear.binary import LogisticRegression

Method = Literal["none", "platt", "isotonic"]


@dataclass(frozen=True)
class Calibration:
    """Platt: `levels` is the intercept and slope on log-odds. Isotonic: a level at each knot."""

    method: Method = "none"
    knots: Floats = field(default_factory=lambda: np.empty(0))
    levels: Floats = field(default_factory=lambda: np.empty(0))

    def __call__(self, predictions: Floats) -> Floats:
        if self.method == "platt":
            return probabilities(self.levels[0] + self.levels[1] * _log_odds(predictions))[:, 1]
        if self.method == "isotonic":
            return np.interp(predictions, self.knots, self.levels)
        return predictions


def fit_calibration(
    method: Method, predictions: Floats, target: Floats, weight: Floats
) -> Calibration:
    """Learn from out-of-sample predictions. Where they hold no signal, only their level is set."""
    if method == "none" or np.ptp(target) == 0:
        return Calibration()
    weight = weight / weight.mean()
    if np.ptp(predictions) == 0:
        return _shift(predictions, target, weight)
    return (_platt if method == "platt" else _isotonic)(predictions, target, weight)


def _platt(predictions: Floats, target: Floats, weight: Floats) -> Calibration:
    # The slight penalty keeps the slope finite when the predictions separate the classes.
    logit = LogisticRegression(l2=0.01 / len(target), standard_errors=False)
    logit.fit(_log_odds(predictions)[:, None], target, weight)
    if logit.coef_[0, 0] <= 0:  # It would reverse the model's ranking on the strength of noise.
        return _shift(predictions, target, weight)
    return Calibration("platt", levels=np.append(logit.intercept_, logit.coef_))


def _shift(predictions: Floats, target: Floats, weight: Floats) -> Calibration:
    """The move in log-odds that makes the mean prediction the observed rate, by bisection."""
    log_odds, low, high = _log_odds(predictions), -70.0, 70.0
    for _ in range(50):
        middle = (low + high) / 2
        too_high = np.sum(weight * (probabilities(log_odds + middle)[:, 1] - target)) > 0
        low, high = (low, middle) if too_high else (middle, high)
    return Calibration("platt", levels=np.array([middle, 1.0]))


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


def _log_odds(predictions: Floats) -> Floats:
    inside = np.clip(predictions, 1e-15, 1 - 1e-15)
    return np.log(inside / (1 - inside))
