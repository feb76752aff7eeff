"""The mean negative log-likelihood of any model, with derivatives by differences.

Far from the maximum, the Hessian is the mean outer product of the rows' gradients, which comes free
with the gradient, corrected by the last few steps as in BFGS. Near it, second differences give the
true one, which the standard errors need too.
"""

from collections import deque
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from creditml.kernels.arrays import Floats
from creditml.optimize.derivatives import by_secant, inner, times
from creditml.optimize.differences import RowSurface

_SECOND = 2e-4  # The step of a second difference, as a share of the parameter's scale.
_MOST_ROUGH_STEPS = 30
_SAME_PLACE = 1e-10  # A squared move, in units of curvature, that leaves the Hessian as it was.


class Likelihood(RowSurface):
    """`function(point)` gives the log-likelihood of each row."""

    name = "The log-likelihood"
    products: Floats  # The mean outer product of the rows' gradients, where slopes were last taken.

    def __init__(
        self, function: Callable[[Floats], Any], start: Floats, low: Floats, high: Floats
    ) -> None:
        super().__init__(function, start, low, high)
        self.columns[-1] = 1.0
        self._visits: deque[tuple[Floats, Floats]] = deque(maxlen=min(len(start), 8) + 1)
        self._steps, self._was_careful = 0, False
        self._measured: tuple[Floats, Floats] | None = None

    def value(self, point: Floats) -> float:
        self.move_to(point)
        return -float(self.output.sum()) / len(self.output)

    def slopes(self, point: Floats, careful: bool) -> tuple[Floats, Floats]:
        gram = self.gram(point, careful) / len(self.output)
        gradient, self.products = -gram[-1, :-1], gram[:-1, :-1].copy()
        stuck = bool(self._visits) and self._visits[-1][0] is point
        self._visits.append((point, gradient))
        self._steps += 1
        # One more rough step usually ends so near the maximum that one true Hessian serves.
        near, self._was_careful = careful and (self._was_careful or stuck), careful
        if near or self._steps > _MOST_ROUGH_STEPS:
            hessian = self.hessian(point)
            if np.isfinite(hessian).all():
                return gradient, hessian
        return gradient, self._rough_hessian()

    def hessian(self, point: Floats) -> Floats:
        """The true Hessian, at the point that `value` was last given."""
        if self._measured:
            moved, hessian = point - self._measured[0], self._measured[1]
            if abs(inner(moved, times(hessian, moved))) < _SAME_PLACE:
                return hessian
        self._measured = point, self._second_differences(point)
        return self._measured[1]

    def _second_differences(self, point: Floats) -> Floats:
        steps = np.minimum(_SECOND * np.array(self.scales), (self.high - self.low) / 4)
        steps = (point + steps) - point
        center = np.clip(point, self.low + 1.5 * steps, self.high - 1.5 * steps)
        middle = self.output if (center == point).all() else self.rows(center.copy()).copy()

        def bend(move: Floats) -> float:
            ahead = (middle - self.rows(center + move)).sum()
            return (ahead + (middle - self.rows(center - move)).sum()) / len(middle)

        moves = np.diag(steps)
        bends = np.diag([bend(move) for move in moves])
        for i in range(len(point)):
            for j in range(i):
                both = bend(moves[i] + moves[j])
                bends[i, j] = bends[j, i] = (both - bends[i, i] - bends[j, j]) / 2
        steps[steps == 0] = 1.0
        return bends / steps / steps[:, None]

    def _rough_hessian(self) -> Floats:
        hessian = self.products
        for (point, gradient), (after, slope) in pairwise(self._visits):
            hessian = by_secant(hessian, after - point, slope - gradient)
        return hessian
