"""What the models with free-form parameters share: solvers, standard errors and the summary."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from creditml.errors import CreditmlError, FitWarning, listing
from creditml.kernels.arrays import Flags, Floats
from creditml.models.base import Estimator, Label
from creditml.models.inputs import Bounds, Choices
from creditml.models.summary import Summary, coefficient_tests
from creditml.optimize import Optimum, genetic, hill_climb
from creditml.optimize.checks import not_finite_at_start
from creditml.optimize.damped import Surface, damped_newton
from creditml.optimize.quadratic import Cholesky

Start = Sequence[float] | Mapping[str, float] | Callable[..., Any]

_SAMPLED_FROM, _SAMPLE_STRIDE = 20_000, 23  # A prime, so that no season is left out.


class Information(NamedTuple):
    """Sums over the rows, at the estimate."""

    hessian: Floats  # Of the loss.
    products: Floats | None  # The outer products of the rows' gradients.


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

    def _forget(self) -> None:
        self.check_parameters()
        for name in self.stored:
            vars(self).pop(name, None)

    def _solve(
        self,
        surface: Surface,
        start: Floats,
        rows: int = 0,
        sample: Callable[[slice], Surface] | None = None,
    ) -> Optimum:
        """`sample` gives the surface of some of the rows, whose optimum is a cheap start."""
        if self.solver in ("hill_climb", "genetic"):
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
        if sample and rows >= _SAMPLED_FROM:
            near = self._sampled_start(surface, start, sample)
            if near is not None:
                return damped_newton(surface, near, self.tol, self.max_iter, warm=True)
        return damped_newton(surface, start, self.tol, self.max_iter)

    @np.errstate(all="ignore")
    def _sampled_start(
        self, surface: Surface, start: Floats, sample: Callable[[slice], Surface]
    ) -> Floats | None:
        try:
            few = sample(slice(None, None, _SAMPLE_STRIDE))
            found = damped_newton(few, start, 1e-3, min(self.max_iter, 100))
        except (ValueError, IndexError):  # A function may need all of its rows.
            return None
        better = found.converged and surface.value(start) > surface.value(found.estimate)
        return found.estimate if better else None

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


def named_start(start: Start | None, *data: Any) -> tuple[Any, list[str]]:
    """The starting values and their names. A function is first called on the data."""
    given: Any = start(*data) if callable(start) else start
    if isinstance(given, Mapping):
        return list(given.values()), [str(name) for name in given]
    return given, [f"b{index}" for index in range(np.size(given))]


def require_function(name: str, function: Any, call: str) -> None:
    if not callable(function):
        raise CreditmlError(f"{name} is {function!r}, but it must be a function of ({call}).")


def on_limits(surface: Surface, point: Floats, hessian: Floats) -> Flags:
    """The parameters within a thousandth of a standard error of a limit."""
    gap = np.minimum(point - surface.low, surface.high - point)
    curvature = np.abs(hessian.diagonal())
    with np.errstate(all="ignore"):
        return (gap == 0) | ((gap**2 * curvature < 1e-6) & (curvature > 0))


def covariance_of(information: Information, form: str, held: Flags) -> Floats:
    """With NaN for the parameters that are held, and for those that the data do not identify."""
    hessian, products = information
    if products is not None:
        held = Cholesky.of(products, held).held  # Far less blurred than second differences.
    curvature = Cholesky.of(products if form == "opg" and products is not None else hessian, held)
    root = curvature.root_of_inverse
    covariance = root @ root.T
    if form == "robust":
        assert products is not None
        covariance = covariance @ products @ covariance
    covariance[curvature.held] = covariance[:, curvature.held] = np.nan
    return covariance
