"""A weighted mean of other models' forecasts, with weights that are not negative and sum to 1.

On that simplex a blend's error is the same mix of its members' errors, so the best weights are
those of a long-only, minimum-variance portfolio of the errors.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats
from creditml.models.base import Classifier, Estimator, Label, Regressor
from creditml.models.inputs import Bounds
from creditml.models.kind import Kind
from creditml.optimize.quadratic import sparse_minimum

_ROUNDS = 8


@dataclass(kw_only=True, repr=False, eq=False)
class _Blend(Estimator):
    """X has a column for each member, of forecasts made out of sample.

    The loss, summed over rows and in units of its noise, is penalised by `shrinkage` times the
    squared distance from equal weights. The default is a prior under which a weight strays by 0.25.
    """

    shrinkage: float = 16.0

    bounds: ClassVar = {"shrinkage": Bounds(0)}
    stored: ClassVar[tuple[str, ...]] = ("weights_",)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        forecasts, target, weight = self.training_rows(X, y, sample_weight)
        errors = np.ascontiguousarray(self._checked(forecasts).T) - target
        weight = weight * (weight.sum() / np.sum(weight**2))  # They now sum to the effective size.
        self.weights_ = np.full(len(errors), 1 / len(errors))
        for _ in range(_ROUNDS):
            scaled = errors * (
                np.sqrt(weight) / self._noise(self._mixed(forecasts), target, weight)
            )
            products = np.einsum("ir,jr->ij", scaled, scaled)
            best = _least_variance(products + self.shrinkage * np.eye(len(errors)))
            change, self.weights_ = np.abs(best - self.weights_).max(), best
            if change < 1e-4:
                break
        return self

    def explain(self, labels: list[Label]) -> dict[str, dict[str, Any]]:
        return {"blend": {"member": [label.name for label in labels], "weight": self.weights_}}

    def _mixed(self, forecasts: Floats) -> Floats:
        """Summed a member at a time, so that a row's result does not depend on its batch."""
        mixed = np.zeros(len(forecasts))
        for share, column in zip(self.weights_, forecasts.T, strict=True):
            mixed += share * column
        return mixed

    def _noise(self, mixed: Floats, target: Floats, weight: Floats) -> Any:
        """The standard deviation of each row's outcome."""
        size = np.abs(target).max() or 1.0
        return size * max(
            np.sqrt(np.average(((mixed - target) / size) ** 2, weights=weight)), 1e-15
        )

    def _checked(self, forecasts: Floats) -> Floats:
        if not np.isfinite(forecasts).all():
            raise CreditmlError(
                "X holds NaN or infinity, but it must hold each member's forecasts."
            )
        return forecasts

    def _is_sound(self) -> bool:
        weights = self.weights_
        return (
            weights.shape == (self.n_features_in_,)
            and weights.min() >= 0
            and abs(weights.sum() - 1) < 1e-9
        )


class BlendRegressor(_Blend, Regressor):
    """Minimises the squared error of a weighted mean of forecasts."""

    def forecast(self, X: Any) -> Floats:
        return self._mixed(self._checked(self._scoring_matrix(X)))


class BlendClassifier(_Blend, Classifier):
    """Minimises the log loss of a weighted mean of probabilities, by reweighted least squares."""

    stored = ("weights_", "classes_")

    def predict_proba(self, X: Any) -> Floats:
        second = np.minimum(self._mixed(self._checked(self._scoring_matrix(X))), 1)
        return np.column_stack([1 - second, second])

    def _noise(self, mixed: Floats, target: Floats, weight: Floats) -> Any:
        return np.sqrt(np.maximum(mixed * (1 - mixed), 1e-6))

    def _checked(self, forecasts: Floats) -> Floats:
        if not ((forecasts >= 0) & (forecasts <= 1)).all():
            raise CreditmlError("X must hold each member's probabilities, from 0 to 1, and no NaN.")
        return forecasts


def _least_variance(products: Floats) -> Floats:
    """The weights on the simplex that minimise w' products w.

    They are in proportion to the v >= 0 that minimises v' products v / 2 - sum(v). An L1 penalty,
    with as much taken off the gradient, leaves v > 0 free and walls off the rest.
    """
    count, sizes = len(products), np.diag(products)
    products = products / (sizes.max() or 1) + 1e-12 * np.eye(count)
    wall = np.full(count, 1 / np.sqrt(np.diag(products).min()) * count)
    scaled = sparse_minimum(products, -1 - wall, wall, np.zeros(count, bool), np.zeros(count))[0]
    return np.maximum(scaled, 0) / np.maximum(scaled, 0).sum()


KIND = Kind({"binary": BlendClassifier, "continuous": BlendRegressor}, blends=True)
