"""Nonlinear least squares."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats
from creditml.kernels.damping import fill_gram
from creditml.models.base import Regressor
from creditml.models.inputs import Bounds, Choices
from creditml.models.parametric.covariance import Information, covariance_of, on_limits
from creditml.models.parametric.function import FunctionModel, Setup, require_function
from creditml.models.summary import information_criteria
from creditml.optimize.marquardt import SumOfSquares


@dataclass(kw_only=True, repr=False, eq=False)
class NonlinearLeastSquares(FunctionModel, Regressor):
    """Minimises the weighted sum of `(y - function(parameters, X))^2`.

    `function` takes the parameters as an array and X as rows x columns, and gives one number a row.
    See `FunctionModel` for the other parameters and the fitted attributes.
    """

    function: Callable[[Floats, Floats], Any] | None = None
    solver: str = "levenberg_marquardt"

    title = "Nonlinear least squares"
    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        **FunctionModel.bounds,
        "solver": Choices(("levenberg_marquardt", "hill_climb", "genetic")),
        "covariance": Choices(("auto", "classical", "robust")),
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        features = self._training_matrix(X)
        require_function("function", self.function, "parameters, X")
        target, given = self._outcomes(y, sample_weight, len(features))
        _require_finite(features)
        setup = self._set_up([features, target], None if sample_weight is None else given)
        target, weight, start = setup.data[1], setup.weight, setup.start
        rows, height = len(target), np.abs(target).max()
        if rows <= len(start):
            raise CreditmlError(
                f"X has {rows} sample(s), but {len(start)} parameters need more rows than that."
            )
        if height and not 1e-100 < height < 1e100:
            raise CreditmlError(
                f"y reaches {height:.3g}, whose square is out of range. Rescale it."
            )
        surface = self._surface(setup)
        found, form = self._optimum(surface, setup), self._covariance_form(weight)
        squares = surface.value(found.estimate)
        slopes, residuals = surface.columns[:-1], surface.columns[-1]
        hessian = _gram(slopes)
        held = on_limits(surface, found.estimate, hessian * (rows / squares if squares else 0))
        covariance = covariance_of(Information(hessian, None), "classical", held)
        estimated = int(np.isfinite(covariance.diagonal()).sum())
        freedom = rows - estimated
        if form == "robust" and squares:
            products = _gram(slopes * residuals) * rows / freedom
            covariance = covariance_of(Information(hessian, products), form, held)
        else:
            covariance *= squares / freedom
        statistics = {"rows": rows, "degrees_of_freedom": freedom, "covariance": form}
        statistics |= _fit_statistics(target, weight, squares, estimated)
        found = replace(found, trace=found.trace / rows)
        self._keep(found, setup.terms, held, covariance, statistics)
        return self

    def forecast(self, X: Any) -> Floats:
        features = np.asfortranarray(self._scoring_matrix(X))
        _require_finite(features)
        with np.errstate(all="ignore"):
            curve = np.array(self._curve(features, self.params_.copy()), np.float64)
        if not np.isfinite(curve).all():
            row = np.isfinite(curve).argmin()
            raise CreditmlError(f"The function gives {curve[row]} for row {row} of X.")
        return curve

    def _surface(self, setup: Setup) -> SumOfSquares:
        curve = partial(self._curve, np.asfortranarray(setup.data[0]))  # Functions read by column.
        root = None if setup.weight is None else np.sqrt(setup.weight)
        fitted = curve if root is None else lambda point: curve(point) * root
        surface = SumOfSquares(fitted, setup.start, setup.low, setup.high)
        surface.target = setup.data[1] if root is None else setup.data[1] * root
        return surface

    def _curve(self, features: Floats, point: Floats) -> Floats:
        assert self.function
        curve = np.asarray(self.function(point, features))
        if curve.shape not in ((len(features),), (len(features), 1)):
            raise CreditmlError(
                f"function gave the shape {curve.shape}, but it must give one number for each of "
                f"the {len(features)} rows of X."
            )
        return curve.ravel()


def _require_finite(features: Floats) -> None:
    if not np.isfinite(features).all():
        column = np.isfinite(features).all(axis=0).argmin()
        raise CreditmlError(f"Column {column} of X holds NaN or infinity. Fill or drop such rows.")


def _gram(columns: Floats) -> Floats:
    gram = np.empty((len(columns), len(columns)))
    fill_gram(columns, gram)
    return gram


def _fit_statistics(
    target: Floats, weight: Floats | None, squares: float, parameters: int
) -> dict[str, Any]:
    rows = len(target)
    spread = np.average((target - np.average(target, weights=weight)) ** 2, weights=weight)
    likelihood = -rows / 2 * (math.log(math.tau * squares / rows) + 1) if squares else math.inf
    if weight is not None:
        likelihood += np.log(weight).sum() / 2
    return {
        "R2": float(1 - squares / rows / spread) if spread else math.nan,
        "RSS": squares,
        "MSE": squares / rows,
        "residual_deviation": math.sqrt(squares / (rows - parameters)),
    } | information_criteria(likelihood, parameters, rows)
