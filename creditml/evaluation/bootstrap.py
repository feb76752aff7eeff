"""Bootstrap bands for totals, at a cost that does not grow with the number of draws times rows."""

import math

import numpy as np

from creditml.kernels.arrays import Floats, Ints

_BUNDLES = 1000
_DRAWS = 1000


class Bootstrap:
    """Resamples rows, or groups where there are any.

    The units are dealt at random into at most 1,000 bundles, which are then resampled. Bundles are
    as independent as their units, so a total keeps its variance.
    """

    def __init__(self, rows: int, groups: Ints | None, seed: int) -> None:
        random = np.random.default_rng(seed)
        unit = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
        units = int(unit.max()) + 1
        # Nearly all bundles are full, since unequal sizes would add variance of their own.
        self._size = size = math.ceil(units / math.ceil(units / _BUNDLES))
        self._bundle = (random.permutation(units) % size)[unit]
        picks = random.integers(size, size=(_DRAWS, size)) + size * np.arange(_DRAWS)[:, None]
        self._counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape) * 1.0

    def sums(self, values: Floats, cell: Ints, cells: int) -> Floats:
        """Bundles x cells: the sum of the `values` of the rows in each cell."""
        flat = np.bincount(self._bundle * cells + cell, values, self._size * cells)
        return np.asarray(flat, np.float64).reshape(self._size, cells)

    def band(self, sums: Floats) -> tuple[Floats, Floats, Floats]:
        """The totals of the columns of `sums`, and their lower and upper 95% limits."""
        low, high = np.quantile(self._counts @ sums, [0.025, 0.975], axis=0)
        return sums.sum(axis=0), low, high
