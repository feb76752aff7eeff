"""The elastic-net penalty, with its own strength for each parameter."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats
from creditml.optimize.derivatives import Derivatives, inner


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
        pull = self.l2 * point
        value = loss.value + inner(pull, point)
        return Derivatives(value, loss.gradient + 2 * pull, self.stiffened(loss.hessian))

    def stiffened(self, hessian: Floats) -> Floats:
        """A loss's Hessian plus that of the L2 part."""
        hessian = hessian.copy()
        hessian.ravel()[:: len(hessian) + 1] += 2 * self.l2
        return hessian

    def value(self, point: Floats) -> float:
        return inner(self.l1, np.abs(point)) + inner(self.l2 * point, point)
