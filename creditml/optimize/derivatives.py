"""A function's value, gradient and Hessian at a point."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats
from creditml.kernels.maths import dot, fill_product
from creditml.kernels.quadratic import update_by_secant


class Derivatives(NamedTuple):
    value: float
    gradient: Floats
    hessian: Floats

    def moved(self, step: Floats) -> "Derivatives":
        """Those of the quadratic that has these, a step away."""
        bend = times(self.hessian, step)
        value = self.value + inner(step, self.gradient) + inner(step, bend) / 2
        return Derivatives(value, self.gradient + bend, self.hessian)


def inner(left: Floats, right: Floats) -> float:
    """Like `times`, for two vectors."""
    return dot(left, right, len(left))


def times(matrix: Floats, vector: Floats) -> Floats:
    """The product, without BLAS, whose result can change with its thread count."""
    product = np.empty(len(matrix))
    fill_product(matrix, vector, product)
    return product


def by_secant(hessian: Floats, move: Floats, change: Floats) -> Floats:
    """A Hessian near this one, under which `move` changes the gradient by `change`."""
    updated = hessian.copy()
    update_by_secant(updated, move, change, np.empty(len(move)))
    return updated
