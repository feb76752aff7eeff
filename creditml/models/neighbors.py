"""K nearest neighbours, for two classes and for a continuous target."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats
from creditml.models.base import Classifier, Estimator, Regressor
from creditml.models.inputs import Bounds, Choices
from creditml.models.kind import Kind, Parameters, Size
from creditml.models.nearest import Index, Neighbours, finite
from creditml.models.odds import clipped_log_odds


@dataclass(kw_only=True, repr=False, eq=False)
class _Neighbors(Estimator):
    n_neighbors: int | None = None
    weights: str = "uniform"
    metric: str = "minkowski"
    p: int = 2
    smoothing: float = 0.0

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        "n_neighbors": Bounds(1, whole=True, optional=True),
        "weights": Choices(("uniform", "distance")),
        "metric": Choices(("minkowski", "euclidean", "manhattan")),
        "p": Bounds(1, 2, whole=True),
        "smoothing": Bounds(0),
    }
    stored: ClassVar[tuple[str, ...]] = ("rows_", "places_", "target_", "weight_", "n_neighbors_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        features = finite(self._training_matrix(X))
        target, weight = self._outcomes(y, sample_weight, len(features))
        places = np.flatnonzero(weight)
        self.n_neighbors_ = _within(self.n_neighbors or round(math.sqrt(len(places))), len(places))
        self.rows_, self.places_, self.target_ = features[places], places, target[places]
        self.weight_ = weight[places] / weight[places].mean()
        return self._prepare()

    def restore(self, state: Mapping[str, Any]) -> Self:
        return super().restore(state)._prepare()

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances to each row's neighbours and their places in the training X, nearest first.

        Of rows at one distance, the earliest comes first. Without X, the queries are the training
        rows that have weight, and none is its own neighbour.
        """
        self._require_fit()
        self.bounds["n_neighbors"].check("n_neighbors", n_neighbors)
        wanted = _within(n_neighbors or self.n_neighbors_, len(self.rows_) - (X is None))
        if X is None:
            distances, rows = self._index.nearest_others(self.rows_, wanted)
        else:
            distances, rows = self._index.nearest(finite(self._scoring_matrix(X)), wanted)
        return (distances, self.places_[rows]) if return_distance else self.places_[rows]

    def forecast(self, X: Any) -> Floats:
        queries = finite(self._scoring_matrix(X))
        return np.concatenate(self._index.map(self._vote, queries, self.n_neighbors_))

    def _prepare(self) -> Self:
        manhattan = self.metric == "manhattan" or (self.metric == "minkowski" and self.p == 1)
        self._weighted = self.weight_ * self.target_
        self._mean = self._weighted.sum() / self.weight_.sum()
        tallies = np.column_stack([np.ones(len(self.rows_)), self.weight_, self._weighted])
        self._index = Index(self.rows_, manhattan, tallies.astype(float))
        return self

    def _vote(self, found: Neighbours) -> Floats:
        distances, (others, others_weight, others_weighted) = found.distances, found.left_out.T
        # Rows that tie for the last places share them equally, so their order plays no part.
        last = distances == distances.max(axis=1, keepdims=True)
        places = last.sum(axis=1)
        share = places / (places + others)
        votes = np.where(last, share[:, None], 1.0)
        if self.weights == "distance":
            nearest = distances.min(axis=1, keepdims=True)
            closeness = np.divide(nearest, distances, out=np.ones_like(votes), where=distances > 0)
            votes, share = votes * closeness, share * closeness.min(axis=1)
        total = (votes * self._weighted[found.rows]).sum(axis=1) + share * others_weighted
        weight = (votes * self.weight_[found.rows]).sum(axis=1) + share * others_weight
        return (total + self.smoothing * self._mean) / (weight + self.smoothing)

    def _is_sound(self) -> bool:
        self.check_parameters()
        count = len(self.rows_)
        return (
            self.rows_.shape == (count, self.n_features_in_)
            and self.rows_.dtype == np.float64
            and self.places_.shape == self.target_.shape == self.weight_.shape == (count,)
            and isinstance(self.n_neighbors_, int)
            and 1 <= self.n_neighbors_ <= count
            and bool(np.isfinite(self.rows_).all())
        )


class KNeighborsClassifier(_Neighbors, Classifier):
    """The probability of the second class is its weighted share among a row's nearest rows.

    `n_neighbors` defaults to the square root of the number of rows. Neighbours are exact, by
    Euclidean distance or, with `metric = "manhattan"` or `p = 1`, by Manhattan distance. Rows that
    tie for the last place share its vote. A vote counts the row's sample weight, over its distance
    if `weights = "distance"`, and a row of no weight is no neighbour. `smoothing` adds that many
    votes at the training mean, which keeps probabilities off 0 and 1.
    """

    stored = (*_Neighbors.stored, "classes_")

    def predict_proba(self, X: Any) -> Floats:
        second = self.forecast(X)
        return np.column_stack([1 - second, second])

    def predict(self, X: Any) -> np.ndarray:
        """The class with the majority. An even vote goes to the first."""
        second = self.forecast(X) > 0.5
        return self.classes_[second.astype(int)]

    def decision_function(self, X: Any) -> Floats:
        return clipped_log_odds(self.forecast(X))


class KNeighborsRegressor(_Neighbors, Regressor):
    """The weighted mean target of a row's nearest rows. See `KNeighborsClassifier`."""


def _within(wanted: int, rows: int) -> int:
    if wanted > rows:
        raise CreditmlError(
            f"n_neighbors is {wanted:,}, but there are only {rows:,} rows to choose from. Lower it."
        )
    return int(wanted)


def _settings(size: Size, given: Parameters) -> Parameters:
    return {"smoothing": 2.0}


def _search(size: Size) -> dict[str, list[Any]]:
    """Around the square root of the rows, and well above it, which rare events call for."""
    counts = (min(round(math.sqrt(size.rows) * times), size.rows // 4) for times in (0.5, 1, 2, 4))
    # Manhattan distance lets no single column, such as a category's evidence, decide.
    return {"n_neighbors": sorted({max(1, count) for count in counts}), "p": [1]}


KIND = Kind(
    {"binary": KNeighborsClassifier, "continuous": KNeighborsRegressor},
    transform="rank",
    settings=_settings,
    search=_search,
    calibration="platt",
    keeps_rows=True,
    recalls_rows=True,
)
