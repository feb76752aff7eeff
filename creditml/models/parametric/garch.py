"""GARCH(1,1), by Gaussian maximum likelihood on exact derivatives."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats, frozen
from creditml.kernels.garch import add_garch_derivatives, garch_loss
from creditml.models.base import Label
from creditml.models.inputs import Bounds, Choices
from creditml.models.parametric.base import LIKELIHOOD_BOUNDS, ParametricModel
from creditml.models.parametric.covariance import Information, covariance_of, on_limits
from creditml.models.summary import information_criteria
from creditml.optimize import Optimum
from creditml.optimize.damped import Surface

_FEWEST_RETURNS = 10
_STARTS = [(0.1, 0.85), (0.03, 0.96), (0.2, 0.6), (0.05, 0.6), (0.3, 0.1), (0.02, 0.0), (0.7, 0.2)]
_CLEAR_GAIN = 50.0  # In log-likelihood, over a constant variance.
_COLLAPSED = 1e-9  # A variance, as a share of the sample's.


@dataclass(kw_only=True, repr=False, eq=False)
class GARCH(ParametricModel):
    """Returns with mean mu and variance `h[t] = omega + alpha * e[t-1]^2 + beta * h[t-1]`.

    e is the return less mu. Before the sample, e^2 and h are the mean of e^2. omega is above 0, and
    alpha and beta are from 0 to 1. `covariance` may also be "opg"; "robust" allows for shocks that
    are not normal. See `ParametricModel` for the rest.

    Further fitted attributes:
        variances_: h for each return, given those before it.
        next_variance_: h for the period after the sample.
    """

    solver: str = "newton"

    title = "GARCH(1,1)"
    bounds: ClassVar[Mapping[str, Bounds | Choices]] = LIKELIHOOD_BOUNDS
    stored: ClassVar[tuple[str, ...]] = (*ParametricModel.stored, "next_variance_")

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """X is one series of returns, oldest first."""
        self._forget()
        if y is not None or sample_weight is not None:
            raise CreditmlError("GARCH takes one series of returns as X, with no y or weights.")
        returns, center, spread = _standardised(X)
        surface, rows = _Variance(returns), len(returns)
        found = self._best_fit(surface)
        loss = surface.value(found.estimate)
        if surface.variances.min() < _COLLAPSED:
            raise CreditmlError(
                f"The variance collapses to zero by row {surface.variances.argmin()}, so the "
                "likelihood has no maximum. Remove runs of equal returns, as from stale prices, "
                "and check for a wild value."
            )
        hessian = surface.slopes(found.estimate, careful=True)[1] * rows
        held, form = on_limits(surface, found.estimate, hessian), self._covariance_form()
        units = np.array([spread, spread**2, 1, 1])
        covariance = covariance_of(Information(hessian, surface.products), form, held)
        mu, omega, alpha, beta = estimate = found.estimate * units + [center, 0, 0, 0]
        self.n_features_in_, self.variances_ = 1, surface.variances * spread**2
        shock = returns[-1] * spread + center - mu
        self.next_variance_ = float(omega + alpha * shock**2 + beta * self.variances_[-1])
        constant = math.log(math.tau) / 2 + math.log(spread)
        statistics = {
            "rows": rows,
            "covariance": form,
            "persistence": float(alpha + beta),
            "long_run_variance": float(omega / (1 - alpha - beta)) if alpha + beta < 1 else None,
        } | information_criteria(-(loss + constant) * rows, 4, rows)
        self._keep(
            replace(found, estimate=estimate, trace=found.trace + constant),
            ["mu", "omega", "alpha", "beta"], held, covariance * np.outer(units, units), statistics,
        )  # fmt: skip
        return self

    def forecast_variance(self, horizon: int = 1) -> Floats:
        """The expected variance of each of the next `horizon` returns."""
        self._require_fit()
        Bounds(1, whole=True).check("horizon", horizon)
        _, omega, alpha, beta = self.params_.tolist()
        variances = [self.next_variance_]
        while len(variances) < horizon:
            variances.append(omega + (alpha + beta) * variances[-1])
        return np.array(variances)

    def concerns(self, labels: list[Label]) -> list[str]:
        found, (_, _, alpha, beta) = super().concerns(labels), self.params_
        if self.on_limit_[2] and alpha < 0.5:
            found.append(
                "alpha is 0: the returns show no clusters of volatility, and beta describes only "
                "a drift from the first variance. Use a constant variance."
            )
        elif alpha + beta >= 1:
            found.append(
                f"alpha + beta is {alpha + beta:.4f}, not under 1, so variance forecasts grow "
                "without limit. Check that X holds returns, not prices, and look for a break."
            )
        return found

    def _best_fit(self, surface: "_Variance") -> Optimum:
        starts = [np.array([0, 1 - alpha - beta, alpha, beta]) for alpha, beta in _STARTS]
        first, *others = sorted(starts, key=surface.value)
        found = self._solve(surface, first)
        # With weak clustering the likelihood has several peaks. A constant variance loses 1/2.
        if not found.converged or (0.5 - found.trace[-1]) * len(surface.returns) < _CLEAR_GAIN:
            for start in others if self.solver != "genetic" else []:
                other = self._solve(surface, start)
                found = other if other.trace[-1] < found.trace[-1] - 1e-12 else found
        return found


class _Variance(Surface):
    """The mean loss on standardised returns."""

    name = "The log-likelihood"
    exact = True

    def __init__(self, returns: Floats) -> None:
        self.returns, self.variances = returns, np.empty(len(returns))
        self.low = np.array([returns.min(), _COLLAPSED / 1000, 0, 0])
        self.high = np.array([returns.max(), 10, 1, 1])

    def value(self, point: Floats) -> float:
        return garch_loss(self.returns, point, self.variances)

    def slopes(self, point: Floats, careful: bool) -> tuple[Floats, Floats]:
        gradient, halves = np.zeros(4), np.zeros((2, 4, 4))
        add_garch_derivatives(self.returns, point, gradient, *halves)
        hessian, self.products = np.where(halves, halves, halves.transpose(0, 2, 1))
        return gradient / len(self.returns), hessian / len(self.returns)


def _standardised(series: Any) -> tuple[Floats, float, float]:
    """The returns with mean 0 and variance 1, and the mean and deviation that they had."""
    try:
        returns = frozen(series)
    except (TypeError, ValueError) as error:
        raise CreditmlError(f"X must hold numbers: {error}") from None
    if returns.shape[1:] not in ((), (1,)) or returns.size < _FEWEST_RETURNS:
        raise CreditmlError(
            f"X has the shape {returns.shape}, but GARCH needs one series of at least "
            f"{_FEWEST_RETURNS} returns."
        )
    returns = returns.ravel()
    if not np.isfinite(returns).all():
        row = np.isfinite(returns).argmin()
        raise CreditmlError(f"Return {row} is {returns[row]}. Drop blank and infinite returns.")
    height = float(np.abs(returns).max())
    if height and not 1e-50 < height < 1e50:
        raise CreditmlError(f"The returns reach {height:.3g}, which is out of range. Rescale them.")
    center, spread = float(returns.mean()), float(returns.std())
    if spread <= 1e-12 * height:
        raise CreditmlError(f"Every return is {center:g}, so there is no variance to model.")
    return (returns - center) / spread, center, spread
