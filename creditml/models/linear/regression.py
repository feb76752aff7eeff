"""Ordinary least squares, ridge, the LASSO and the elastic net."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from creditml.kernels.arrays import Floats
from creditml.kernels.losses import SquaredLoss
from creditml.models.attribution import Scale
from creditml.models.base import Regressor, Rows
from creditml.models.inputs import one_for_each_row
from creditml.models.kind import Kind, Size
from creditml.models.linear.base import LinearModel
from creditml.models.linear.design import Design, linear_scores
from creditml.models.linear.problem import Effort, Problem
from creditml.models.linear.squares import Squares


@dataclass(kw_only=True, repr=False, eq=False)
class _LeastSquares(LinearModel, Regressor):
    clip: bool = False  # Keep forecasts to 0..1, as a linear probability model must.

    def forecast(self, X: Any) -> Floats:
        scores = self._scores(X)
        return np.clip(scores, 0, 1) if self.clip else scores

    def score_scale(self) -> Scale:
        if self.clip:
            return Scale("probability", self._scores, lambda line: np.clip(line, 0, 1))
        return super().score_scale()

    def residuals(self, X: Any, y: Any) -> Floats:
        """The target less the fitted line."""
        scores = self._scores(X)
        return self._more_rows(X, y).target - scores

    def leave_one_out(self, X: Any, y: Any, sample_weight: Any = None) -> Floats | None:
        """Each row's forecast from a fit on all the others, in closed form from one fit.

        None where there is no closed form: with an L1 penalty or stepwise selection, with L2 and
        unequal weights, or when a row alone sets a coefficient.
        """
        model = self.with_params(solver="auto")
        problem = model.problem(X, y, sample_weight)
        design, rows = problem.design, len(problem.design.target)
        if self.l1 or self.stepwise or (self.l2 and not design.weighing.equal):
            return None
        # The loss is a mean, so a penalty weighs a little less against the sum of fewer rows.
        penalty = design.penalty(0, self.l2 * (rows - 1) / rows)
        solution = problem.solve(penalty, model.held(design), Effort())
        assert solution.curvature
        leverage = design.squared_lengths(solution.curvature.root_of_inverse)
        leverage *= design.weight * (2 / design.weighing.total)
        if leverage.max() > 1 - 1e-8:
            return None
        errors = linear_scores(design.features, design.layout, solution.estimate)
        errors -= design.scaled_target
        errors /= 1 - leverage
        forecasts = (design.scaled_target + errors) * design.target_unit + design.target_center
        return np.clip(forecasts, 0, 1) if self.clip else forecasts

    def _rows_to_fit(self, X: Any, y: Any, sample_weight: Any) -> Rows:
        if sample_weight is not None:
            return self.training_rows(X, y, sample_weight)
        # On a few columns, writing a weight for each row would take as long as the fit.
        features = self._training_matrix(X)
        target = self._target(one_for_each_row(y, len(features)))
        return Rows(features, target, np.broadcast_to(1.0, len(target)))

    def _problem(self, design: Design) -> Problem:
        return Squares(design.with_unit_target(), SquaredLoss())

    def _fit_statistics(self, problem: Problem, loss: float, parameters: int) -> dict[str, Any]:
        design, rows, null = problem.design, problem.rows, problem.null[1]
        freedom = rows - parameters
        loss, unit, total = float(loss), design.target_unit, design.weighing.total
        unexplained = loss / null if null else 0.0
        statistics = {
            "R2": 1 - unexplained,
            "RSS": loss * total * unit * unit,
            "MSE": loss * unit * unit,
        }
        if freedom > 0:
            statistics["adjusted_R2"] = 1 - unexplained * (rows - self.fit_intercept) / freedom
            statistics["residual_deviation"] = math.sqrt(loss * total / freedom) * unit
        return statistics


class LinearRegression(_LeastSquares):
    """Minimises the weighted mean squared error. `LinearModel` explains the parameters."""

    title = "Ordinary least squares"


@dataclass(kw_only=True, repr=False, eq=False)
class Ridge(_LeastSquares):
    """Minimises `mean squared error + l2 * sum(b^2)`. `LinearModel` explains the parameters."""

    l2: float = 0.01
    title = "Ridge"


@dataclass(kw_only=True, repr=False, eq=False)
class Lasso(_LeastSquares):
    """Minimises `mean squared error + l1 * sum(|b|)`. `LinearModel` explains the parameters."""

    l1: float = 0.01
    title = "LASSO"


@dataclass(kw_only=True, repr=False, eq=False)
class ElasticNet(_LeastSquares):
    """Minimises `mean squared error + l1 * sum(|b|) + l2 * sum(b^2)`. See `LinearModel`."""

    l1: float = 0.01
    l2: float = 0.01
    title = "Elastic net"


def _l1_grid(size: Size, steps: tuple[float, ...]) -> list[float]:
    """In standard errors of a standardised column's gradient, which is what `l1` must outweigh."""
    return [float(f"{2 * step * size.spread / math.sqrt(size.rows):.2g}") for step in steps]


def _l2_grid(size: Size, steps: tuple[float, ...]) -> list[float]:
    """A penalty of k / rows counts as k rows that show no effect."""
    return [float(f"{step / size.rows:.2g}") for step in steps]


def _kind(estimator: type[_LeastSquares], **traits: Any) -> Kind:
    return Kind({"binary": estimator, "continuous": estimator}, opacity=2, **traits)


OLS = _kind(LinearRegression)
RIDGE = _kind(
    Ridge,
    transform="standard",
    search=lambda size: {"l2": _l2_grid(size, (1e5, 1e4, 3e3, 1e3, 300, 100, 10, 1))},
)
LASSO = _kind(
    Lasso,
    transform="standard",
    search=lambda size: {"l1": _l1_grid(size, (4, 2.8, 2, 1.4, 1, 0.5, 0.25, 0.1, 0.01))},
)
ELASTIC_NET = _kind(
    ElasticNet,
    transform="standard",
    search=lambda size: {"l2": _l2_grid(size, (1e3, 30)), "l1": _l1_grid(size, (3, 1.5, 0.5, 0.1))},
)
