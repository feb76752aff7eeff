"""Least squares. One pass gives the Gram matrix, which then serves every penalty and subset.

Forming it squares the condition number. Where that would cost digits, a QR factorisation of the
rows takes over.
"""

import math

import numpy as np

from creditml.kernels.arrays import Flags, Floats, Ints, frozen
from creditml.kernels.threads import parallel_map, spans
from creditml.models.linear.problem import Effort, Problem
from creditml.optimize.derivatives import Derivatives, inner
from creditml.optimize.lazy import Lazy
from creditml.optimize.newton import Solution
from creditml.optimize.penalty import Penalty
from creditml.optimize.quadratic import Cholesky, quadratic_minimum

_MOST_INFLATION = 1e5  # The Gram matrix loses about as many digits as this has.
_ALIASED = 1e-12  # A column with less than this share of its length left is a mix of earlier ones.
_CELLS_AT_ONCE = 2**17


class Squares(Problem):
    _thinning = 1

    @Lazy
    def gram(self) -> Derivatives:
        """The derivatives at zero."""
        return self.design.derivatives(self.loss, np.zeros(self.design.size))

    @Lazy
    def null(self) -> tuple[Floats, float]:
        start = np.zeros(self.design.size)
        start[0] = mean = -float(self.gram.gradient[0]) / 2 * self.design.intercept
        return start, max(self.gram.value - mean * mean, 0.0)

    def derivatives(self, point: Floats, exact: bool = True) -> Derivatives:
        return self.gram.moved(point)

    def slope(self, point: Floats) -> tuple[float, Floats]:
        return self.derivatives(point)[:2]

    def log_likelihood(self, loss: float) -> float:
        """Under normal errors whose variance is in inverse proportion to the weight."""
        if loss <= 0:
            return math.inf
        log_variance = math.log(loss) + 2 * math.log(self.design.target_unit)
        return -self.rows / 2 * (math.log(math.tau) + log_variance + 1 - self._mean_log_weight)

    @Lazy
    def _mean_log_weight(self) -> float:
        if self.design.weighing.equal:
            return 0.0
        weight = self.design.weight[self.design.weight > 0]
        return float(np.log(weight / weight.mean()).mean())

    def blocks(self, count: int) -> list[tuple[Derivatives, Derivatives, float]]:
        """For each run of rows: the Gram matrix of the others, its own, and its share of weight.

        Their sum is the whole, so one pass serves a cross-validation and its refit.
        """
        design, origin = self.design, np.zeros(self.design.size)
        sizes = len(design.target) // count + (np.arange(count) < len(design.target) % count)
        runs = [
            (int(stop - size), int(stop)) for size, stop in zip(sizes, sizes.cumsum(), strict=True)
        ]
        grams = [design.derivatives(self.loss, origin, run) for run in runs]
        shares = (
            np.array([design.weight[slice(*run)].sum() for run in runs]) / design.weighing.total
        )
        vars(self)["gram"] = _mixture(grams, shares)
        return [
            (_mixture(grams, np.where(np.arange(count) == run, 0, shares)), grams[run], shares[run])
            for run in range(count)
        ]

    def solve(
        self, penalty: Penalty, held: Flags, effort: Effort, guess: Floats | None = None
    ) -> Solution:
        if guess is None:
            guess = self._last[0] if effort.warm and self._last else self.null[0]
        estimate, converged, curvature = quadratic_minimum(self.gram, penalty, held, guess)
        self._last = estimate, self.derivatives(estimate)
        loss = self._last[1].value
        if curvature:
            if not self._is_accurate(curvature, penalty, held, loss):
                estimate, curvature = self._by_qr(penalty, held)
                loss = self._exact_loss(estimate)
            held = curvature.held
        trace = np.array([self.null[1], loss + penalty.value(estimate)])
        return Solution(
            estimate, converged, trace, held, np.zeros(len(held), bool), max(loss, 0.0), curvature
        )

    def _is_accurate(self, curvature: Cholesky, penalty: Penalty, held: Flags, loss: float) -> bool:
        sizes = self.gram.hessian.diagonal() + 2 * penalty.l2
        suspects = ((curvature.held > held) & (sizes > 0)).nonzero()[0]
        if len(suspects) and (penalty.l2.any() or not self._are_aliased(suspects, curvature)):
            return False
        inflation = np.square(curvature.root_of_inverse).sum(axis=1) * sizes
        return inflation.max() < _MOST_INFLATION and loss * _MOST_INFLATION >= self.gram.value

    def _are_aliased(self, suspects: Ints, curvature: Cholesky) -> bool:
        """The Gram matrix cannot tell aliased from nearly so, but one pass over the rows can."""
        design, hessian = self.design, self.gram.hessian
        remainders = np.array([-curvature.solve(hessian[place]) for place in suspects])
        remainders[np.arange(len(suspects)), suspects] = 1
        left = design.squared_lengths(remainders.T / np.sqrt(hessian[suspects, suspects] / 2))
        return inner(left, frozen(design.weight)) < _ALIASED**2 * design.weighing.total

    @Lazy
    def _triangle(self) -> Floats:
        """The R of the weighted rows, with the target as a last column."""
        design = self.design
        roots = np.sqrt(design.weight / design.weighing.total)

        def reduced(span: tuple[int, int]) -> Floats:
            triangle = np.empty((0, design.size + 1))
            for start, stop in spans(span[1] - span[0], rows_at_once):
                rows = slice(span[0] + start, span[0] + stop)
                block = np.column_stack([design.terms(rows), design.scaled_target[rows]])
                triangle = _r_factor([triangle, block * roots[rows, None]])
            return triangle

        rows_at_once = max(_CELLS_AT_ONCE // design.size, 4 * design.size)
        pieces = spans(len(roots), max(rows_at_once, -(-len(roots) // 8)))
        return _r_factor(parallel_map(reduced, pieces))

    def _by_qr(self, penalty: Penalty, held: Flags) -> tuple[Floats, Cholesky]:
        ridge = np.diag(np.sqrt(np.append(penalty.l2, 0)))[np.append(penalty.l2 > 0, False)]
        rows = np.vstack([self._triangle, ridge])
        free = _independent(rows[:, :-1], held)
        basis, triangle = np.linalg.qr(rows[:, :-1][:, free])
        estimate, factor = np.zeros(len(held)), np.zeros((len(held), len(held)))
        estimate[free] = np.linalg.solve(triangle, basis.T @ rows[:, -1])
        factor[np.ix_(free, free)] = math.sqrt(2) * triangle.T
        curvature = Cholesky(factor, ~free)
        return estimate - curvature.solve(self._fine_gradient(estimate, penalty)), curvature

    def _fine_gradient(self, estimate: Floats, penalty: Penalty) -> Floats:
        """In extended precision, so that one more step wins back what large residuals cost QR."""
        design, total = self.design, np.zeros(len(estimate), np.longdouble)
        for span in spans(len(design.target), _CELLS_AT_ONCE // design.size):
            rows = slice(*span)
            terms = design.terms(rows).astype(np.longdouble)
            total += ((terms @ estimate - design.scaled_target[rows]) * design.weight[rows]) @ terms
        return np.asarray(2 * (total / design.weighing.total + penalty.l2 * estimate), np.float64)

    def _exact_loss(self, estimate: Floats) -> float:
        return float(np.sum((self._triangle @ np.append(estimate, -1)) ** 2))


def _r_factor(blocks: list[Floats]) -> Floats:
    return np.asarray(np.linalg.qr(np.vstack(blocks), "r"))


def _independent(columns: Floats, held: Flags) -> Flags:
    """The columns, of those not held, that earlier ones do not explain."""
    free, basis, rank = np.zeros(len(held), bool), np.empty((min(columns.shape), len(columns))), 0
    for place in np.flatnonzero(~held):
        left = columns[:, place]
        for _ in range(2):  # The second projection removes the rounding of the first.
            left = left - (basis[:rank] @ left) @ basis[:rank]
        length = np.linalg.norm(left)
        if length > _ALIASED * np.linalg.norm(columns[:, place]):
            free[place], basis[rank], rank = True, left / length, rank + 1
    return free


def _mixture(grams: list[Derivatives], shares: Floats) -> Derivatives:
    shares = shares / (shares.sum() or 1)
    return Derivatives(*(np.einsum("i,i...", shares, terms) for terms in zip(*grams, strict=True)))
