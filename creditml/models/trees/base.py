"""What all models made of trees share: their bins, their fitted arrays, and how those score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.binning import BINS, Binned
from creditml.kernels.predictor import Trees
from creditml.models.attribution import Means, Method
from creditml.models.base import Estimator, Label, Rows
from creditml.models.inputs import Bounds, Choices, count_levels
from creditml.models.trees.bins import bin_rows, find_edges
from creditml.models.trees.flat import are_sound, leaf_values, score_rows
from creditml.models.trees.shapley import shapley_values

ROUNDS = Bounds(1, 100_000, whole=True)
ROWS_FOR_ONE_SETTING = 250_000  # From here on, a default search would cost too much time.


@dataclass(kw_only=True, eq=False, repr=False)
class TreeModel(Estimator):
    """Trees on at most `max_bins` bins a column, cut at weighted quantiles.

    NaN is a blank, and goes to the side of each split that fits it best. A column in
    `categorical_features` holds codes 0, 1, ..., which are split into two sets. Blanks and codes
    that a split did not see follow its heavier side. `min_samples_leaf` counts rows, whatever
    their weight, and `feature_importances_` is each column's share of the gain. With
    `splitter="random"`, a split tries one random cut of each column, which smooths an ensemble.
    """

    max_depth: int | None = None
    min_samples_leaf: int = 1
    splitter: str = "best"
    max_bins: int = 255
    categorical_features: Sequence[int] | None = None
    random_state: int | None = 0

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        "max_depth": Bounds(1, whole=True, optional=True),
        "min_samples_leaf": Bounds(1, whole=True),
        "splitter": Choices(("best", "random")),
        "max_bins": Bounds(2, BINS - 1, whole=True),
        "random_state": Bounds(0, whole=True, optional=True),
    }
    stored: ClassVar[tuple[str, ...]] = (
        "edges_", "moves_", "starts_", "leaf_values_", "leaf_covers_", "feature_importances_",
    )  # fmt: skip
    takes_blanks = True

    def explain(self, labels: list[Label]) -> dict[str, dict[str, Any]]:
        names = [label.name for label in labels]
        return {"importances": {"feature": names, "gain_share": self.feature_importances_}}

    def exact_method(self) -> Method | None:
        return Method("TreeSHAP", self._parts)

    def _parts(self, features: Floats, means: Means) -> tuple[Floats, float]:
        return shapley_values(self._trees, self.edges_, frozen(features))

    def _bin(self, parts: list[Rows]) -> Binned:
        """Learn the edges from the first part, and bin all."""
        levels = count_levels(parts[0].features, self.categorical_features, blanks=True)
        edges, medians = find_edges(parts[0], levels, self.max_bins)
        self.edges_: Floats = edges
        return bin_rows([part.features for part in parts], edges, medians, levels)

    def _keep(self, trees: Trees, gains: Floats) -> None:
        self.moves_: Ints = trees.moves
        self.starts_: Ints = trees.starts
        self.leaf_values_: Floats = trees.values
        self.leaf_covers_: Floats = trees.covers
        self.feature_importances_: Floats = gains / (gains.sum() or 1)

    @property
    def _trees(self) -> Trees:
        return Trees(self.moves_, self.starts_, self.leaf_values_, self.leaf_covers_)

    def _summed(self, X: Any) -> Floats:
        """For each row, the sum of its leaves' values."""
        features = self._scoring_matrix(X)
        return score_rows(leaf_values, self._trees, self.edges_, features)

    def _is_sound(self) -> bool:
        edges, columns = self.edges_, self.n_features_in_
        shaped = edges.dtype == np.float64 and edges.shape == (columns, BINS) and columns > 0
        return shaped and are_sound(self._trees, columns)


def unit_of(values: Floats) -> float:
    """A power of two near the largest value. Dividing by it is exact, and keeps squares finite."""
    return float(np.ldexp(0.5, np.frexp(np.abs(values).max())[1]))
