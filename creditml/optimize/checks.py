"""Checks on what an optimizer is given, and on what its objective returns."""

import math
from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats

Limits = Sequence[tuple[float | None, float | None]]  # For each parameter; None is no limit.


def start_and_limits(start: ArrayLike, bounds: Limits | None) -> tuple[Floats, Floats, Floats]:
    """A copy of the start, and the lowest and highest value of each parameter."""
    try:
        point = np.array(start, np.float64, ndmin=1)
    except (TypeError, ValueError):
        point = np.zeros(0)
    if point.ndim != 1 or not len(point) or not np.isfinite(point).all():
        raise CreditmlError(f"start is {start!r}, but it must be one finite number a parameter.")
    if bounds is None:
        return point, np.full_like(point, -np.inf), np.full_like(point, np.inf)
    try:
        low, high = np.array(bounds, np.float64).T
    except (TypeError, ValueError):
        low = high = np.zeros(0)
    if low.shape != point.shape:
        raise CreditmlError(
            f"bounds is {bounds!r}, but it must be a (low, high) pair for each of the "
            f"{len(point)} parameters, with None for no limit."
        )
    low, high = np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)
    for index in np.flatnonzero((point < low) | (point > high)):
        raise CreditmlError(
            f"Parameter {index} starts at {point[index]:g}, outside its bounds, {low[index]:g} "
            f"to {high[index]:g}. Start inside them."
        )
    return point, low, high


def check_count(name: str, value: int, least: int = 1) -> None:
    if not isinstance(value, Integral) or value < least:
        raise CreditmlError(f"{name} is {value!r}, but it must be a whole number from {least} up.")


def check_tolerance(tol: float) -> None:
    if not 0 <= tol < math.inf:
        raise CreditmlError(f"tol is {tol!r}, but it must be 0 or more.")


def not_finite_at_start(what: str, point: Floats) -> CreditmlError:
    return CreditmlError(
        f"{what} is not finite at the start, {point.tolist()}. Check the data, or start elsewhere."
    )


def no_minimum(point: Floats) -> CreditmlError:
    return CreditmlError(
        f"The objective has no minimum: it falls without end near {point.tolist()}. "
        "Check its sign, or set bounds."
    )
