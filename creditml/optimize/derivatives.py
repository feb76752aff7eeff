"""A function's value, gradient and Hessian at a point."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats
from creditml.kernels.maths import fill_product


class Derivatives(NamedTuple):
    value: float
    gradient: Floats
    hessian: Floats

    def moved(self, step: Floats) -> "Derivatives":
        """Those of the quadratic that has these, a step away."""
        bend = times(self.hessian, step)
        value = self.value + float((step * (self.gradient + bend / 2)).sum())
        return Derivatives(value, self.gradient + bend, self.hessian)


def times(matrix: Floats, vector: Floats) -> Floats:
    """The product, without BLAS, whose result can change with its thread count."""
    product = np.empty(len(matrix))
    fill_product(matrix, vector, product)
    return product
