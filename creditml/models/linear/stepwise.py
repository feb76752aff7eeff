"""Forward and backward selection of columns, by an information criterion."""

import math
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Flags, Ints
from creditml.models.linear.problem import Effort, Problem
from creditml.optimize.newton import Solution
from creditml.optimize.quadratic import Cholesky

# The quadratic approximation ranks every move at once, and only the most promising are fitted.
_SHORTLIST = 4


class Move(NamedTuple):
    column: int  # Added or removed. -1 for the starting model.
    criterion: float


class _Model(NamedTuple):
    columns: Flags
    solution: Solution
    criterion: float


def select_columns(
    problem: Problem, owners: Ints, held: Flags, forward: bool, criterion: str, inflation: float
) -> tuple[Flags, list[Move]]:
    """The columns to keep, and the moves that led there. A categorical column moves whole.

    `owners` is each parameter's column, and -1 for the intercept. `inflation` is the design effect.
    """
    price = inflation * (2.0 if criterion == "aic" else math.log(problem.rows))
    penalty = problem.design.penalty(0, 0)

    def held_for(columns: Flags) -> Flags:
        return held | ~np.append(columns, True)[owners]

    def judge(loss: float, unused: Flags) -> float:
        return price * np.count_nonzero(~unused) - 2 * problem.log_likelihood(loss)

    def fit(columns: Flags, near: _Model | None) -> _Model:
        solution = problem.solve(
            penalty, held_for(columns), Effort(), near and near.solution.estimate
        )
        return _Model(columns, solution, judge(solution.loss, solution.held))

    def flipped(columns: Flags, column: int) -> Flags:
        return columns ^ (np.arange(len(columns)) == column)

    best = fit(np.full(owners.max() + 1, not forward), None)
    moves = [Move(-1, best.criterion)]
    while len(candidates := np.flatnonzero(best.columns != forward)):
        point = best.solution.estimate
        at_zero, guesses = problem.derivatives(point).moved(-point), []
        for column in candidates.tolist():
            curvature = Cholesky.of(at_zero.hessian, held_for(flipped(best.columns, column)))
            loss = at_zero.moved(curvature.solve(-at_zero.gradient)).value
            guesses.append(judge(loss, curvature.held))
        shortlist = np.sort(candidates[np.argsort(guesses, kind="stable")[:_SHORTLIST]])
        fits = {int(column): fit(flipped(best.columns, column), best) for column in shortlist}
        column = min(fits, key=lambda column: fits[column].criterion)
        gain = best.criterion - fits[column].criterion
        if not (gain > 1e-7 or (not forward and gain > -1e-7)):  # Of equal models, the smaller.
            break
        best = fits[column]
        moves.append(Move(column, best.criterion))
    return best.columns, moves
