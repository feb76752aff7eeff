"""Standard errors of a linear model: classical, or a sandwich over rows, groups or windows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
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
_MOST_CANCELLATION = 1e9  # A sum whose terms are this much larger keeps about seven digits.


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

    # The inverse Hessian is influence x influence'. The root keeps the digits of a QR fit.
    root = _without_shifts_of_levels(root, design, penalty, solution.curvature.held)
    influence = design.uncenter(root)
    if covariance.form == "classical":
        variance = _classical(problem, penalty, solution, influence, root)
        variance *= 2 * solution.loss / freedom if squares else 1 / rows
    else:
        slopes = design.row_losses(problem.loss, solution.estimate)[1]
        slopes *= design.weight / design.weighing.total
        variance = _sandwich(design, slopes, covariance, influence, root)
        if groups is not None or (squares and covariance.form == "robust"):
            variance *= units / (units - 1) * (rows - 1) / max(freedom, 1)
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
    sandwich = _sandwich(design, slopes, covariance, np.eye(root.shape[1]), root).sum()
    return float(sandwich / (classical * root.shape[1])) if sandwich > 0 else 1.0


def _without_shifts_of_levels(
    root: Floats, design: Design, penalty: Penalty, held: Flags
) -> Floats:
    """Raising all of a column's levels and lowering the intercept changes no score.

    Only the penalty has curvature that way, so the estimate never moves along it. Left in the
    inverse, these directions would cancel later, at the cost of every digit if the penalty is weak.
    """
    blocks = [slice(0, 1), *(slice(*ends) for ends in pairwise(design.layout.first_level))]
    whole = [block for block in blocks if not held[block].any()]
    if len(whole) < 2 or not np.count_nonzero(penalty.l2):
        return root
    shifts = np.zeros((design.size, len(whole) - 1))
    shifts[whole[0]] = -1
    for place, block in enumerate(whole[1:]):
        shifts[block, place] = 1
    pulls = shifts.T * penalty.l2
    return root - shifts @ np.linalg.solve(pulls @ shifts, pulls @ root)


def _classical(
    problem: Problem, penalty: Penalty, solution: Solution, influence: Floats, root: Floats
) -> Floats:
    """The diagonal of W H W, where H is the loss's Hessian and W inverts H + the penalty's.

    As W - W x the penalty's x W, it needs no pass over the rows. But that loses the digits of a
    column so small, or so like another, that the penalty is nearly all of its curvature.
    """
    whole: Floats = np.square(influence).sum(axis=1)
    if not np.count_nonzero(penalty.l2):
        return whole
    assert solution.curvature
    inverse = influence @ root.T
    variance: Floats = whole - (inverse * (2 * penalty.l2) * inverse).sum(axis=1)
    terms = np.square(np.abs(inverse) @ np.linalg.norm(solution.curvature.factor, axis=1))
    if (terms <= _MOST_CANCELLATION * variance).all():
        return variance
    design = problem.design
    shares = design.row_curvatures(problem.loss, solution.estimate) * design.weight
    slopes = np.sqrt(shares / design.weighing.total)
    return _sandwich(design, slopes, Covariance("robust"), influence, root)


def _sandwich(
    design: Design, slopes: Floats, covariance: Covariance, influence: Floats, root: Floats
) -> Floats:
    """The diagonal of W x the sum of g g' x W', for W = influence x root'.

    Each g is the gradient of a row, a group or a window.
    """
    if covariance.groups is not None or covariance.lags:
        products = _squared(_gradients(design, slopes, covariance))
    else:
        weight = frozen(slopes**2)
        moments = replace(design, weight=weight).derivatives(SquaredLoss(), np.zeros(design.size))
        products = moments.hessian * (weight.sum() / 2)
    inverse = influence @ root.T
    variance: Floats = (inverse @ products * inverse).sum(axis=1)
    terms = np.square(np.abs(inverse) @ np.sqrt(products.diagonal()))
    if (terms <= _MOST_CANCELLATION * variance).all():
        return variance
    # Near twins cancel, and must do so before squaring doubles the digits that this costs.
    filling = _squared(some @ root for some in _gradients(design, slopes, covariance))
    return (influence @ filling * influence).sum(axis=1)


def _gradients(design: Design, slopes: Floats, covariance: Covariance) -> Iterator[Floats]:
    if covariance.groups is not None:
        return _by_group(design, slopes, covariance.groups)
    # Two rows k apart share lags + 1 - k windows, which is Bartlett's weight.
    width = covariance.lags + 1
    return _by_window(design, slopes / width**0.5, width)


def _squared(gradients: Iterator[Floats]) -> Floats:
    return np.asarray(sum(some.T @ some for some in gradients))


def _by_group(design: Design, slopes: Floats, groups: Ints) -> Iterator[Floats]:
    """Groups x parameters: their gradients, some groups at a time."""
    order, sizes, layout = np.argsort(groups, kind="stable"), np.bincount(groups), design.layout
    starts = np.append(0, sizes.cumsum())
    for first, last in spans(len(sizes), max(1, _ROWS_AT_ONCE * len(sizes) // len(order))):
        rows = order[starts[first] : starts[last]]
        features, own = design.subset(rows).features, slopes[rows, None]
        # Each row adds its slope to one level a column. Dummies would be nearly all zeros.
        cells = features[:, layout.categorical].astype(np.int64) + layout.first_level[:-1]
        cells += (groups[rows, None] - first) * design.size
        sums = np.zeros((last - first, design.size))
        np.add.at(sums.ravel(), cells.ravel(), own.repeat(cells.shape[1]))
        numeric = (features[:, layout.numeric] - layout.center) * layout.scale
        dense = np.add.reduceat(np.hstack([own, numeric * own]), starts[first:last] - starts[first])
        sums[:, : dense.shape[1]] = dense
        yield sums


def _by_window(design: Design, slopes: Floats, width: int) -> Iterator[Floats]:
    """Windows x parameters: the gradients of every run of `width` rows, and of the ends."""
    for first, last in spans(len(slopes) + width - 1, _ROWS_AT_ONCE):
        ends = np.arange(first, last) + 1
        starts, ends = np.maximum(ends - width, 0), np.minimum(ends, len(slopes))
        rows = slice(starts[0], ends[-1])
        running = np.vstack([np.zeros(design.size), design.terms(rows) * slopes[rows, None]])
        running = running.cumsum(axis=0)
        yield running[ends - rows.start] - running[starts - rows.start]
