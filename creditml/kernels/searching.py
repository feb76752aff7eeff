"""Finding each value's bin, among at most 255 sorted edges.

A column's range is cut into equal cells, and a guide tells how many edges lie in the cells before
each. That leaves a binary search among one cell's edges: a step or two, and eight at worst. Where
only a few edges matter, every value is compared with each of them, which vectorises.
"""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Flags, Floats, Ints, RowList, int64
from creditml.kernels.intrinsics import prefetch
from creditml.kernels.jit import kernel

_BLOCK = 128  # Rows that stay in the cache while their columns take turns.
_CELLS = 1024
_FEW = 8


class Guides(NamedTuple):
    """Room for the search. The first four have a row for each column that is binned."""

    columns: Ints
    starts: Bytes  # The edge at which each cell's search starts, or else the few edges to try.
    rulers: Floats  # Where the cells begin, and how many there are to a unit.
    sizes: Ints  # The number of edges that matter, and log2 of the search's first step.
    values: Floats  # A block of one column.
    places: RowList


def room_to_search(columns: Ints) -> Guides:
    count = len(columns)
    return Guides(
        columns, np.empty((count, _CELLS), np.uint8), np.empty((count, 2)),
        np.empty((count, 2), np.int64), np.empty(_BLOCK), np.empty(_BLOCK, np.uint32),
    )  # fmt: skip


@kernel()
def search_bins(
    flat: Floats,
    steps: tuple[int, int],
    rows: int,
    edges: Floats,
    wanted: Flags,
    guides: Guides,
    bins: Bytes,
    at: int,
) -> None:
    """See `fill_bins`. `steps` lead to the next row and the next column of `flat`."""
    columns, starts, rulers, sizes, block, places = guides
    for turn in range(len(columns)):
        column = columns[turn]
        sizes[turn, 0] = _list_edges(edges[column], wanted[column], starts[turn])
        if sizes[turn, 0] > _FEW:
            sizes[turn, 1] = _fill_guide(edges[column], starts[turn], rulers[turn])
    for start in range(0, rows, _BLOCK):
        values = block[: rows - start]
        for turn in range(len(columns)):
            column = columns[turn]
            first = start * steps[0] + column * steps[1]
            for row in range(turn % 4, _BLOCK, 4):  # Neighbours share the next block's lines.
                prefetch(flat, first + (row + _BLOCK) * steps[0])
            for row in range(len(values)):
                values[row] = flat[np.uint64(first + row * steps[0])]
            if sizes[turn, 0] > _FEW:
                _search(values, edges[column], starts[turn], rulers[turn], sizes[turn, 1], places)
            else:
                _compare(values, edges[column], starts[turn, : sizes[turn, 0]], places)
            out = bins[column, at + start :]
            for row in range(len(values)):
                out[row] = (places[row] + 1) * (values[row] == values[row])


@kernel(inline=True)
def _compare(values: Floats, edges: Floats, listed: Bytes, places: RowList) -> None:
    for row in range(len(values)):
        places[row] = 0
    for place in range(len(listed)):
        edge, above = edges[listed[place]], np.uint32(listed[place] + 1)
        for row in range(len(values)):
            places[row] = above if edge < values[row] else places[row]


@kernel(inline=True)
def _search(
    values: Floats, edges: Floats, starts: Bytes, ruler: Floats, top: int, places: RowList
) -> None:
    """All values take each step in turn, so that none waits for its last."""
    origin, scale = ruler[0], ruler[1]
    for row in range(len(values)):
        places[row] = _cell(values[row], origin, scale)
    probes = edges[(1 << top) - 1 :]
    for row in range(len(values)):
        below = starts[places[row]]
        places[row] = below + ((probes[below] < values[row]) << top)
    for level in range(top - 1, -1, -1):
        probes = edges[(1 << level) - 1 :]
        for row in range(len(values)):
            places[row] += (probes[places[row]] < values[row]) << level


@kernel(inline=True)
def _list_edges(edges: Floats, wanted: Flags, listed: Bytes) -> int:
    count = 0
    for place in range(len(edges) - 1):
        listed[count] = place
        count += wanted[place] & (edges[place] < np.inf)
    return count


@kernel(inline=True)
def _fill_guide(edges: Floats, starts: Bytes, ruler: Floats) -> int:
    """Overwrite `starts` and `ruler`, and return log2 of the first step."""
    count = fullest = top = before = 0
    for place in range(len(edges) - 1):
        count += edges[place] < np.inf
    # The outer edges are left to the outer cells, so that a code such as -9999 stretches nothing.
    origin, scale = edges[2], _CELLS / (edges[count - 3] - edges[2])
    ruler[0], ruler[1] = origin, scale if 0 < scale < np.inf else 0.0
    for cell in range(_CELLS):
        starts[cell] = 0
    for place in range(count):
        home = _cell(edges[place], origin, ruler[1])
        starts[home] += 1
        fullest = max(fullest, int64(starts[home]))
    while 2 << top <= fullest:
        top += 1
    for cell in range(_CELLS):
        starts[cell], before = min(before, len(edges) - (2 << top)), before + int64(starts[cell])
    return top


@kernel(inline=True)
def _cell(value: float, origin: float, scale: float) -> np.uint32:
    """It never falls as the value rises, whatever the rounding. NaN is in cell 0."""
    cell = (value - origin) * scale
    cell = cell if cell > 0 else 0.0
    return np.uint32(np.int32(cell if cell < _CELLS - 1 else _CELLS - 1.0))
