"""Newton's method with step halving; with an L1 penalty, proximal Newton.

The measure of optimality is the decrement, step' x Hessian x step, which no rescaling of the
parameters changes. Near a minimum it falls quadratically. Where the loss has no minimum, as under
separation, it falls only by a constant factor while the steps stay long.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from creditml.kernels.arrays import Flags, Floats
from creditml.optimize.derivatives import Derivatives, times
from creditml.optimize.optimum import Optimum
from creditml.optimize.penalty import Penalty
from creditml.optimize.quadratic import Cholesky, sparse_minimum

_ROUNDING_FLOOR = 1e-20  # A decrement that cannot be told from zero.
_LONG_STEP = 0.05  # For parameters of order one.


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
) -> Solution:
    """Minimise objective + penalty, until the root of the decrement is under `tolerance`.

    `anchor` is an L2 penalty on every parameter that, unlike `penalty`, does not hide aliasing.
    """
    point, here = start, objective(start)
    if not penalty.sparse:
        held = Cholesky.of(penalty.smoothed(here, point).hessian, held).held
    penalty = Penalty(penalty.l1, penalty.l2 + anchor)
    trace = [here.value + penalty.value(point)]
    converged, previous, curvature = False, np.inf, None
    while True:
        _, gradient, hessian = penalty.smoothed(here, point)
        if penalty.sparse:
            step = sparse_minimum(hessian, gradient, penalty.l1, held, point)[0] - point
        else:
            curvature = Cholesky.of(hessian, held)
            step = curvature.solve(-gradient)
        decrement = float(np.sum(step * times(hessian, step)))
        quadratic = len(trace) > 1 and decrement < min(tolerance**2, previous / 100)
        if quadratic or decrement < _ROUNDING_FLOOR:
            point, here, converged = point + step, here.moved(step), True
            break
        moved = _halve_until_lower(objective, penalty, point, step, trace[-1])
        if moved is None:
            break
        (point, here), previous = moved, decrement
        trace.append(here.value + penalty.value(point))
        if len(trace) > most_steps:
            break
    runaway = np.zeros_like(held)
    if curvature:
        long = np.abs(step) > np.maximum(_LONG_STEP, 1e-4 * np.abs(point))
        runaway = (curvature.held & ~held) | (converged & long)
    return Solution(point, converged, np.array(trace), held, runaway, here.value, curvature)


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
