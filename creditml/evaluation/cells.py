"""Rows in cells, such as grades or bins, and what became of those in each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from creditml.evaluation.metrics import Scored
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.tallies import add_outcomes, count_edges


class Tally(NamedTuple):
    """Sums, each as cells x (rows with a target of 0, rows with a target of 1)."""

    rows: Floats
    weight: Floats
    squared_weight: Floats
    predicted: Floats  # Weighted.


def edges_below(values: Floats, edges: ArrayLike) -> Ints:
    """How many of a few `edges` lie below each value. None lies below NaN."""
    counts = np.zeros(len(values), np.int64)
    count_edges(frozen(values), frozen(edges), counts)
    return counts


def edges_reached(values: Floats, edges: ArrayLike) -> Ints:
    """How many of a few `edges` lie at or below each value."""
    return edges_below(values, np.nextafter(edges, -np.inf))


def tally(scored: Scored, cells: ArrayLike, count: int) -> Tally:
    predictions, target, weight = map(frozen, scored[:3])
    assert len(predictions) == len(target) == len(weight)
    sums = np.zeros((count, 2, len(Tally._fields)))
    add_outcomes(checked_cells(cells, count, len(target)), predictions, target, weight, sums)
    return Tally(*np.moveaxis(sums, 2, 0))


def checked_cells(cells: ArrayLike, count: int, rows: int) -> Ints:
    """The cells, ready for a kernel, which checks no index."""
    cells = frozen(cells, np.int64)
    assert cells.shape == (rows,) and cells.view(np.uint64).max(initial=0) < count
    return cells
