"""Levenberg-Marquardt: damped Newton steps on a sum of squares, whose Hessian is taken as 2 J'J."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from creditml.kernels.arrays import Floats
from creditml.kernels.maths import dot
from creditml.optimize.checks import Limits, check_count, check_tolerance, start_and_limits
from creditml.optimize.damped import damped_newton
from creditml.optimize.differences import RowSurface
from creditml.optimize.optimum import Optimum


def levenberg_marquardt(
    residuals: Callable[[Floats], Any],
    start: ArrayLike,
    bounds: Limits | None = None,
    *,
    tol: float = 1e-8,
    max_steps: int = 2000,
) -> Optimum:
    """Minimise the sum of the squares of `residuals(point)`, within `bounds`.

    It has converged when further steps would move the residuals by under `tol` of their length.
    A point where a residual is NaN or infinite is refused. The minimum is a local one.
    """
    check_count("max_steps", max_steps)
    check_tolerance(tol)
    point, low, high = start_and_limits(start, bounds)
    return damped_newton(SumOfSquares(residuals, point, low, high), point, tol, max_steps)


class SumOfSquares(RowSurface):
    """The sum of (function(point) - target)^2."""

    name = "The function"
    relative = True
    target: Floats | float = 0.0

    def value(self, point: Floats) -> float:
        self.move_to(point)
        residuals = np.subtract(self.output, self.target, out=self.columns[-1])
        return dot(residuals, residuals, len(residuals))

    def slopes(self, point: Floats, careful: bool) -> tuple[Floats, Floats]:
        gram = self.gram(point, careful)
        return 2 * gram[-1, :-1], 2 * gram[:-1, :-1]
