"""The arithmetic of a damped Newton step, and of the differences that feed it."""

import math
from typing import NamedTuple

from creditml.kernels.arrays import Flags, Floats
from creditml.kernels.jit import kernel
from creditml.kernels.maths import dot
from creditml.kernels.quadratic import factorise, solve_factored

_BLOCK = 1024  # Rows that stay in the cache while every pair of columns is multiplied.


class Workspace(NamedTuple):
    low: Floats
    high: Floats
    stiffness: Floats  # The greatest curvature that each parameter has shown.
    matrix: Floats
    factor: Floats
    held: Flags
    step: Floats


@kernel()
def fill_gram(columns: Floats, gram: Floats) -> None:
    """Overwrite `gram` with columns x columns'."""
    for start in range(0, columns.shape[1], _BLOCK):
        length = min(_BLOCK, columns.shape[1] - start)
        for i in range(len(columns)):
            for j in range(i + 1):
                product = dot(columns[i, start:], columns[j, start:], length)
                gram[i, j] = gram[j, i] = product + (gram[i, j] if start else 0.0)


@kernel()
def fill_slope(upper: Floats, lower: Floats, distance: float, out: Floats) -> None:
    """Overwrite `out` with (upper - lower) / distance."""
    inverse = 1.0 / distance
    for row in range(len(out)):
        out[row] = (upper[row] - lower[row]) * inverse


@kernel()
def damped_step(
    hessian: Floats, gradient: Floats, point: Floats, damping: float, work: Workspace, trial: Floats
) -> tuple[float, float, float]:
    """Overwrite `trial` with the damped step's end, moved inside the bounds.

    Return the fall that the quadratic predicts there, the decrement of the whole step, and the
    point's squared length in units of curvature. The decrement is NaN where curvature is negative.
    """
    size, length = len(point), 0.0
    for i in range(size):
        work.stiffness[i] = max(work.stiffness[i], abs(hessian[i, i]))
        length += abs(hessian[i, i]) * point[i] ** 2
        for j in range(size):
            work.matrix[i, j], work.factor[i, j] = hessian[i, j], 0.0
        work.matrix[i, i] += damping * work.stiffness[i]
        work.held[i] = point[i] <= work.low[i] if gradient[i] > 0 else point[i] >= work.high[i]
        work.step[i] = -gradient[i]
        trial[i] = work.held[i]
    factorise(work.matrix, work.held, work.factor)
    for i in range(size):
        pivot = work.matrix[i, i] - dot(work.factor[i], work.factor[i], i)
        if not trial[i] and pivot < -1e-6 * abs(work.matrix[i, i]):
            return math.nan, math.nan, length
    solve_factored(work.factor, work.held, work.step)
    decrement, fall = -dot(gradient, work.step, size), 0.0
    for i in range(size):
        trial[i] = min(max(point[i] + work.step[i], work.low[i]), work.high[i])
        work.step[i] = trial[i] - point[i]
    for i in range(size):
        fall -= work.step[i] * (gradient[i] + dot(hessian[i], work.step, size) / 2)
    return fall, decrement, length
