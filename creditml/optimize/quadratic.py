"""The minimum of a quadratic under the elastic-net penalty."""

from dataclasses import dataclass

import numpy as np

from creditml.kernels.arrays import Flags, Floats
from creditml.kernels.quadratic import descend_coordinates, factorise, invert_factor, solve_factored
from creditml.optimize.derivatives import Derivatives, times
from creditml.optimize.lazy import Lazy
from creditml.optimize.penalty import Penalty

_MOST_JUMPS = 500


@dataclass(frozen=True)
class Cholesky:
    """A matrix as factor x factor', over the parameters that are not held."""

    factor: Floats
    held: Flags

    @classmethod
    def of(cls, matrix: Floats, held: Flags) -> "Cholesky":
        """A parameter that earlier ones alias is held too."""
        factored = cls(np.zeros(matrix.shape), held.copy())
        factorise(matrix, factored.held, factored.factor)
        return factored

    def solve(self, vector: Floats) -> Floats:
        """The x for which matrix x = vector, with 0 where held."""
        solved = vector.copy()
        solve_factored(self.factor, self.held, solved)
        return solved

    @Lazy
    def root_of_inverse(self) -> Floats:
        """The W for which W W' is the inverse. It has a zero row for each held parameter."""
        root = np.zeros(self.factor.shape)
        invert_factor(self.factor, self.held, root)
        return root.compress(~self.held, axis=1)


def quadratic_minimum(
    at_zero: Derivatives, penalty: Penalty, held: Flags, guess: Floats
) -> tuple[Floats, bool, Cholesky | None]:
    """The penalised minimum, whether it was reached, and with no L1 penalty its curvature."""
    if penalty.sparse:
        guess = np.where(held, 0.0, guess)
        _, gradient, hessian = penalty.smoothed(at_zero.moved(guess), guess)
        return *sparse_minimum(hessian, gradient, penalty.l1, held, guess), None
    curvature = Cholesky.of(penalty.stiffened(at_zero.hessian), held)
    return curvature.solve(-at_zero.gradient), True, curvature


def sparse_minimum(
    hessian: Floats, gradient: Floats, l1: Floats, held: Flags, start: Floats
) -> tuple[Floats, bool]:
    """The minimum of a quadratic plus sum(l1 * |b|), and whether it was reached.

    `gradient` is at `start`. Coordinate descent finds the zeros quickly, but crawls where columns
    are correlated. So between sweeps, the point jumps to the exact minimum for its present signs.
    """
    point, gradient = start.copy(), gradient.copy()
    for _ in range(_MOST_JUMPS):
        if descend_coordinates(hessian, gradient, l1, held, point, max(30, len(point) // 4)):
            return point, True
        # The slight damping lets aliased parameters trade places, until one of them is zero.
        damped = hessian + np.diag(1e-11 * hessian.diagonal())
        stopped = True
        while stopped:  # A sweep here would revive the parameter that stopped the jump.
            zero = (point == 0) & (l1 > 0)
            step = -Cholesky.of(damped, held | zero).solve(gradient + l1 * np.sign(point))
            crossing = np.flatnonzero((l1 > 0) & (point * (point + step) < 0))
            if stopped := len(crossing) > 0:
                first = crossing[np.argmin(-point[crossing] / step[crossing])]
                step *= -point[first] / step[first]
                step[first] = -point[first]
            point += step
            gradient += times(hessian, step)
    return point, False
