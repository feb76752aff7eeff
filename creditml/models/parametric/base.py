"""What the models with free-form parameters share: solvers, standard errors and the summary."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from creditml.errors import CreditmlError, FitWarning, listing
from creditml.kernels.arrays import Flags, Floats
from creditml.models.base import Estimator, Label
from creditml.models.inputs import Bounds, Choices
from creditml.models.summary import Summary, coefficient_tests
from creditml.optimize import Optimum, genetic, hill_climb
from creditml.optimize.checks import not_finite_at_start
from creditml.optimize.damped import Surface, damped_newton


@dataclass(kw_only=True, repr=False, eq=False)
class ParametricModel(Estimator):
    """`solver` may also be "hill_climb", or "genetic", which needs finite limits.

    `covariance` is "classical" (from the Hessian), "robust" (the sandwich) or "auto": classical
    unless weights are unequal. Weights are inverse sampling probabilities.

    Fitted attributes:
        params_, terms_: The estimates and their names.
        standard_errors_, covariance_: NaN for a parameter on a limit or not identified.
        statistics_: The figures that `summary` prints.
        converged_, trace_: Whether the solver met its tolerance, and its objective at each step.
    """

    solver: str
    covariance: str = "auto"
    tol: float = 1e-8
    max_iter: int = 2000
    random_state: int = 0

    title: ClassVar[str]
    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        "tol": Bounds(0),
        "max_iter": Bounds(1, whole=True),
        "random_state": Bounds(0, whole=True),
    }
    stored: ClassVar[tuple[str, ...]] = (
        "params_", "terms_", "standard_errors_", "on_limit_", "converged_", "trace_", "statistics_",
    )  # fmt: skip

    def summary(self) -> Summary:
        """The statistics of the fit, and each parameter with its test and 95% limits."""
        self._require_fit()
        return Summary(self.title, self.statistics_, self._coefficients(), self.concerns([]))

    def explain(self, labels: list[Label]) -> dict[str, dict[str, Any]]:
        trace = {"step": np.arange(len(self.trace_)), "series": "objective", "value": self.trace_}
        return {"coefficients": self._coefficients(), "traces": trace}

    def concerns(self, labels: list[Label]) -> list[str]:
        found = []
        if not self.converged_:
            found.append(
                f"The fit stopped short of an optimum after {len(self.trace_) - 1:,} steps. Raise "
                "max_iter, or try another start or solver."
            )
        lost = np.isnan(self.standard_errors_) & ~self.on_limit_
        if lost.any():
            found.append(
                f"The data do not identify {listing(self.terms_[lost].tolist(), 5)} at "
                "this estimate: other values fit as well or better. Drop or fix such parameters, "
                "rescale the data, or start elsewhere."
            )
        return found

    def _is_sound(self) -> bool:
        parts = self.params_, self.terms_, self.standard_errors_, self.on_limit_
        return {np.shape(part) for part in parts} == {(self.statistics_["parameters"],)}

    @property
    def _searches(self) -> bool:
        """Whether the solver does without derivatives."""
        return self.solver in ("hill_climb", "genetic")

    def _forget(self) -> None:
        self.check_parameters()
        for name in self.stored:
            vars(self).pop(name, None)

    def _solve(self, surface: Surface, start: Floats, warm: bool = False) -> Optimum:
        if self._searches:
            limits = list(zip(surface.low.tolist(), surface.high.tolist(), strict=True))
            if self.solver == "hill_climb":
                with np.errstate(all="ignore"):
                    if not np.isfinite(surface.value(start)):
                        raise not_finite_at_start(surface.name, start)
                return hill_climb(surface.value, start, limits, max_sweeps=self.max_iter)
            if not np.isfinite(limits).all():
                raise CreditmlError(
                    "solver is 'genetic', which searches a range. Give finite limits for every "
                    "parameter."
                )
            return genetic(
                surface.value, limits, start, tol=1e-13, max_generations=self.max_iter,
                seed=self.random_state,
            )  # fmt: skip
        return damped_newton(surface, start, self.tol, self.max_iter, warm)

    def _covariance_form(self, weight: Floats | None = None) -> str:
        if self.covariance != "auto":
            return self.covariance
        return "classical" if weight is None else "robust"

    def _keep(
        self,
        found: Optimum,
        terms: list[str],
        on_limit: Flags,
        covariance: Floats,
        statistics: dict[str, Any],
    ) -> None:
        self.params_, self.terms_, self.on_limit_ = found.estimate, np.array(terms), on_limit
        self.n_iter_ = max(len(found.trace) - 1, 1)
        self.covariance_, self.standard_errors_ = covariance, np.sqrt(covariance.diagonal())
        self.converged_, self.trace_ = found.converged, found.trace
        self.statistics_ = {"parameters": len(terms)} | statistics
        for concern in self.concerns([]):
            warnings.warn(concern, FitWarning, stacklevel=3)

    def _coefficients(self) -> dict[str, Any]:
        freedom = self.statistics_.get("degrees_of_freedom")
        table = coefficient_tests(
            self.terms_.tolist(), self.params_, self.standard_errors_, freedom
        )
        notes = np.where(np.isnan(self.standard_errors_), "not identified", "")
        return table | {"note": np.where(self.on_limit_, "on a limit", notes).tolist()}


LIKELIHOOD_BOUNDS: Mapping[str, Bounds | Choices] = {
    **ParametricModel.bounds,
    "solver": Choices(("newton", "hill_climb", "genetic")),
    "covariance": Choices(("auto", "classical", "robust", "opg")),
}
