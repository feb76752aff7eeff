"""Weighted distributions of one column, which bins and transforms are cut from."""

from typing import NamedTuple

import numpy as np

from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.binning import fill_edges

_ENOUGH_ROWS = 100_000


class Distribution(NamedTuple):
    values: Floats  # Distinct, finite and ascending.
    shares: Floats  # The share of the weight at or below each.

    def places(self, parts: int) -> Ints:
        """Where in `values` the cuts into `parts` of equal weight fall, each place once."""
        return np.unique(np.searchsorted(self.shares, np.arange(1, parts) / parts))

    def edges(self, bins: int) -> Floats:
        """The cuts into at most `bins` bins, halfway between values. Few values get a bin each."""
        edges = np.empty(bins)
        return edges[: fill_edges(frozen(self.values), frozen(self.shares), int(bins), edges)]


def sample_rows(count: int, size: int = _ENOUGH_ROWS) -> Ints | slice:
    """All rows, or one from each of `size` equal stretches: the same ones for the same count."""
    if count <= size:
        return slice(None)
    offsets = np.random.default_rng(0).random(size)
    return np.minimum((np.arange(size) + offsets) * (count / size), count - 1).astype(np.int64)


def distribution(values: Floats, weight: Floats) -> Distribution:
    """The distribution of the finite values that have weight."""
    usable = np.isfinite(values) & (weight > 0)
    if not usable.all():
        values, weight = values[usable], weight[usable]
    if len(values) == 0:
        return Distribution(values, values)
    if weight.min() < weight.max():
        ranking = Ranking(values)
        running = ranking.below(weight)[1:]
        return Distribution(ranking.scores, running / running[-1])
    ordered = np.sort(values)
    if (rises := ordered[1:] != ordered[:-1]).all():
        return Distribution(ordered, np.arange(1.0, len(values) + 1) / len(values))
    last_of_tie = np.flatnonzero(np.append(rises, True))
    return Distribution(ordered[last_of_tie], (last_of_tie + 1) / len(values))


def rounded(values: Floats) -> list[float]:
    """To three digits, which a reader can type."""
    return [float(f"{value:.3g}") for value in values]
