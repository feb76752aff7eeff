"""Grids of settings, and the choice of a number of rounds from several folds."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats

Grid = Mapping[str, Sequence[Any]]


def linear_scale(first: float, last: float, count: int) -> list[Any]:
    """Evenly spaced values. They are whole numbers, each once, if both ends are."""
    return _like_ends(np.linspace(first, last, count), first, last)


def power_scale(first: float, last: float, count: int) -> list[Any]:
    """Values with a constant ratio. They are whole numbers, each once, if both ends are."""
    if min(first, last) <= 0:
        raise CreditmlError(f"A power scale from {first} to {last} needs both ends above 0.")
    return _like_ends(np.geomspace(first, last, count), first, last)


def _like_ends(values: Floats, first: float, last: float) -> list[Any]:
    whole = isinstance(first, int) and isinstance(last, int)
    return list(dict.fromkeys(round(v) if whole else float(f"{v:.12g}") for v in values.tolist()))


def grid_points(grid: Grid) -> list[dict[str, Any]]:
    """Every combination of the values. An empty grid has one point, which sets nothing."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def best_round_count(curves: Sequence[Floats], sizes: Sequence[float]) -> int:
    """The number of rounds with the lowest loss over all folds; one that stopped keeps its last.

    One count serves every fold. Each fold's own best would flatter its predictions.
    """
    longest = max(map(len, curves))
    padded = [np.pad(curve, (0, longest - len(curve)), mode="edge") for curve in curves]
    return int(np.average(padded, axis=0, weights=sizes).argmin()) + 1
