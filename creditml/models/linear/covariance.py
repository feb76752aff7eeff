"""Standard errors of a linear model: classical, or a sandwich over rows, groups or windows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Flags, Floats, Ints, frozen
from creditml.kernels.losses import SquaredLoss
from creditml.kernels.threads import spans
from creditml.models.linear.design import Design
from creditml.models.linear.problem import Problem
from creditml.optimize.newton import Solution
from creditml.optimize.penalty import Penalty
from creditml.optimize.quadratic import Cholesky

_ROWS_AT_ONCE = 2048


class Covariance(NamedTuple):
    form: str  # classical, robust, grouped or newey_west.
    groups: Ints | None = None  # Numbered from 0.
    lags: int = 0


def standard_errors(
    problem: Problem, penalty: Penalty, solution: Solution, covariance: Covariance
) -> tuple[Floats, int | None]:
    """The errors, in the design's order and the user's units, with NaN where there is none.

    For least squares or groups, also the degrees of freedom of their t tests.
    """
    design, rows, groups = problem.design, problem.rows, covariance.groups
    assert solution.curvature
    root, squares = solution.curvature.root_of_inverse, isinstance(problem.loss, SquaredLoss)
    freedom = rows - root.shape[1]
    units = rows if groups is None else np.count_nonzero(np.bincount(groups, design.weight))
    if units < 2 or (squares and freedom < 1):
        return np.full(design.size, np.nan), None

    # The covariance is factor x spread x influence'. The root keeps the digits of a QR fit.
    influence = design.uncenter(root)
    if covariance.form == "classical":
        spread = influence
        if np.count_nonzero(penalty.l2):
            spread = influence - influence @ (root.T @ (2 * penalty.l2[:, None] * root))
        factor = 2 * solution.loss / freedom if squares else 1 / rows
    else:
        slopes = design.row_losses(problem.loss, solution.estimate)[1]
        slopes *= design.weight / design.weighing.total
        spread = influence @ (root.T @ _gradient_products(design, slopes, covariance) @ root)
        factor = 1.0
        if groups is not None or (squares and covariance.form == "robust"):
            factor = units / (units - 1) * (rows - 1) / max(freedom, 1)
    variance = factor * (spread * influence).sum(axis=1)
    errors = np.sqrt(np.maximum(variance, 0)) * design.units * design.target_unit
    errors[solution.curvature.held | solution.runaway] = np.nan
    return errors, int(units - 1) if groups is not None else int(freedom) if squares else None


def design_effect(problem: Problem, held: Flags, covariance: Covariance) -> float:
    """How many times too much the likelihood gains on a column of noise (Rao and Scott).

    It is the mean ratio of the sandwich variance to the classical one, with no column in the model.
    """
    design, (start, loss) = problem.design, problem.null
    root = Cholesky.of(problem.derivatives(start).hessian, held).root_of_inverse
    root = root[:, int(design.intercept) :]
    slopes = design.row_losses(problem.loss, start)[1] * design.weight / design.weighing.total
    classical = (2 * loss if isinstance(problem.loss, SquaredLoss) else 1) / problem.rows
    sandwich = np.trace(root.T @ _gradient_products(design, slopes, covariance) @ root)
    return float(sandwich / (classical * root.shape[1])) if sandwich > 0 else 1.0


def _gradient_products(design: Design, slopes: Floats, covariance: Covariance) -> Floats:
    """The sum of g g', where g is the gradient of a row, a group or a window of rows."""
    if covariance.groups is not None:
        order = np.argsort(covariance.groups, kind="stable")
        ends = np.bincount(covariance.groups).cumsum()
        return _over_runs(design, slopes, order, np.append(0, ends[:-1]), ends)
    if covariance.lags:
        # Two rows k apart share lags + 1 - k windows, which is Bartlett's weight.
        rows, width = len(slopes), covariance.lags + 1
        ends = np.arange(1, rows + width)
        starts = np.maximum(ends - width, 0)
        return _over_runs(design, slopes, np.arange(rows), starts, np.minimum(ends, rows)) / width
    weight = frozen(slopes**2)
    moments = replace(design, weight=weight).derivatives(SquaredLoss(), np.zeros(design.size))
    return moments.hessian * (weight.sum() / 2)


def _over_runs(design: Design, slopes: Floats, order: Ints, starts: Ints, ends: Ints) -> Floats:
    products = np.zeros((design.size, design.size))
    for first, last in spans(len(starts), max(1, _ROWS_AT_ONCE * len(starts) // len(order))):
        rows, running = order[starts[first] : ends[last - 1]], np.zeros((1, design.size))
        running = np.vstack([running, design.terms(rows) * slopes[rows, None]]).cumsum(axis=0)
        sums = (
            running[ends[first:last] - starts[first]] - running[starts[first:last] - starts[first]]
        )
        products += sums.T @ sums
    return products
