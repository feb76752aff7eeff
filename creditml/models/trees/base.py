"""What all models made of trees share: their bins, their fitted arrays, and how those score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from creditml.kernels.arrays import Bytes, Floats, Ints, RowList, frozen
from creditml.kernels.binning import BINS, Binned
from creditml.kernels.predictor import BLOCK, COLUMN, LEAF, MOST_LEAVES, NEW_LEAF, Trees, add_trees
from creditml.kernels.threads import parallel_map, spans, thread_count
from creditml.kernels.walk import ABREAST, Trail, walk_tree
from creditml.models.attribution import Means, Method
from creditml.models.base import Estimator, Label, Rows
from creditml.models.inputs import Bounds, Choices, count_levels
from creditml.models.trees.bins import bin_rows, bins_by_row, find_edges
from creditml.models.trees.shapley import shapley_values

ROUNDS = Bounds(1, 100_000, whole=True)
ROWS_FOR_ONE_SETTING = 250_000  # From here on, a default search would cost too much time.
_MOST_WALKERS = 2**16  # Rows that share the work of linking a tree.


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
        self.edges_: Floats = find_edges(parts[0], levels, self.max_bins)
        return bin_rows([part.features for part in parts], self.edges_, levels)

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
        trees, scores = self._trees, np.zeros(len(features))

        def sweep(span: tuple[int, int]) -> None:
            bins, leaves = np.empty((len(self.edges_), BLOCK), np.uint8), np.empty(BLOCK, np.uint8)
            add_trees(features, span, self.edges_, trees, bins, leaves, scores)

        def walk(span: tuple[int, int]) -> None:
            rows = np.arange(span[1] - span[0], dtype=np.uint32)
            by_row, trail = bins_by_row(features, span, self.edges_), trail_for(trees)
            for tree in range(len(trees.values)):
                walk_tree(trees, tree, by_row, rows, trail, scores[slice(*span)])

        if trees.values.shape[1] <= MOST_LEAVES:
            parallel_map(sweep, spans(len(features), 4 * BLOCK))
        else:
            pieces = thread_count() * (len(features) // (thread_count() * _MOST_WALKERS) + 1)
            parallel_map(walk, spans(len(features), len(features) // pieces + 1))
        return scores

    def _is_sound(self) -> bool:
        moves, starts, values, edges = self.moves_, self.starts_, self.leaf_values_, self.edges_
        return bool(
            moves.dtype == starts.dtype == np.int64
            and values.dtype == edges.dtype == self.leaf_covers_.dtype == np.float64
            and values.shape == self.leaf_covers_.shape
            and np.isfinite([values, self.leaf_covers_]).all()
            and edges.shape == (self.n_features_in_, BINS)
            and values.ndim == 2
            and values.size > 0
            and edges.size > 0
            and starts.shape == (len(values) + 1,)
            and moves.shape == (starts[-1], 5)
            and np.all(np.diff(starts, prepend=0) >= 0)
            and np.all(moves >= 0)
            and np.all(moves < [*[values.shape[1]] * 2, self.n_features_in_, BINS, BINS])
            and _are_trees(moves, starts)
        )


def _are_trees(moves: Ints, starts: Ints) -> bool:
    """Whether each split makes a later leaf than the last, with its moves side by side."""
    steps = np.diff(moves[:, [NEW_LEAF, LEAF, COLUMN]], axis=0)
    in_order = (steps[:, 0] > 0) | ~steps.any(axis=1) | np.isin(np.arange(1, len(moves)), starts)
    return bool(in_order.all() and np.all(moves[:, LEAF] < moves[:, NEW_LEAF]))


def join_trees(batches: Sequence[Trees]) -> Trees:
    """All the trees in order, each with room for as many leaves as the largest."""
    counts = np.concatenate([np.diff(batch.starts) for batch in batches])
    values, covers = np.zeros((2, len(counts), max(batch.values.shape[1] for batch in batches)))
    first = 0
    for batch in batches:
        trees, leaves = batch.values.shape
        values[first : first + trees, :leaves] = batch.values
        covers[first : first + trees, :leaves] = batch.covers
        first += trees
    moves = np.concatenate([batch.moves for batch in batches])
    return Trees(moves, np.append(0, np.cumsum(counts)), values, covers)


def trail_for(trees: Trees) -> Trail:
    leaves, moves = trees.values.shape[1], np.diff(trees.starts).max()
    sizes = 4 * (leaves + moves), leaves, *[ABREAST] * 4
    return Trail(*(np.empty(size, np.uint32) for size in sizes))


def leaf_values(trees: Trees, tree: int, by_row: Bytes, rows: RowList | None = None) -> Floats:
    """One tree's value for each of the binned rows, or for the given `rows` and 0 for the rest."""
    values = np.zeros(len(by_row))
    rows = np.arange(len(by_row), dtype=np.uint32) if rows is None else rows
    walk_tree(trees, tree, by_row, rows, trail_for(trees), values)
    return values


def unit_of(values: Floats) -> float:
    """A power of two near the largest value. Dividing by it is exact, and keeps squares finite."""
    return float(np.ldexp(0.5, np.frexp(np.abs(values).max())[1]))
