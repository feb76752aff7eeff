"""Training as if both classes were equally common, without believing that they are."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.splitters import k_fold
from creditml.kernels.arrays import Floats
from creditml.models.base import Classifier, Rows
from creditml.models.calibration import fit_calibration
from creditml.models.inputs import Bounds, Choices
from creditml.models.odds import clipped_log_odds
from creditml.models.smote import smote

Remedy = Literal["weights", "smote"]


def with_class_weights(rows: Rows) -> Rows:
    """Each class gets half of the total weight, so an error on the rarer one costs more."""
    rate = np.average(rows.target, weights=rows.weight)
    if not 0 < rate < 1:
        return rows
    return rows._replace(weight=rows.weight / np.where(rows.target > 0, 2 * rate, 2 - 2 * rate))


def rebalance(rows: Rows, remedy: Remedy | None, categorical: list[int], seed: int) -> Rows:
    if remedy == "smote":
        return Rows(*smote(*rows, categorical, seed))
    return with_class_weights(rows) if remedy else rows


@dataclass(repr=False, eq=False)
class Rebalanced(Classifier):
    """Fits a classifier under class weights or SMOTE, with probabilities at the true base rate.

    They are brought back by Platt's calibration, on predictions for real rows that were held out.
    """

    estimator: Classifier
    method: Remedy = "weights"
    folds: int = 3
    random_state: int = 0

    bounds: ClassVar = {
        "method": Choices(get_args(Remedy)),
        "folds": Bounds(2, whole=True),
        "random_state": Bounds(0, whole=True),
    }
    stored = ("estimator_", "calibration_", "classes_")

    def check_parameters(self) -> None:
        if not isinstance(self.estimator, Classifier):
            raise CreditmlError(
                f"estimator is {self.estimator!r}, but it must be one of creditml's classifiers."
            )
        super().check_parameters()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows = self.training_rows(X, y, sample_weight)
        rows = Rows(*(array[rows.weight > 0] for array in rows))
        if (rarer := min(rows.target.sum(), (1 - rows.target).sum())) < 2:
            raise CreditmlError(f"y has {rarer:.0f} sample of one class, and calibration needs 2.")
        predictions = np.empty(len(rows.target))
        for train, test in k_fold(
            len(predictions), rows.target, None, self.folds, self.random_state
        ):
            fitted = self._fit(Rows(*(array[train] for array in rows)))
            predictions[test] = fitted.forecast(rows.features[test])
        self.estimator_ = self._fit(rows)
        self.calibration_ = fit_calibration("platt", predictions, rows.target, rows.weight)
        return self

    def predict_proba(self, X: Any) -> Floats:
        features = self._scoring_matrix(X)
        second = self.calibration_(self.estimator_.forecast(features))
        return np.column_stack([1 - second, second])

    def decision_function(self, X: Any) -> Floats:
        return clipped_log_odds(self.forecast(X))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        inner = self.estimator.get_params() if deep else {}
        own = {name: getattr(self, name) for name in self.parameter_defaults()}
        return own | {f"estimator__{name}": value for name, value in inner.items()}

    def set_params(self, **parameters: Any) -> Self:
        inner = {
            name: parameters.pop(name)
            for name in list(parameters)
            if name.startswith("estimator__")
        }
        super().set_params(**parameters)
        if inner:
            changes = {name.removeprefix("estimator__"): value for name, value in inner.items()}
            self.estimator = self.estimator.with_params(**changes)
        return self

    @property
    def takes_blanks(self) -> bool:  # type: ignore[override]
        return self.estimator.takes_blanks

    def _fit(self, rows: Rows) -> Classifier:
        coded = self.estimator.coded_columns()
        features, target, weight = rebalance(rows, self.method, coded, self.random_state)
        return self.estimator.with_params().fit(self._as_named(features), target, weight)
