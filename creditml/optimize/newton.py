"""Newton's method with step halving; with an L1 penalty, proximal Newton.

The measure of optimality is the decrement, step' x Hessian x step, which no rescaling of the
parameters changes. Near a minimum it falls quadratically. Where the loss has no minimum, as under
separation, it falls only by a constant factor while the steps stay long.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Flags, Floats
from creditml.kernels.quadratic import descend_coordinates, factorise, solve_factored
from creditml.optimize.penalty import Penalty

_ROUNDING_FLOOR = 1e-20  # A decrement that cannot be told from zero.
_LONG_STEP = 0.05  # For parameters of order one.


class Derivatives(NamedTuple):
    value: float
    gradient: Floats
    hessian: Floats


class Solution(NamedTuple):
    estimate: Floats
    converged: bool
    trace: Floats  # The penalised objective at each iterate.
    hessian: Floats  # Of the loss and the L2 penalty, at the last iterate.
    held: Flags  # Left at their start: as asked, or because earlier parameters alias them.
    runaway: Flags  # Still growing when the loss had stopped falling.


def minimise(
    objective: Callable[[Floats], Derivatives],
    penalty: Penalty,
    start: Floats,
    held: Flags,
    *,
    tolerance: float,
    most_steps: int,
    anchor: float = 0.0,
) -> Solution:
    """Minimise objective + penalty, until the root of the decrement is under `tolerance`.

    `anchor` is an L2 penalty on every parameter that, unlike `penalty`, does not hide aliasing.
    """
    point, here = start, objective(start)
    sparse = bool(penalty.l1.any())
    if not sparse:
        held = _factorise(here.hessian + np.diag(2 * penalty.l2), held)[1]
    penalty = Penalty(penalty.l1, penalty.l2 + anchor)
    trace = [here.value + penalty.value(point)]
    converged, previous, stuck = False, np.inf, held
    while True:
        gradient = here.gradient + 2 * penalty.l2 * point
        hessian = here.hessian + np.diag(2 * penalty.l2)
        if sparse:
            goal = point.copy()
            descend_coordinates(hessian, gradient, penalty.l1, held, goal)
            step = goal - point
        else:
            factor, stuck = _factorise(hessian, held)
            step = -gradient
            solve_factored(factor, stuck, step)
        decrement = float(np.einsum("i,ij,j", step, hessian, step))
        quadratic = len(trace) > 1 and decrement < min(tolerance**2, previous / 100)
        if quadratic or decrement < _ROUNDING_FLOOR:
            point, converged = point + step, True
            break
        moved = _halve_until_lower(objective, penalty, point, step, trace[-1])
        if moved is None:
            break
        (point, here), previous = moved, decrement
        trace.append(here.value + penalty.value(point))
        if len(trace) > most_steps:
            break
    long = np.abs(step) > np.maximum(_LONG_STEP, 1e-4 * np.abs(point))
    runaway = (stuck & ~held) | (converged & long & (not sparse))
    return Solution(point, converged, np.array(trace), hessian, held, runaway)


def invert(hessian: Floats, held: Flags) -> Floats:
    """The inverse over the parameters that are free, with zeros for the others."""
    factor, held = _factorise(hessian, held)
    inverse = np.eye(len(hessian))
    for column in inverse:
        solve_factored(factor, held, column)
    return inverse


def _factorise(hessian: Floats, held: Flags) -> tuple[Floats, Flags]:
    factor, held = np.zeros_like(hessian), held.copy()
    factorise(hessian, held, factor)
    return factor, held


def _halve_until_lower(
    objective: Callable[[Floats], Derivatives],
    penalty: Penalty,
    point: Floats,
    step: Floats,
    value: float,
) -> tuple[Floats, Derivatives] | None:
    for halvings in range(60):
        trial = point + step / 2**halvings
        there = objective(trial)
        with np.errstate(over="ignore", invalid="ignore"):  # A wild step is simply not lower.
            if there.value + penalty.value(trial) <= value + 1e-13 * abs(value):
                return trial, there
    return None
