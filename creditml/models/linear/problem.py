"""A loss over a design, ready to be minimised under any penalty."""

import math
from dataclasses import replace
from functools import partial
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.kernels.losses import Loss, ProbitLoss
from creditml.kernels.maths import dot
from creditml.models.linear.design import Design
from creditml.optimize.derivatives import Derivatives, by_secant
from creditml.optimize.lazy import Lazy
from creditml.optimize.newton import Solution, approach, minimise
from creditml.optimize.penalty import Penalty
from creditml.optimize.quadratic import Cholesky

_PILOT_SHARE = 32  # A fit on as few as one row in this many starts the fit on all.
_ROWS_FOR_A_HESSIAN = 600  # For each parameter. It then errs by under a tenth, and so does a step.
# Past this expected decrement, a step on a quarter of the rows usually saves one on all of them.
_NEAR_START = 1e-3
_WIDE = 64  # The numeric columns from which a Hessian costs several gradients.
# Scores that move this far change the curvature by about this share, and an error by half of it.
_NEGLIGIBLE_MOVE = 2e-4


class Effort(NamedTuple):
    tolerance: float | None = None
    most_steps: int | None = None
    warm: bool = False  # Start from the problem's last solution, as along a path.
    for_errors: bool = False  # The solution's curvature must be that at its estimate.


class Problem:
    """The likelihood of a 0/1 target, for Newton's method: a pass over the rows a step."""

    def __init__(self, design: Design, loss: Loss) -> None:
        self.design, self.loss = design, loss
        self._last: tuple[Floats, Derivatives] | None = None
        self._last_is_exact = True
        self._reach = np.ones(design.size)  # Of each term, at the last exact Hessian.

    @Lazy
    def _thinning(self) -> int:
        """One block of rows in this many gives a good enough Hessian."""
        return min(len(self.design.target) // (_ROWS_FOR_A_HESSIAN * self.design.size), 8)

    @Lazy
    def _has_sketch(self) -> bool:
        """Whether a rough Hessian saves more than the further steps that it takes."""
        design = self.design
        wide = len(design.layout.numeric) >= _WIDE and len(design.target) >= 20 * design.size
        return self._thinning > 1 or wide

    @property
    def rows(self) -> int:
        return self.design.weighing.rows

    @Lazy
    def null(self) -> tuple[Floats, float]:
        """The parameters and the loss of the model with no column."""
        design, start = self.design, np.zeros(self.design.size)
        events = dot(design.weight, design.target, len(design.target))
        others = design.weighing.total - events
        if not design.intercept:
            return start, math.log(2)
        rate, rest = events / (events + others), others / (events + others)
        if min(rate, rest) <= 0:
            raise CreditmlError("A fold holds one class, and a classifier needs two.")
        start[0] = math.log(events / others)
        if isinstance(self.loss, ProbitLoss):
            start[0] = math.copysign(NormalDist().inv_cdf(min(rate, rest)), start[0])
        return start, -rate * math.log(rate) - rest * math.log(rest)

    def derivatives(self, point: Floats, exact: bool = True) -> Derivatives:
        """Unless `exact`, the Hessian may come from a sample of the rows, or from the last one."""
        exact = exact or not self._has_sketch or (self._thinning < 2 and not self._last)
        if not (self._last and self._last_is_exact >= exact and (point == self._last[0]).all()):
            found = self._in_full(point) if exact else self._sketch(point)
            self._last, self._last_is_exact = (point, found), exact
        return self._last[1]

    def _in_full(self, point: Floats) -> Derivatives:
        numeric = self._reach[1 : 1 + len(self.design.layout.numeric)]
        return self.design.derivatives(self.loss, point, reach=numeric)

    def _moves(self, step: Floats) -> Floats:
        """How far each part of a step moves the scores of the rows that curve the loss along it.

        A step that is tiny for most rows can be long for one with an extreme value.
        """
        # In a probit's tail, a move counts about as many times as the score is large.
        return np.abs(step) * self._reach * (8 if isinstance(self.loss, ProbitLoss) else 1)

    def _sketch(self, point: Floats) -> Derivatives:
        if self._thinning > 1:
            return self.design.derivatives(self.loss, point, hessian_every=self._thinning)
        assert self._last
        (value, gradient), (before, known) = self.slope(point), self._last
        hessian = by_secant(known.hessian, point - before, gradient - known.gradient)
        return Derivatives(value, gradient, hessian)

    def slope(self, point: Floats) -> tuple[float, Floats]:
        """The loss and its gradient."""
        return self.design.derivatives(self.loss, point, hessian_every=0)[:2]

    def log_likelihood(self, loss: float) -> float:
        """From the mean loss, with the weights scaled to a mean of 1."""
        return -self.rows * loss

    def part(self, rows: Ints) -> Self:
        return type(self)(self.design.subset(rows), self.loss)

    def solve(
        self, penalty: Penalty, held: Flags, effort: Effort, guess: Floats | None = None
    ) -> Solution:
        """The `held` parameters stay at zero."""
        solution = self._minimum(penalty, held, effort, guess)
        if not (effort.for_errors and solution.curvature) or solution.runaway.any():
            return solution
        assert self._last  # Newton's method takes its last step without looking where it lands.
        if self._moves(solution.estimate - self._last[0]).max() < _NEGLIGIBLE_MOVE:
            return solution
        hessian = penalty.stiffened(self.design.derivatives(self.loss, solution.estimate).hessian)
        return replace(solution, curvature=Cholesky.of(hessian, solution.held))

    def _minimum(
        self, penalty: Penalty, held: Flags, effort: Effort, guess: Floats | None
    ) -> Solution:
        # The last Hessian is off by about this much, and the estimate by its square.
        tolerance = effort.tolerance or (2e-5 if self._thinning > 1 else 1e-6)
        newton = partial(
            minimise, self.derivatives, penalty, held=held, tolerance=tolerance,
            most_steps=effort.most_steps or 100, lengths=self._moves,
        )  # fmt: skip
        if guess is None:
            guess = self._last[0] if effort.warm and self._last else self._pilot(penalty, held)
        if guess is not None:
            guess, previous = np.where(held, 0.0, guess), np.inf
            if self._has_sketch:
                guess, previous = self._approach(penalty, held, guess, tolerance)
            # Outliers that a guess missed can get scores so large that they have no curvature.
            # The fit then stalls, or takes their columns for aliased, and must start afresh.
            solution = newton(guess, previous=previous)
            settled = solution.converged and solution.trace[-1] <= self.null[1] * (1 + 1e-12)
            if settled and np.array_equal(solution.held, held):
                return solution
        solution = newton(self.null[0])
        if (
            solution.runaway.any()
            and self.design.row_losses(self.loss, solution.estimate)[0].min() > 1e-6
        ):
            # No row is fitted with certainty, so the long steps come from near twins.
            return replace(solution, runaway=np.zeros_like(held))
        return solution

    def follow(self, penalty: Penalty, held: Flags, tolerance: float) -> Floats:
        """The next estimate on a path of penalties, without the pass that would confirm it."""
        if self._last and self._thinning > 1:
            estimate, decrement = self._approach(penalty, held, self._last[0], tolerance)
            if decrement < np.inf:
                return estimate
        solution = self.solve(penalty, held, Effort(tolerance, warm=True))
        if not solution.converged:
            raise CreditmlError(
                "A fit on the path did not converge. Leave out its smallest values."
            )
        return solution.estimate

    def _approach(
        self, penalty: Penalty, held: Flags, start: Floats, tolerance: float
    ) -> tuple[Floats, float]:
        return approach(partial(self.derivatives, exact=False), penalty, start, held, tolerance)

    def _pilot(self, penalty: Penalty, held: Flags) -> Floats | None:
        """A start from a sample of the rows, where there are enough."""
        design, glance = self.design, self.design.target[:: _PILOT_SHARE - 1]
        rows, rate = len(design.target), np.count_nonzero(glance) / len(glance)
        rarer = min(rate, 1 - rate) * rows
        every = int(min(_PILOT_SHARE, rows / 2048, rarer / (10 * design.size)))
        if every < 4:
            return self.null[0] if self._has_sketch and self._thinning < 2 else None
        start = minimise(
            partial(design.derivatives, self.loss, every=every), penalty, self.null[0], held,
            tolerance=5e-2, most_steps=20, anchor=0.1 * every / rows,
        ).estimate  # fmt: skip
        if every < 16 or design.size * every / rows < _NEAR_START:
            return start
        quarter = partial(design.derivatives, self.loss, every=4, hessian_every=3)
        return approach(quarter, penalty, start, held, tolerance=1.0)[0]
