"""A loss over a design, ready to be minimised under any penalty."""

import math
from functools import cached_property, partial
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.quantiles import sample_rows
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.kernels.losses import Loss, ProbitLoss
from creditml.models.linear.design import Design
from creditml.optimize.derivatives import Derivatives
from creditml.optimize.newton import Solution, minimise
from creditml.optimize.penalty import Penalty

_PILOT_SHARE = 32  # A fit on one row in this many starts the fit on all.


class Effort(NamedTuple):
    tolerance: float = 1e-6
    most_steps: int = 100
    warm: bool = False  # Start from the problem's last solution, as along a path.


class Problem:
    """The likelihood of a 0/1 target, for Newton's method: a pass over the rows a step."""

    def __init__(self, design: Design, loss: Loss) -> None:
        self.design, self.loss = design, loss
        self._last: tuple[Floats, Derivatives] | None = None

    @cached_property
    def rows(self) -> int:
        """The sample size, which weights never change."""
        return int(np.count_nonzero(self.design.weight))

    @cached_property
    def null(self) -> tuple[Floats, float]:
        """The parameters and the loss of the model with no column."""
        design, start = self.design, np.zeros(self.design.size)
        events = float(np.sum(design.weight * design.target))
        others = float(design.weight.sum() - events)
        if not design.intercept:
            return start, math.log(2)
        rate, rest = events / (events + others), others / (events + others)
        if min(rate, rest) <= 0:
            raise CreditmlError("A fold holds one class, and a classifier needs two.")
        start[0] = math.log(events / others)
        if isinstance(self.loss, ProbitLoss):
            start[0] = math.copysign(NormalDist().inv_cdf(min(rate, rest)), start[0])
        return start, -rate * math.log(rate) - rest * math.log(rest)

    def derivatives(self, point: Floats) -> Derivatives:
        if self._last is None or not np.array_equal(point, self._last[0]):
            self._last = point, self.design.derivatives(self.loss, point)
        return self._last[1]

    def slope(self, point: Floats) -> tuple[float, Floats]:
        """The loss and its gradient."""
        return self.design.derivatives(self.loss, point, hessian=False)[:2]

    def log_likelihood(self, loss: float) -> float:
        """From the mean loss, with the weights scaled to a mean of 1."""
        return -self.rows * loss

    def part(self, rows: Ints) -> Self:
        return type(self)(self.design.subset(rows), self.loss)

    def solve(
        self, penalty: Penalty, held: Flags, effort: Effort, guess: Floats | None = None
    ) -> Solution:
        """The `held` parameters stay at zero."""
        newton = partial(
            minimise, self.derivatives, penalty, held=held, tolerance=effort.tolerance,
            most_steps=effort.most_steps,
        )  # fmt: skip
        if guess is None:
            guess = self._last[0] if effort.warm and self._last else self._pilot(penalty, held)
        if guess is not None:
            # Outliers that a guess missed can get scores so large that they have no curvature.
            # The fit then stalls, or takes their columns for aliased, and must start afresh.
            solution = newton(np.where(held, 0.0, guess))
            settled = solution.converged and solution.trace[-1] <= self.null[1] * (1 + 1e-12)
            if settled and np.array_equal(solution.held, held):
                return solution
        return newton(self.null[0])

    def _pilot(self, penalty: Penalty, held: Flags) -> Floats | None:
        """The estimate from a sample of the rows, where there are enough."""
        design, rows = self.design, len(self.design.target) // _PILOT_SHARE
        if rows < 10 * design.size:
            return None
        pilot = design.subset(sample_rows(len(design.target), rows))
        if not 20 <= np.count_nonzero(pilot.target * pilot.weight) <= rows - 20:
            return None
        try:
            return minimise(
                partial(pilot.derivatives, self.loss), penalty, self.null[0], held,
                tolerance=1e-2, most_steps=20, anchor=0.1 / rows,
            ).estimate  # fmt: skip
        except CreditmlError:  # The full fit names a bad value by its true row.
            return None
