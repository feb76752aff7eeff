"""Averages of trees that are grown on resampled rows: bagging and the random forest."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.binning import Binned
from creditml.kernels.forest import Sampling
from creditml.kernels.predictor import Trees
from creditml.kernels.threads import parallel_map, spans, thread_count
from creditml.models.base import Classifier, Rows
from creditml.models.inputs import Bounds, Choices
from creditml.models.kind import Kind, Parameters, Size
from creditml.models.trees.base import ROUNDS, ROWS_FOR_ONE_SETTING
from creditml.models.trees.cart import Cart, MeanClassifier, MeanRegressor, check_portion, portion
from creditml.models.trees.flat import join_trees, leaf_values
from creditml.models.trees.grower import rows_left_out

_LEAST_DRAWS = 20_000  # Rows, over all its trees, that repay a job's room and its thread.
_BATCHES = 16  # Of trees, whose out-of-bag forecasts are summed on one thread.
_LEAST_LEAF = 5  # A smaller leaf would tell a model file's reader about single borrowers.
_LARGE_LEAF = 15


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
        salts = np.random.default_rng(self.random_state).integers(2**63, size=self.n_estimators)
        drawn = portion("max_samples", self.max_samples, len(rows.target))
        sampling = Sampling(drawn, bool(self.bootstrap), self._columns_of_a_tree())

        def grow(some: Ints) -> list[tuple[Trees, Floats]]:
            return self._grower(data, rows.target, sampling).grow_many(rows.weight, some)

        jobs = min(len(salts), 2 * thread_count(), len(salts) * drawn // _LEAST_DRAWS + 1)
        batches = chain.from_iterable(parallel_map(grow, np.array_split(salts, jobs)))
        parts, gains = zip(*batches, strict=True)
        trees = join_trees(parts)
        if self.oob_score:
            self._judge(rows, *_out_of_bag(trees, data, rows.weight, sampling, salts))
        self._keep(trees, np.concatenate(gains).sum(axis=0))
        return self

    def _columns_of_a_tree(self) -> int:
        return self.n_features_in_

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

    def _columns_of_a_tree(self) -> int:
        return self._column_count()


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


def _out_of_bag(
    trees: Trees, data: Binned, weight: Floats, sampling: Sampling, salts: Ints
) -> Floats:
    """For each row, the sum and the count of the trees that did not draw it."""

    def total(span: tuple[int, int]) -> Floats:
        sums = np.zeros((2, len(weight)))
        for tree, left_out in enumerate(
            rows_left_out(weight, sampling, salts[slice(*span)]), span[0]
        ):
            sums[0] += leaf_values(trees, data.by_column, tree) * left_out
            sums[1] += left_out
        return sums

    return reduce(np.add, parallel_map(total, spans(len(salts), -(-len(salts) // _BATCHES))))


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
