"""The ways to minimise a linear model's problem, by the name that `solver` takes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from creditml.kernels.arrays import Flags, Floats
from creditml.models.linear.descent import Settings, descend_by_rows, descend_in_batch
from creditml.models.linear.problem import Effort, Problem
from creditml.optimize.climbing import hill_climb
from creditml.optimize.evolution import genetic
from creditml.optimize.newton import Solution
from creditml.optimize.optimum import Optimum
from creditml.optimize.penalty import Penalty
from creditml.optimize.quadratic import Cholesky

_REACH = 3.0  # Of the first generation, on standardised columns.


def _climb(problem: Problem, penalty: Penalty, held: Flags, settings: Settings) -> Optimum:
    objective, whole = _without_derivatives(problem, penalty, held)
    found = hill_climb(
        objective, problem.null[0][~held], tol=settings.tol or 1e-13,
        max_sweeps=settings.max_epochs or 1000,
    )  # fmt: skip
    return replace(found, estimate=whole(found.estimate))


def _evolve(problem: Problem, penalty: Penalty, held: Flags, settings: Settings) -> Optimum:
    """Genes need bounds, so the search starts again with wider ones while it ends near them."""
    objective, whole = _without_derivatives(problem, penalty, held)
    center = best = problem.null[0][~held]
    traces = []
    for reach in _REACH * 4.0 ** np.arange(4):
        found = genetic(
            objective, list(zip(center - reach, center + reach, strict=True)), best,
            tol=settings.tol or 1e-10, max_generations=settings.max_epochs or 2000,
            seed=settings.seed or 0,
        )  # fmt: skip
        best, inside = found.estimate, np.abs(found.estimate - center).max() < 0.9 * reach
        traces.append(found.trace)
        if inside:
            break
    return Optimum(whole(best), bool(found.converged and inside), np.concatenate(traces))


def _without_derivatives(
    problem: Problem, penalty: Penalty, held: Flags
) -> tuple[Callable[[Floats], float], Callable[[Floats], Floats]]:
    """The objective over the free parameters, and the way back to all of them."""

    def whole(free: Floats) -> Floats:
        point = np.zeros(len(held))
        point[~held] = free
        return point

    return lambda free: problem.slope(point := whole(free))[0] + penalty.value(point), whole


_ITERATIVE = {
    "gd": descend_in_batch,
    "sgd": descend_by_rows,
    "minibatch": descend_by_rows,
    "hill_climb": _climb,
    "genetic": _evolve,
}
NAMES = ("auto", *_ITERATIVE)


def solve(
    name: str, problem: Problem, penalty: Penalty, held: Flags, settings: Settings, effort: Effort
) -> Solution:
    if name == "auto":
        return problem.solve(penalty, held, effort)
    start = problem.null[0]
    if not penalty.sparse:  # Aliased terms are held, as Newton's method holds them.
        held = Cholesky.of(penalty.stiffened(problem.derivatives(start).hessian), held).held
    found = _ITERATIVE[name](problem, penalty, held, settings)
    there, curvature, runaway = problem.derivatives(found.estimate), None, np.zeros_like(held)
    if not penalty.sparse:
        curvature = Cholesky.of(penalty.stiffened(there.hessian), held)
    converged = found.converged
    if converged:  # These solvers stop when they stall, so Newton's method says where that was.
        exact = problem.solve(penalty, held, Effort(), found.estimate)
        gap = problem.log_likelihood(
            exact.loss + penalty.value(exact.estimate)
        ) - problem.log_likelihood(there.value + penalty.value(found.estimate))
        # A gap of half the parameter count is what sampling noise alone would give.
        near = gap <= len(held) / 2 or there.value - exact.loss < 1e-10 * problem.null[1]
        converged, runaway = bool(near), exact.runaway
    return Solution(found.estimate, converged, found.trace, held, runaway, there.value, curvature)
