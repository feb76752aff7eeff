"""Grid search, and the choice of a number of rounds from several folds."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from creditml.kernels.arrays import Floats


def grid_points(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination of the values. An empty grid has one point, which sets nothing."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def best_round_count(curves: Sequence[Floats], sizes: Sequence[float]) -> int:
    """The number of rounds with the lowest loss over all folds; one that stopped keeps its last.

    One count serves every fold. Each fold's own best would flatter its predictions.
    """
    longest = max(map(len, curves))
    padded = [np.pad(curve, (0, longest - len(curve)), mode="edge") for curve in curves]
    return int(np.average(padded, axis=0, weights=sizes).argmin()) + 1
