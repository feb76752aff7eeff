"""The elastic-net penalty, with its own strength for each parameter."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats


class Penalty(NamedTuple):
    """sum(l1 * |b|) + sum(l2 * b^2)."""

    l1: Floats
    l2: Floats

    def value(self, point: Floats) -> float:
        return float(np.sum(self.l1 * np.abs(point) + self.l2 * point**2))
