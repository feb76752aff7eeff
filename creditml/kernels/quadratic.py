"""Minimising a small quadratic: by Cholesky, or by coordinates when there is an L1 penalty."""

import math

import numpy as np

from creditml.kernels.arrays import Flags, Floats, int64
from creditml.kernels.jit import kernel
from creditml.kernels.maths import dot, fill_product

# A column with less than this share of its variance left is a mix of earlier ones.
_ALIASED = 1e-12
_BAND = 4


@kernel()
def factorise(matrix: Floats, held: Flags, factor: Floats) -> None:
    """Fill the zeroed `factor` with the lower Cholesky factor over the columns not `held`.

    A column that earlier ones explain is marked in `held` too.
    """
    for band in range(0, len(matrix), _BAND):
        stop = min(band + _BAND, len(matrix))
        for j in range(stop):
            known = _band_products(factor, band, factor[j], int64(0), j)
            for i in range(max(band, j), stop):
                if held[i] or held[j]:
                    continue
                left = matrix[i, j] - known[i - band]
                if i > j:
                    factor[i, j] = left / factor[j, j]
                elif left > _ALIASED * matrix[i, i]:
                    factor[i, i] = math.sqrt(left)
                else:
                    held[i] = True


@kernel(reorder=True)
def _band_products(
    matrix: Floats, band: int, vector: Floats, start: int, stop: int
) -> tuple[float, float, float, float]:
    """The inner products of `vector` and four rows from `band`, which share one reading of it."""
    last = len(matrix) - 1
    second, third, fourth = min(band + 1, last), min(band + 2, last), min(band + 3, last)
    one = two = three = four = 0.0
    for place in range(np.uint64(start), np.uint64(stop)):
        one += matrix[band, place] * vector[place]
        two += matrix[second, place] * vector[place]
        three += matrix[third, place] * vector[place]
        four += matrix[fourth, place] * vector[place]
    return one, two, three, four


@kernel()
def solve_factored(factor: Floats, held: Flags, vector: Floats) -> None:
    """Overwrite `vector` with the x that solves factor factor' x = vector, 0 where held."""
    size = len(vector)
    for i in range(size):
        vector[i] = 0.0 if held[i] else (vector[i] - dot(factor[i], vector, i)) / factor[i, i]
    for i in range(size - 1, -1, -1):
        if not held[i]:
            solved = vector[i] = vector[i] / factor[i, i]
            for j in range(i):
                vector[j] -= factor[i, j] * solved


@kernel()
def invert_factor(factor: Floats, held: Flags, inverse: Floats) -> None:
    """Fill the zeroed `inverse` with the transpose of the factor's inverse, 0 where held."""
    for band in range(0, len(factor), _BAND):
        for i in range(band, len(factor)):
            known = _band_products(inverse, band, factor[i], band, i)
            for j in range(band, min(band + _BAND, i + 1)):
                if not (held[i] or held[j]):
                    inverse[j, i] = ((i == j) - known[j - band]) / factor[i, i]


@kernel()
def descend_coordinates(
    hessian: Floats, gradient: Floats, l1: Floats, held: Flags, point: Floats, sweeps: int
) -> bool:
    """Move `point` and `gradient` towards the minimum of the quadratic plus sum(l1 * |point|).

    Return whether it was reached, to rounding, for a quadratic whose values are of order one.
    """
    for _ in range(sweeps):
        gain, size = 0.0, 1.0
        for i in range(len(point)):
            curvature = hessian[i, i]
            if held[i] or curvature <= 0:
                continue
            pull = curvature * point[i] - gradient[i]
            best = math.copysign(max(abs(pull) - l1[i], 0.0), pull) / curvature
            change = best - point[i]
            size += curvature * best * best
            if change != 0:
                point[i] = best
                gain += curvature * change * change
                for j in range(len(point)):
                    gradient[j] += change * hessian[i, j]
        if gain <= 1e-26 * size:
            return True
    return False


@kernel()
def fill_symmetric(lower: Floats, divisor: float, out: Floats) -> float:
    """Overwrite `out` from the corner of a lower triangle, divided. Return its trace."""
    trace = 0.0
    for i in range(len(out)):
        for j in range(i + 1):
            out[i, j] = out[j, i] = lower[i, j] / divisor
        trace += out[i, i]
    return trace


@kernel()
def update_by_secant(hessian: Floats, move: Floats, change: Floats, expected: Floats) -> None:
    """Make `hessian` agree that `move` changed the gradient by `change`, as BFGS does.

    Overwrites `expected`.
    """
    fill_product(hessian, move, expected)
    seen, foreseen = dot(move, change, len(move)), dot(move, expected, len(move))
    if not foreseen > 0:
        return
    # Where the loss bends down, longer steps are in order.
    out, into = (1 / foreseen, 1 / seen) if seen > 0 else (0.75 / foreseen, 0.0)
    for i in range(len(move)):
        for j in range(len(move)):
            hessian[i, j] += change[i] * change[j] * into - expected[i] * expected[j] * out
