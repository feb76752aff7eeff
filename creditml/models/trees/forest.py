"""Averages of trees that are grown on resampled rows: bagging and the random forest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.binning import Binned
from creditml.kernels.predictor import Trees
from creditml.kernels.threads import parallel_map, spans
from creditml.models.base import Classifier, Rows
from creditml.models.inputs import Bounds, Choices
from creditml.models.kind import Kind, Parameters, Size
from creditml.models.trees.base import ROUNDS, ROWS_FOR_ONE_SETTING
from creditml.models.trees.cart import Cart, MeanClassifier, MeanRegressor, check_portion, portion
from creditml.models.trees.flat import join_trees, leaf_values

_BATCHES = 32  # A batch of trees shares a thread and its room.
_LEAST_LEAF = 5  # A smaller leaf would tell a model file's reader about single borrowers.
_LARGE_LEAF = 15


class _Batch(NamedTuple):
    trees: list[Trees]
    gains: Floats
    out_of_bag: Floats  # For each row, the sum and the count of the trees that did not draw it.


@dataclass(kw_only=True, eq=False, repr=False)
class Averaged(Cart):
    """Each tree draws `max_samples` rows (a count, a share, or None for all) with equal chances.

    It draws with replacement under `bootstrap`, and a row weighs its weight times its draws.

    Fitted attributes, with `oob_score`:
        oob_prediction_: Each row's forecast from the trees that did not draw it, or NaN.
        oob_score_: The weighted accuracy or R2 of those forecasts.
    """

    n_estimators: int = 100
    bootstrap: bool = True
    max_samples: int | float | None = None
    oob_score: bool = False

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {**Cart.bounds, "n_estimators": ROUNDS}

    def check_parameters(self) -> None:
        super().check_parameters()
        check_portion("max_samples", self.max_samples)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows = self.training_rows(X, y, sample_weight)
        data = self._bin([rows])
        seeds = np.random.default_rng(self.random_state).integers(2**63, size=self.n_estimators)
        batches = parallel_map(
            lambda span: self._grow_batch(data, rows, seeds[slice(*span)]),
            spans(len(seeds), -(-len(seeds) // _BATCHES)),
        )
        if self.oob_score:
            self._judge(rows, *np.sum([batch.out_of_bag for batch in batches], axis=0))
        trees = join_trees([tree for batch in batches for tree in batch.trees])
        self._keep(trees, np.sum([batch.gains for batch in batches], axis=0))
        return self

    def _grow_batch(self, data: Binned, rows: Rows, seeds: Ints) -> _Batch:
        grower, count = self._grower(data, rows.target), len(rows.target)
        weighty = np.flatnonzero(rows.weight > 0)
        size = min(portion("max_samples", self.max_samples, count), len(weighty))
        trees, gains = [], np.zeros(self.n_features_in_)
        out_of_bag = np.zeros((2, count if self.oob_score else 0))
        for seed in seeds:
            random = np.random.default_rng(seed)
            drawn = random.choice(weighty, size, replace=self.bootstrap)
            draws = np.bincount(drawn, minlength=count)
            grown = grower.grow(rows.weight * draws, self._columns_of_a_tree(random), random)
            trees.append(grown.flat())
            gains += grown.gains_by_column(self.n_features_in_)
            if self.oob_score:
                out_of_bag[0] += leaf_values(trees[-1], data.by_column) * (draws == 0)
                out_of_bag[1] += draws == 0
        return _Batch(trees, gains, out_of_bag)

    def _columns_of_a_tree(self, random: np.random.Generator) -> Ints:
        return np.arange(self.n_features_in_)

    def _judge(self, rows: Rows, sums: Floats, counts: Floats) -> None:
        judged = (counts > 0) & (rows.weight > 0)
        if not judged.any():
            raise CreditmlError(
                "oob_score needs rows that a tree did not draw, and there are none. "
                "Turn bootstrap on, or lower max_samples."
            )
        self.oob_prediction_: Floats = sums / np.where(counts > 0, counts, np.nan)
        forecast, target, weight = (one[judged] for one in (self.oob_prediction_, *rows[1:]))
        if isinstance(self, Classifier):
            self.oob_score_ = float(np.average((forecast >= 0.5) == target, weights=weight))
            second = self.oob_prediction_
            self.oob_decision_function_ = np.column_stack([1 - second, second])
        else:
            mean = np.average(target, weights=weight)
            error, spread = (np.sum(weight * (target - guess) ** 2) for guess in (forecast, mean))
            self.oob_score_ = float(1 - error / spread) if spread else 1.0


@dataclass(kw_only=True, eq=False, repr=False)
class Bagging(Averaged):
    """`max_features` columns are drawn once for a tree, and every split tries them all."""

    n_estimators: int = 10

    def _columns_of_a_tree(self, random: np.random.Generator) -> Ints:
        return random.permutation(self.n_features_in_)[: self._column_count()]


@dataclass(kw_only=True, eq=False, repr=False)
class BaggingClassifier(Bagging, MeanClassifier):
    """Bagged trees. Bagging, Averaged, Cart and TreeModel describe the parameters."""


@dataclass(kw_only=True, eq=False, repr=False)
class BaggingRegressor(Bagging, MeanRegressor):
    """Bagged trees. Bagging, Averaged, Cart and TreeModel describe the parameters."""

    criterion: str = "squared_error"


@dataclass(kw_only=True, eq=False, repr=False)
class RandomForestClassifier(Averaged, MeanClassifier):
    """Each split draws its own columns. Averaged, Cart and TreeModel describe the parameters."""

    max_features: int | float | str | None = "sqrt"


@dataclass(kw_only=True, eq=False, repr=False)
class RandomForestRegressor(Averaged, MeanRegressor):
    """Each split draws its own columns. Averaged, Cart and TreeModel describe the parameters."""

    criterion: str = "squared_error"
    max_features: int | float | str | None = "sqrt"


def _bagging_settings(size: Size, given: Parameters) -> Parameters:
    """A tree draws up to 80 sqrt(rows) rows, and with large leaves a smaller share."""
    share = min(1.0, round(80 / size.rows**0.5, 2) or 0.01)
    settings = {"n_estimators": 50, "min_samples_leaf": _LARGE_LEAF}
    if given.get("min_samples_leaf", _LARGE_LEAF) >= _LARGE_LEAF:
        return settings | {"max_samples": min(share, 0.3), "smoothing": 10.0}
    return settings | {"max_samples": share, "smoothing": 1.0}


def _forest_settings(size: Size, given: Parameters) -> Parameters:
    """Drawn columns already vary the trees, and distinct rows let small leaves cut finer."""
    fine = given.get("min_samples_leaf", _LARGE_LEAF) < _LARGE_LEAF
    return _bagging_settings(size, given) | {
        "n_estimators": 100 if fine and size.rows >= 5_000 else 200,
        "bootstrap": given.get("oob_score", False) or not fine,
    }


def _forest_search(size: Size) -> dict[str, list[Any]]:
    """With few events, small leaves would mostly be chosen by luck."""
    if size.rows >= ROWS_FOR_ONE_SETTING or size.events < 300:
        return {}
    return {"min_samples_leaf": [_LARGE_LEAF, _LEAST_LEAF]}


def _bagging_search(size: Size) -> dict[str, list[Any]]:
    return {"min_samples_leaf": [_LARGE_LEAF, 50]} if size.rows < ROWS_FOR_ONE_SETTING else {}


FOREST = Kind(
    {"binary": RandomForestClassifier, "continuous": RandomForestRegressor},
    settings=_forest_settings,
    search=_forest_search,
    calibration="platt",
    opacity=3,
    recalls_rows=True,
)
BAGGING = Kind(
    {"binary": BaggingClassifier, "continuous": BaggingRegressor},
    settings=_bagging_settings,
    search=_bagging_search,
    calibration="platt",
    opacity=3,
    recalls_rows=True,
)
