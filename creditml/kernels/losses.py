"""Losses of one row's score, shared by the linear models and boosting.

A loss is a named tuple whose class selects its code when a kernel compiles. Numba caches such
kernels, as it does not those that take a function or a jitclass.
"""

import math
from typing import Any, NamedTuple

from numba.extending import overload

from creditml.kernels.arrays import Floats
from creditml.kernels.jit import kernel
from creditml.kernels.maths import (
    chances,
    exp_of_negative,
    log1p_of_fraction,
    log_of_positive,
    normal_tail,
)


class LogLoss(NamedTuple):
    """The negative log-likelihood of a 0/1 target whose log-odds is the score."""

    largest_slope: float = 1.0
    largest_curvature: float = 0.25


class ProbitLoss(NamedTuple):
    """The negative log-likelihood of a 0/1 target whose normal quantile is the score."""

    largest_slope: float = math.inf
    largest_curvature: float = 1.0


class SquaredLoss(NamedTuple):
    """The square of the score's distance from the target."""

    largest_slope: float = math.inf
    largest_curvature: float = 2.0


class SquaredHinge(NamedTuple):
    """The square of how far the score falls short of a target of -1 or 1."""

    largest_slope: float = math.inf
    largest_curvature: float = 2.0


Loss = LogLoss | ProbitLoss | SquaredLoss | SquaredHinge


def _log_loss_terms(loss: Loss, score: float, target: float) -> tuple[float, float, float]:
    event, no_event = chances(score)
    hinge = (score if score > 0 else 0.0) - target * score
    value = hinge + log1p_of_fraction(exp_of_negative(-abs(score)))
    return value, event * (1.0 - target) - no_event * target, event * no_event


def _probit_terms(loss: Loss, score: float, target: float) -> tuple[float, float, float]:
    side = 2.0 * target - 1.0
    margin = side * score
    log_density, mills_ratio = normal_tail(abs(margin))
    density = exp_of_negative(log_density)
    # On the wrong side the likelihood may underflow, so its density is taken out as a logarithm.
    wrong = margin < 0
    inverse = 1.0 / (mills_ratio if wrong else 1.0 - density * mills_ratio)
    value = log_of_positive(inverse) - (log_density if wrong else 0.0)
    hazard = inverse if wrong else density * inverse
    curvature = hazard * (hazard + margin)
    return value, -side * hazard, curvature if margin > -1e4 else 1.0


def _squared_terms(loss: Loss, score: float, target: float) -> tuple[float, float, float]:
    return (score - target) ** 2, 2.0 * (score - target), 2.0


def _squared_hinge_terms(loss: Loss, score: float, target: float) -> tuple[float, float, float]:
    beyond = score * target >= 1.0
    error = 0.0 if beyond else score - target
    return error * error, 2.0 * error, 0.0 if beyond else 2.0


_TERMS = {
    LogLoss: _log_loss_terms,
    ProbitLoss: _probit_terms,
    SquaredLoss: _squared_terms,
    SquaredHinge: _squared_hinge_terms,
}


def loss_terms(loss: Loss, score: float, target: float) -> tuple[float, float, float]:
    """The loss, its slope and its curvature in the score. Terms left unused cost nothing."""
    return _TERMS[type(loss)](loss, score, target)


def _choose_terms(loss: Loss, score: float, target: float) -> Any:
    # Numba passes types here, and asks for the same signature as the chosen function's.
    return _TERMS[loss.instance_class]  # type: ignore[union-attr]


overload(loss_terms, jit_options={"forceinline": True, "error_model": "numpy"})(_choose_terms)


@kernel()
def fill_losses(loss: Loss, scores: Floats, target: Floats, values: Floats, slopes: Floats) -> None:
    """Overwrite `values` and `slopes` with each row's loss and its slope."""
    for row in range(len(scores)):
        values[row], slopes[row], _ = loss_terms(loss, scores[row], target[row])


@kernel()
def fill_curvatures(loss: Loss, scores: Floats, target: Floats, curvatures: Floats) -> None:
    """Overwrite `curvatures` with the second derivative of each row's loss."""
    for row in range(len(scores)):
        curvatures[row] = loss_terms(loss, scores[row], target[row])[2]
