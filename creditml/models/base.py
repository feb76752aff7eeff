"""scikit-learn's protocol, without scikit-learn, and the state that a model file keeps."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from creditml.errors import CreditmlError, listing, suggestion
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.models.attribution import Method, Scale
from creditml.models.inputs import (
    Bounds,
    Choices,
    as_matrix,
    as_weights,
    column_names,
    named,
    one_for_each_row,
    scikit_learn_or,
    two_classes,
)
from creditml.models.odds import probabilities


class Label(NamedTuple):
    """How a column is called in tables and messages."""

    name: str
    levels: Sequence[str] = ()  # For a categorical column, the name of each code.


class Rows(NamedTuple):
    features: Floats
    target: Floats
    weight: Floats


Forecaster = Callable[[Ints], Floats]  # From rows to their forecasts.
Learner = Callable[[Sequence[dict[str, Any]], Ints], list[Forecaster]]  # Settings, and rows to fit.


class Estimator:
    """Parameters are the constructor's arguments; what `fit` learns ends in an underscore."""

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {}
    stored: ClassVar[tuple[str, ...]] = ()  # The fitted attributes that a model file keeps.
    takes_blanks: ClassVar[bool] = False
    takes_groups: ClassVar[bool] = False  # `fit` accepts `groups`, for its statistics.
    # For an estimator with `early_stopping`: the parameter that counts its rounds. Its `fit` takes
    # `validation` and leaves `validation_loss_`, and it has `keep_rounds`.
    rounds_parameter: ClassVar[str | None] = None
    n_features_in_: int

    @classmethod
    @cache
    def parameter_defaults(cls) -> dict[str, Any]:
        return {name: slot.default for name, slot in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameter_defaults()}

    def set_params(self, **parameters: Any) -> Self:
        for name, value in parameters.items():
            if name not in self.parameter_defaults():
                hint = suggestion(name, self.parameter_defaults())
                raise CreditmlError(f"{type(self).__name__} has no parameter {name!r}. {hint}")
            setattr(self, name, value)
        return self

    def check_parameters(self) -> None:
        for name, default in self.parameter_defaults().items():
            value = getattr(self, name)
            if name in self.bounds:
                self.bounds[name].check(name, value)
            elif isinstance(default, bool) and not isinstance(value, bool | np.bool_):
                raise CreditmlError(f"{name} is {value!r}, but it must be true or false.")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        raise NotImplementedError

    @classmethod
    def fit_together(cls, estimators: Sequence[Self], X: Any, y: Any, sample_weight: Any) -> None:
        """Fit several settings on the same rows. A subclass may share work between them."""
        for estimator in estimators:
            estimator.fit(X, y, sample_weight)

    def training_rows(self, X: Any, y: Any, sample_weight: Any = None) -> Rows:
        """Check the data, learn its columns and classes, and give it as arrays of floats."""
        features = self._training_matrix(X)
        return Rows(features, *self._outcomes(y, sample_weight, len(features)))

    def learner(self, features: Floats, target: Floats, weight: Floats) -> Learner:
        """For many fits on parts of one table."""
        quiet = {"standard_errors": False} if hasattr(self, "standard_errors") else {}

        def learn(settings: Sequence[dict[str, Any]], rows: Ints) -> list[Forecaster]:
            estimators = [self.with_params(**quiet | setting) for setting in settings]
            self.fit_together(
                estimators, self._as_named(features[rows]), target[rows], weight[rows]
            )
            return [partial(forecast_rows, estimator, features) for estimator in estimators]

        return learn

    def leave_one_out(self, X: Any, y: Any, sample_weight: Any = None) -> Floats | None:
        """Each row's forecast from a fit on all the others, where one fit can give them all."""
        return None

    def coded_columns(self) -> list[int]:
        """The columns that hold category codes."""
        coded = getattr(self, "categorical_features", None)
        return [] if coded is None else list(coded)

    def with_params(self, **parameters: Any) -> Self:
        """An unfitted copy, with some parameters changed."""
        return type(self)(**self.get_params(deep=False)).set_params(**parameters)

    def forecast(self, X: Any) -> Floats:
        """The expected target of each row: for a classifier, the probability of class 1."""
        raise NotImplementedError

    def score_scale(self) -> Scale:
        """The score in which a forecast is split among the features."""
        return Scale("units of the target", self.forecast)

    def exact_method(self) -> Method | None:
        """How that score splits exactly. With None, the parts are found by swapping features."""
        return None

    def explain(self, labels: list[Label]) -> dict[str, dict[str, Any]]:
        """Tables that describe the fit, by name, each as its columns."""
        return {}

    def concerns(self, labels: list[Label]) -> list[str]:
        """What a reader of the results should know about the fit."""
        return []

    def state(self) -> dict[str, Any]:
        """What the fit learned, as numbers, lists and arrays."""
        return {name: getattr(self, name) for name in ("n_features_in_", *self.stored)}

    def restore(self, state: Mapping[str, Any]) -> Self:
        for name in ("n_features_in_", *self.stored):
            setattr(self, name, state[name])
        if type(self.n_features_in_) is not int or not self._is_sound():
            raise CreditmlError(f"the arrays of its {type(self).__name__} do not fit together")
        return self

    def _is_sound(self) -> bool:
        """Whether restored arrays have shapes and indices that kernels can trust."""
        return True

    def _outcomes(self, y: Any, sample_weight: Any, rows: int) -> tuple[Floats, Floats]:
        """The training target as numbers, and the weights."""
        return self._target(one_for_each_row(y, rows)), as_weights(sample_weight, rows)

    def _target(self, y: np.ndarray) -> Floats:
        if y.dtype.kind not in "biufO":
            raise CreditmlError(f"y must hold numbers, not values such as {y[0]!r}.")
        target = frozen(y)
        if not np.isfinite(target).all():
            raise CreditmlError("y holds NaN or infinity.")
        return target

    def _more_rows(self, X: Any, y: Any, sample_weight: Any = None) -> Rows:
        """Rows beside those that `fit` was given, such as a validation set."""
        features = as_matrix(X)
        if features.shape[1] != self.n_features_in_ or len(features) == 0:
            raise CreditmlError(
                f"Further rows, as in validation, have the shape {features.shape}, but there must "
                f"be some, with X's {self.n_features_in_} columns."
            )
        target = self._target(one_for_each_row(y, len(features)))
        return Rows(features, target, as_weights(sample_weight, len(features)))

    def _training_matrix(self, X: Any) -> Floats:
        self.check_parameters()
        features = as_matrix(X)
        if 0 in features.shape:
            what = "feature(s)" if len(features) else "sample(s)"
            raise CreditmlError(
                f"X has 0 {what} (shape={features.shape}) while a minimum of 1 is required."
            )
        self.n_features_in_ = features.shape[1]
        for name in ("feature_names_in_", *self.stored):  # A failed refit must leave no mixture.
            vars(self).pop(name, None)
        if names := column_names(X):
            self.feature_names_in_ = np.array(names, dtype=object)
        return features

    def _as_named(self, features: Floats) -> Floats:
        """With the training columns' names, for settings that go by name."""
        return named(features, getattr(self, "feature_names_in_", ()))

    def _require_fit(self) -> None:
        if not all(hasattr(self, learned) for learned in self.stored):
            failure = scikit_learn_or("NotFittedError", CreditmlError)
            raise failure(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _scoring_matrix(self, X: Any) -> Floats:
        self._require_fit()
        name = type(self).__name__
        names, trained = column_names(X), list(getattr(self, "feature_names_in_", []))
        if names and trained and names != trained:
            raise CreditmlError(
                f"X has the columns {listing(names)}, but the fit saw {listing(trained)}."
            )
        features = as_matrix(X)
        if features.shape[1] != self.n_features_in_:
            raise CreditmlError(
                f"X has {features.shape[1]} features, but {name} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return features

    def _column_names(self) -> list[str]:
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def __repr__(self) -> str:
        defaults = self.parameter_defaults()
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params(deep=False).items()
            if repr(value) != repr(defaults[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"


class Classifier(Estimator):
    """Two classes, with `decision_function` as the log-odds of the second."""

    classes_: np.ndarray

    def decision_function(self, X: Any) -> Floats:
        raise NotImplementedError

    def predict_proba(self, X: Any) -> Floats:
        return probabilities(self.decision_function(X))

    def forecast(self, X: Any) -> Floats:
        return np.ascontiguousarray(self.predict_proba(X)[:, 1])

    def score_scale(self) -> Scale:
        return Scale("probability", self.forecast)

    def predict(self, X: Any) -> np.ndarray:
        second = self.forecast(X) >= 0.5
        return self.classes_[second.astype(int)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy."""
        return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))

    def _outcomes(self, y: Any, sample_weight: Any, rows: int) -> tuple[Floats, Floats]:
        """Set `classes_`, and return the 0/1 target and the weights."""
        labels, weight = one_for_each_row(y, rows), as_weights(sample_weight, rows)
        self.classes_ = two_classes(labels)
        target = frozen(labels == self.classes_[1])
        if sample_weight is not None and np.ptp(target[weight > 0]) == 0:
            raise CreditmlError("Only one class has any weight, and a classifier needs two.")
        return target, weight

    def _target(self, y: np.ndarray) -> Floats:
        if not np.isin(y, self.classes_).all():
            raise CreditmlError(
                f"Further rows, as in validation, hold a class that y does not. y has "
                f"{listing(self.classes_.tolist())}."
            )
        return frozen(y == self.classes_[1])

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(multi_class=False),
            input_tags=InputTags(allow_nan=self.takes_blanks),
        )


class Regressor(Estimator):
    """One continuous target."""

    def predict(self, X: Any) -> Floats:
        return self.forecast(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R2."""
        target = frozen(np.ravel(y))
        center = np.average(target, weights=sample_weight)
        error, spread = (
            np.average((target - guess) ** 2, weights=sample_weight)
            for guess in (self.forecast(X), center)
        )
        return float(1 - error / spread if spread else error == 0)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(allow_nan=self.takes_blanks),
        )


def forecast_rows(estimator: Estimator, features: Floats, rows: Ints) -> Floats:
    return estimator.forecast(features[rows])
