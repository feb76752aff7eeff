"""The score in which an estimator is additive, and its exact parts by column where it has them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, frozen
from creditml.models.base import Classifier, Estimator, probabilities
from creditml.models.linear.base import LinearModel
from creditml.models.linear.binary import ProbitRegression, normal_probabilities
from creditml.models.network.estimators import MLPClassifier
from creditml.models.scorecard.estimator import Scorecard
from creditml.models.trees.adaboost import AdaBoostRegressor
from creditml.models.trees.base import TreeModel
from creditml.models.trees.cart import MeanClassifier, MeanRegressor
from creditml.models.trees.shapley import shapley_values

# For each column of a matrix: its training mean, or for category codes the share of each.
Means = Sequence[Sequence[float]]


class Scale(NamedTuple):
    """A score that rises with the forecast."""

    unit: str
    scores: Callable[[Floats], Floats]  # From a matrix.
    link: Callable[[Floats], Floats] = np.asarray  # From scores to forecasts.


class Method(NamedTuple):
    name: str
    # The parts as columns x rows, and the baseline score from which they lead to each row's.
    parts: Callable[[Floats, Means], tuple[Floats, float]]


def scale_of(model: Estimator) -> Scale:
    unit = "probability" if isinstance(model, Classifier) else "units of the target"
    if not getattr(model, "probability", True):
        unit = "margin"
    if isinstance(model, Scorecard):
        even, factor = model.scale_[2:]
        return Scale(
            "points lost",
            lambda X: -model.points(X),
            lambda lost: _logistic((even + lost) / factor),
        )
    if isinstance(model, ProbitRegression):
        return Scale("probits", model.decision_function, lambda z: normal_probabilities(z)[:, 1])
    if isinstance(model, LinearModel | TreeModel | MLPClassifier):
        if isinstance(model, Classifier) and not isinstance(model, MeanClassifier):
            return Scale("log-odds", model.decision_function, _logistic)
        if isinstance(model, LinearModel) and getattr(model, "clip", False):
            return Scale("probability", model._scores, lambda line: np.clip(line, 0, 1))
    return Scale(unit, model.forecast)


def exact_method(model: Estimator) -> Method | None:
    """None where the score has no such structure, as for a network or a median of trees."""
    if isinstance(model, LinearModel):
        name = "coefficient times distance from the training mean"
        return Method(name, partial(_linear_parts, model))
    if isinstance(model, Scorecard):
        return Method("points against the training mean", partial(_points_lost, model))
    if isinstance(model, TreeModel) and not isinstance(model, AdaBoostRegressor):
        return Method("TreeSHAP", partial(_tree_parts, model))
    return None


def _logistic(log_odds: Floats) -> Floats:
    return probabilities(log_odds)[:, 1]


def _linear_parts(model: LinearModel, features: Floats, means: Means) -> tuple[Floats, float]:
    model._scores(features)  # Refuses the values that scoring would.
    parts, baseline = np.empty(features.shape[::-1]), float(np.ravel(model.intercept_)[0])
    by_column = np.split(np.ravel(model.coef_), np.cumsum(np.maximum(model.levels_, 1))[:-1])
    for column, (slopes, mean) in enumerate(zip(by_column, means, strict=True)):
        if model.levels_[column]:
            effects = np.append(slopes, np.zeros(len(mean) + 1))  # An unseen code adds nothing.
            usual = np.sum(effects[: len(mean)] * mean)
            parts[column] = effects.take(features[:, column].astype(np.int64), mode="clip") - usual
        else:
            usual = slopes[0] * mean[0]
            parts[column] = slopes[0] * (features[:, column] - mean[0])
        baseline += usual
    return parts, baseline


def _points_lost(model: Scorecard, features: Floats, means: Means) -> tuple[Floats, float]:
    usual = model.mean_points()
    lost = usual[:, None] - model.points_by_feature(features).T
    return lost, -float(model.base_points_ + usual.sum())


def _tree_parts(model: TreeModel, features: Floats, means: Means) -> tuple[Floats, float]:
    parts, expected = shapley_values(model._trees, model.edges_, frozen(features))
    count = len(model.leaf_values_) if isinstance(model, MeanClassifier | MeanRegressor) else 1
    return parts / count, expected / count + getattr(model, "baseline_", 0.0)
