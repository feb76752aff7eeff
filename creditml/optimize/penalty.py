"""The elastic-net penalty, with its own strength for each parameter."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats
from creditml.optimize.derivatives import Derivatives


class Penalty(NamedTuple):
    """sum(l1 * |b|) + sum(l2 * b^2)."""

    l1: Floats
    l2: Floats

    @property
    def sparse(self) -> bool:
        return bool(np.count_nonzero(self.l1))

    def smoothed(self, loss: Derivatives, point: Floats) -> Derivatives:
        """The derivatives of a loss plus the L2 part."""
        if not np.count_nonzero(self.l2):
            return loss
        value = loss.value + float(np.sum(self.l2 * point**2))
        hessian = loss.hessian + np.diag(2 * self.l2)
        return Derivatives(value, loss.gradient + 2 * self.l2 * point, hessian)

    def value(self, point: Floats) -> float:
        return float((self.l1 * np.abs(point) + self.l2 * point * point).sum())
