"""Trees whose leaves hold the mean of their rows: their parameters, and their forecasts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats
from creditml.kernels.binning import Binned
from creditml.kernels.cart import Growth
from creditml.kernels.forest import Sampling
from creditml.models.attribution import Means
from creditml.models.base import Classifier, Regressor
from creditml.models.inputs import Bounds, Choices
from creditml.models.odds import clipped_log_odds
from creditml.models.trees.base import TreeModel
from creditml.models.trees.grower import Grower

_COLUMN_RULES = {"sqrt": math.sqrt, "log2": math.log2}


@dataclass(kw_only=True, eq=False, repr=False)
class Cart(TreeModel):
    """Each split takes the largest fall in weighted impurity.

    `max_features` is the columns tried at a split: a count, a share, "sqrt", "log2" or None for
    all. More are tried if none can be split. With `max_leaf_nodes`, the best splits come first.
    `ccp_alpha` prunes to the subtree with the least `mean impurity + ccp_alpha * leaves`.
    `smoothing` mixes that many rows' worth of its parent's value into each node's mean, so that no
    probability is 0 or 1.
    """

    criterion: str = "gini"
    max_leaf_nodes: int | None = None
    min_samples_split: int = 2
    min_impurity_decrease: float = 0.0
    max_features: int | float | str | None = None
    ccp_alpha: float = 0.0
    smoothing: float = 0.0

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        **TreeModel.bounds,
        "max_leaf_nodes": Bounds(2, whole=True, optional=True),
        "min_samples_split": Bounds(2, whole=True),
        "min_impurity_decrease": Bounds(0),
        "ccp_alpha": Bounds(0),
        "smoothing": Bounds(0),
    }

    def check_parameters(self) -> None:
        super().check_parameters()
        binary = isinstance(self, Classifier)
        criteria = ("gini", "entropy", "log_loss") if binary else ("squared_error",)
        Choices(criteria).check("criterion", self.criterion)
        if isinstance(self.max_features, str):
            Choices(tuple(_COLUMN_RULES)).check("max_features", self.max_features)
        else:
            check_portion("max_features", self.max_features)

    def _column_count(self) -> int:
        columns = self.n_features_in_
        if isinstance(self.max_features, str):
            return max(1, int(_COLUMN_RULES[self.max_features](columns)))
        return portion("max_features", self.max_features, columns)

    def _grower(self, data: Binned, target: Floats, sampling: Sampling | None = None) -> Grower:
        """With no `sampling`, each tree learns from all rows and columns."""
        sampling = sampling or Sampling(len(target), False, self.n_features_in_)
        rows = sampling.rows
        depth, least = int(min(self.max_depth or rows, rows)), int(min(self.min_samples_leaf, rows))
        leaves = min(self.max_leaf_nodes or rows, rows // least, 2 ** min(depth, 62))
        growth = Growth(
            binary=isinstance(self, Classifier),
            entropy=self.criterion in ("entropy", "log_loss"),
            most_depth=depth,
            most_leaves=int(leaves),
            best_first=self.max_leaf_nodes is not None,
            least_rows=least,
            least_rows_to_split=int(min(max(self.min_samples_split, 2 * least), rows + 1)),
            least_gain=float(self.min_impurity_decrease),
            columns_tried=self._column_count(),
            random_cuts=self.splitter == "random",
            smoothing=float(self.smoothing),
        )
        return Grower(data, target, sampling, growth, self.ccp_alpha)


class _MeanOfTrees(TreeModel):
    def forecast(self, X: Any) -> Floats:
        return self._summed(X) / len(self.leaf_values_)

    def _parts(self, features: Floats, means: Means) -> tuple[Floats, float]:
        parts, expected = super()._parts(features, means)
        return parts / len(self.leaf_values_), expected / len(self.leaf_values_)


class MeanClassifier(_MeanOfTrees, Classifier):
    """The probability is the mean over the trees of the leaf's share of the second class."""

    stored = (*TreeModel.stored, "classes_")

    def predict_proba(self, X: Any) -> Floats:
        second = self.forecast(X)
        return np.column_stack([1 - second, second])

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class, held within about 35 of 0."""
        return clipped_log_odds(self.forecast(X))


class MeanRegressor(_MeanOfTrees, Regressor):
    """The forecast is the mean over the trees of the leaf's mean."""


def check_portion(name: str, value: Any) -> None:
    """A count, a share, or None for all."""
    whole = isinstance(value, Integral)
    (Bounds(1, whole=True) if whole else Bounds(0, 1, above=True, optional=True)).check(name, value)


def portion(name: str, value: float | None, everything: int) -> int:
    if not isinstance(value, Integral):
        return max(1, int((value or 1) * everything))
    if int(value) > everything:
        raise CreditmlError(f"{name} is {value}, but X has only {everything}. Lower it.")
    return int(value)
