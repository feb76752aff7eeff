"""Losses of one row's score, shared by the linear models and boosting.

A loss is a named tuple whose class selects its code when a kernel compiles. Numba caches such
kernels, as it does not those that take a function or a jitclass.
"""

from typing import Any, NamedTuple

from numba.extending import overload

from creditml.kernels.maths import chances, exp_of_negative, log1p_of_fraction


class LogLoss(NamedTuple):
    """The negative log-likelihood of a 0/1 target whose log-odds is the score."""

    largest_slope: float = 1.0
    largest_curvature: float = 0.25


Loss = LogLoss


def _log_loss_terms(loss: Loss, score: float, target: float) -> tuple[float, float, float]:
    event, no_event = chances(score)
    hinge = (score if score > 0 else 0.0) - target * score
    value = hinge + log1p_of_fraction(exp_of_negative(-abs(score)))
    return value, event * (1.0 - target) - no_event * target, event * no_event


_TERMS = {LogLoss: _log_loss_terms}


def loss_terms(loss: Loss, score: float, target: float) -> tuple[float, float, float]:
    """The loss, its slope and its curvature in the score. Terms left unused cost nothing."""
    return _TERMS[type(loss)](loss, score, target)


def _choose_terms(loss: Loss, score: float, target: float) -> Any:
    # Numba passes types here, and asks for the same signature as the chosen function's.
    return _TERMS[loss.instance_class]  # type: ignore[attr-defined]


overload(loss_terms, jit_options={"forceinline": True, "error_model": "numpy"})(_choose_terms)
