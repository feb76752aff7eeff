"""Each column's Shapley value in a sum of trees."""

from functools import cache

import numpy as np

from creditml.kernels.arrays import Floats
from creditml.kernels.binning import fill_bins
from creditml.kernels.predictor import Trees
from creditml.kernels.shapley import (
    BLOCK,
    LEAST_COVER,
    Path,
    Splits,
    add_shapley_values,
    link_splits,
)
from creditml.kernels.threads import parallel_map, spans


def shapley_values(trees: Trees, edges: Floats, features: Floats) -> tuple[Floats, float]:
    """Columns x rows, and the expected sum of the trees, from which they lead to each row's."""
    splits, values = _link(trees), np.empty(features.shape[::-1])
    levels = int(splits.heights.max()) + 1
    rules = _gauss_rules(min(levels, len(edges) + 1) // 2)

    def fill(span: tuple[int, int]) -> None:
        bins = np.empty((len(edges), span[1] - span[0]), np.uint8)
        fill_bins(features, span, edges, bins, 0)
        products, sums = np.empty((2, levels, rules.shape[2], BLOCK))
        path = Path(
            np.empty((levels, 4), np.int64), np.empty(levels), np.empty((levels, BLOCK)),
            products, sums, np.empty((levels, BLOCK), np.uint8),
        )  # fmt: skip
        add_shapley_values(trees, splits, rules, bins, path, out := np.zeros(bins.shape))
        values[:, slice(*span)] = out

    parallel_map(fill, spans(len(features), BLOCK))
    means = np.average(trees.values, axis=1, weights=np.maximum(trees.covers, LEAST_COVER))
    return values, float(means.sum())


def _link(trees: Trees) -> Splits:
    (count, leaves), moves = trees.values.shape, len(trees.moves)
    roots, heights = np.empty((2, count), np.int64)
    splits = Splits(
        roots, heights, np.empty((moves, 2), np.int64), np.empty((moves, 2)),
        np.empty(moves, np.int64),
    )  # fmt: skip
    link_splits(trees, splits, np.empty((leaves, 2), np.int64), np.empty(leaves))
    return splits


@cache
def _gauss_rules(most: int) -> Floats:
    """For each count up to `most`, that many points on 0..1 and their weights."""
    rules = np.zeros((most + 1, 2, most))
    for count in range(1, most + 1):
        points, weights = np.polynomial.legendre.leggauss(count)
        rules[count, :, :count] = (points + 1) / 2, weights / 2
    return rules
