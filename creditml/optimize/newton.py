"""Newton's method with step halving; with an L1 penalty, proximal Newton.

The measure of optimality is the decrement, step' x Hessian x step, which no rescaling of the
parameters changes. Near a minimum it falls quadratically. Where the loss has no minimum, as under
separation, it falls only by a constant factor while the steps stay long.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from creditml.kernels.arrays import Flags, Floats
from creditml.optimize.derivatives import Derivatives, inner, times
from creditml.optimize.optimum import Optimum
from creditml.optimize.penalty import Penalty
from creditml.optimize.quadratic import Cholesky, sparse_minimum

_ROUNDING_FLOOR = 1e-20  # A decrement that cannot be told from zero.
# For parameters of order one. What is left after a short step is about its square.
_SHORT_STEP, _LONG_STEP = 5e-4, 0.05


@dataclass(frozen=True)
class Solution(Optimum):
    held: Flags  # Left at their start: as asked, or because earlier parameters alias them.
    runaway: Flags  # Still growing when the loss had stopped falling.
    loss: float  # Without the penalty.
    curvature: Cholesky | None  # Of the loss and the L2 penalty. None with an L1 penalty.


def minimise(
    objective: Callable[[Floats], Derivatives],
    penalty: Penalty,
    start: Floats,
    held: Flags,
    *,
    tolerance: float,
    most_steps: int,
    anchor: float = 0.0,
    previous: float = np.inf,
    lengths: Callable[[Floats], Floats] = np.abs,
) -> Solution:
    """Minimise objective + penalty, until the root of the decrement is under `tolerance`.

    `anchor` is an L2 penalty on every parameter that, unlike `penalty`, does not hide aliasing.
    `previous` is the decrement of the step that led to `start`, if one did.
    `lengths` measures a step by parameter, in units over which the curvature changes.
    """
    point, here = start, objective(start)
    if anchor:
        if not penalty.sparse:
            held = Cholesky.of(penalty.stiffened(here.hessian), held).held
        penalty = Penalty(penalty.l1, penalty.l2 + anchor)
    trace = [here.value + penalty.value(point)]
    converged = False
    while True:
        step, decrement, curvature = _step(here, penalty, point, held)
        if curvature and len(trace) == 1:
            held = curvature.held
        if len(trace) > most_steps:  # Only now is the curvature that of the last point.
            break
        quadratic = decrement < min(tolerance**2, previous / 100) and previous < np.inf
        if (quadratic and _is_short(lengths(step), point)) or decrement < _ROUNDING_FLOOR:
            point, here, converged = point + step, here.moved(step), True
            break
        # Large parameters that cancel blur the loss by more than its own size would.
        rounding = 1e-13 * abs(trace[-1]) + 1e-15 * lengths(point).sum()
        moved = _halve_until_lower(objective, penalty, point, step, trace[-1] + rounding)
        if moved is None:
            break
        (point, here, value), previous = moved, decrement
        trace.append(value)
    runaway = np.zeros(len(held), bool)
    if curvature:
        long = np.abs(step) > np.maximum(_LONG_STEP, 1e-4 * np.abs(point))
        runaway = (curvature.held & ~held) | (converged & long)
    return Solution(point, converged, np.array(trace), held, runaway, here.value, curvature)


def approach(
    sketch: Callable[[Floats], Derivatives],
    penalty: Penalty,
    start: Floats,
    held: Flags,
    tolerance: float,
) -> tuple[Floats, float]:
    """Take steps on an exact gradient and a rough Hessian, while each gains a good factor.

    Return a point that should be within `tolerance`, and the decrement of the step to it. If the
    steps stall, return the last point that they helped, and infinity.
    """
    point, reached, previous = start, start, np.inf
    while True:
        step, decrement, curvature = _step(sketch(point), penalty, point, held)
        if not decrement < previous / 4 or (curvature and (curvature.held != held).any()):
            return reached, np.inf
        point, reached = point + step, point
        shrinkage = 1.0 if previous == np.inf else decrement / previous
        if decrement * shrinkage < tolerance**2 / 2:
            return point, max(decrement, 100 * tolerance**2)
        previous = decrement


def _step(
    here: Derivatives, penalty: Penalty, point: Floats, held: Flags
) -> tuple[Floats, float, Cholesky | None]:
    """The step to the minimum of the local quadratic, its decrement, and the factored Hessian."""
    (_, gradient, hessian), curvature = penalty.smoothed(here, point), None
    if penalty.sparse:
        step = sparse_minimum(hessian, gradient, penalty.l1, held, point)[0] - point
    else:
        curvature = Cholesky.of(hessian, held)
        step = curvature.solve(-gradient)
    return step, inner(step, times(hessian, step)), curvature


def _is_short(lengths: Floats, point: Floats) -> bool:
    return bool((lengths < _SHORT_STEP * (1 + np.abs(point))).all())


def _halve_until_lower(
    objective: Callable[[Floats], Derivatives],
    penalty: Penalty,
    point: Floats,
    step: Floats,
    ceiling: float,
) -> tuple[Floats, Derivatives, float] | None:
    for _ in range(60):
        trial = point + step
        there = objective(trial)
        with np.errstate(over="ignore", invalid="ignore"):  # A wild step is simply not lower.
            reached = there.value + penalty.value(trial)
        if reached <= ceiling:
            return trial, there, reached
        step = step / 2
    return None
