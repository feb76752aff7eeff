"""A linear model along a whole range of one penalty, with cross-validation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation import splitters
from creditml.evaluation.splitters import Split
from creditml.kernels.arrays import Flags, Floats
from creditml.kernels.threads import parallel_map
from creditml.models.inputs import Bounds
from creditml.models.linear.base import LinearModel
from creditml.models.linear.design import column_order
from creditml.models.linear.problem import Problem
from creditml.models.linear.squares import Squares
from creditml.optimize.penalty import Penalty
from creditml.optimize.quadratic import quadratic_minimum

_TOLERANCE, _FOLD_TOLERANCE = 1e-6, 1e-3  # A fold's loss needs less than a coefficient does.


class PenaltyPath(NamedTuple):
    values: Floats  # Of the penalty, falling.
    intercepts: Floats
    coefficients: Floats  # values x terms, fitted on all rows.
    losses: Floats | None  # Cross-validated.
    best: LinearModel | None  # At the value with the lowest loss, fitted on all rows.


def penalty_path(
    estimator: LinearModel,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    penalty: str = "l1",
    values: int | Sequence[float] = 50,
    folds: int | Sequence[Split] | None = 5,
) -> PenaltyPath:
    """Fit at each value of `penalty` ("l1" or "l2"), each fit starting from the one before.

    A number of `values` spans the useful range. A number of `folds` gives runs of rows for least
    squares, as suits rows in order of time, and shuffled, stratified folds for two classes.
    """
    if penalty not in ("l1", "l2") or penalty not in estimator.parameter_defaults():
        raise CreditmlError(f"{type(estimator).__name__} has no penalty {penalty!r}.")
    model = estimator.with_params(solver="auto", **{penalty: 1.0})
    problem = model.problem(X, y, sample_weight)
    design, blocks = problem.design, []
    splits = [] if isinstance(folds, int | None) else folds
    if isinstance(folds, int):
        Bounds(2, problem.rows, whole=True).check("folds", folds)
        if isinstance(problem, Squares):
            blocks = problem.blocks(folds)
        else:
            splits = splitters.k_fold(len(design.target), design.target, None, folds, 0)
    strengths = _strengths(problem, penalty, values)
    penalties = [
        design.penalty(**{"l1": model.l1, "l2": model.l2, penalty: at}) for at in strengths
    ]
    held = model.held(design)

    estimates = _along(problem, penalties, held, model.tol or _TOLERANCE)
    given = np.array([design.as_given(point) for point in estimates])[
        :, column_order(model.levels_)
    ]
    if folds is None:
        return PenaltyPath(strengths, given[:, 0], given[:, 1:], None, None)

    def judge(split: Split) -> tuple[list[float], float]:
        tested = problem.part(split.test)
        points = _along(problem.part(split.train), penalties, held, _FOLD_TOLERANCE)
        return [tested.slope(point)[0] for point in points], tested.design.weighing.total

    judged = []
    for others, own, share in blocks:
        point, losses = np.zeros(design.size), []
        for each in penalties:
            point = quadratic_minimum(others, each, held, point)[0]
            losses.append(own.moved(point).value)
        judged.append((losses, share))
    by_fold, shares = zip(*(judged or parallel_map(judge, splits)), strict=True)
    pooled = np.average(by_fold, axis=0, weights=shares) * design.target_unit**2
    model.set_params(**{penalty: float(strengths[pooled.argmin()])}).fit_problem(problem)
    return PenaltyPath(strengths, given[:, 0], given[:, 1:], pooled, model)


def _along(
    problem: Problem, penalties: list[Penalty], held: Flags, tolerance: float
) -> list[Floats]:
    return [problem.follow(each, held, tolerance) for each in penalties]


def _strengths(problem: Problem, penalty: str, values: int | Sequence[float]) -> Floats:
    if not isinstance(values, int):
        for value in values:
            Bounds(0, above=True).check("A value of the penalty", value)
        return np.sort(np.array(values, np.float64))[::-1]
    Bounds(1, whole=True).check("values", values)
    unit = problem.design.penalty(1, 1)
    _, gradient, hessian = problem.derivatives(problem.null[0])
    if penalty == "l1":  # From the least that makes every coefficient zero.
        return (np.max(np.abs(gradient[1:]) / unit.l1[1:]) or 1) * np.geomspace(1, 1e-3, values)
    return (np.mean(np.diag(hessian)[1:] / unit.l2[1:]) or 1) * np.geomspace(1e2, 1e-5, values)
