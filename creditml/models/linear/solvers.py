"""The ways to minimise a linear model's problem, by the name that `solver` takes."""

import numpy as np

from creditml.kernels.arrays import Flags
from creditml.models.linear.descent import Settings, descend_by_rows, descend_in_batch
from creditml.models.linear.problem import Effort, Problem
from creditml.optimize.newton import Solution
from creditml.optimize.penalty import Penalty
from creditml.optimize.quadratic import Cholesky

_ITERATIVE = {"gd": descend_in_batch, "sgd": descend_by_rows, "minibatch": descend_by_rows}
NAMES = ("auto", *_ITERATIVE)


def solve(
    name: str, problem: Problem, penalty: Penalty, held: Flags, settings: Settings, warm: bool
) -> Solution:
    if name == "auto":
        usual = Effort()
        effort = Effort(
            settings.tol or usual.tolerance, settings.max_epochs or usual.most_steps, warm
        )
        return problem.solve(penalty, held, effort)
    start = problem.null[0]
    if not penalty.sparse:  # Aliased terms are held, as Newton's method holds them.
        held = Cholesky.of(penalty.smoothed(problem.derivatives(start), start).hessian, held).held
    found = _ITERATIVE[name](problem, penalty, held, settings)
    there, curvature, runaway = problem.derivatives(found.estimate), None, np.zeros_like(held)
    if not penalty.sparse:
        curvature = Cholesky.of(penalty.smoothed(there, found.estimate).hessian, held)
        runaway = curvature.held & ~held
    return Solution(
        found.estimate, found.converged, found.trace, held, runaway, there.value, curvature
    )
