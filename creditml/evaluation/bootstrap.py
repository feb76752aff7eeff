"""Bootstrap bands for totals, at a cost that does not grow with the number of draws times rows."""

import math

import numpy as np

from creditml.evaluation.cells import checked_cells
from creditml.evaluation.splitters import numbered
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.tallies import add_by_bundle, count_draws

_BUNDLES = 1000
_DRAWS = 1000


class Bootstrap:
    """Resamples rows, or groups where there are any.

    The units are dealt at random into at most 1,000 bundles, which are then resampled. Bundles are
    as independent as their units, so a total keeps its variance.
    """

    def __init__(self, rows: int, groups: Ints | None, seed: int) -> None:
        random = np.random.default_rng(seed)
        unit = None if groups is None else numbered(groups)
        units = rows if unit is None else int(unit.max()) + 1
        # Nearly all bundles are full, since unequal sizes would add variance of their own.
        self._size = size = math.ceil(units / math.ceil(units / _BUNDLES))
        bundles = np.resize(np.arange(size, dtype=np.uint16), units)
        random.shuffle(bundles)
        self._bundle = bundles if unit is None else bundles[unit]
        self._counts = np.zeros((_DRAWS, size), np.float32)
        count_draws(int(random.integers(2**63)), self._counts)

    def sums(self, values: Floats, cells: Ints, count: int) -> Floats:
        """Cells x bundles: the sum of the `values` of the rows in each of `count` cells."""
        sums, rows = np.zeros((count, self._size)), len(self._bundle)
        assert len(values) == rows
        add_by_bundle(self._bundle, checked_cells(cells, count, rows), frozen(values), sums)
        return sums

    def band(self, sums: Floats) -> Floats:
        """The totals over the last axis of `sums`, then their lower and upper 95% limits.

        Each call reads all the draws, so one call with many totals is quickest.
        """
        # Only what exceeds the part common to all bundles is drawn, so single precision is ample.
        # Centring on the mean would blur a limit of exactly 0, which marks a tie.
        common = np.clip(0.0, sums.min(axis=-1), sums.max(axis=-1))
        excess = (sums - common[..., None]).reshape(-1, self._size)
        # A power of two brings it into single precision's range, and loses no digit.
        scale = np.ldexp(1.0, np.frexp(np.abs(excess).max(axis=1))[1])
        drawn = np.sort((excess / scale[:, None]).astype(np.float32) @ self._counts.T)
        limits = (np.quantile(drawn, [0.025, 0.975], axis=1) * scale).reshape(2, *common.shape)
        return np.array([sums.sum(axis=-1), *(common * self._size + limits)])
