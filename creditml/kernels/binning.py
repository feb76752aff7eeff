"""Cutting columns into bins, and coding their values as bytes."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Flags, Floats, Ints, frozen
from creditml.kernels.jit import kernel
from creditml.kernels.searching import room_to_search, search_bins

BINS = 256  # Bin 0 holds blanks. An array of edges has this length, padded with infinity.
_BLOCK = 64
_NEARLY = 1 - 1e-10  # Rounding in a sum of weights follows row order, and must not settle a tie.


class Binned(NamedTuple):
    """The training rows, as bins."""

    by_row: Bytes
    by_column: Bytes  # Any validation rows follow the training rows here.
    medians: Floats  # columns x BINS: where each bin of a numeric column lies.
    bin_counts: Ints
    categorical: Flags


@kernel()
def fill_edges(ordered: Floats, running: Floats, bins: int, edges: Floats) -> int:
    """Write the cuts into at most `bins` bins of equal weight, and count them.

    `ordered` is sorted, and `running` sums its weights. Values that are not finite are left out.
    Cuts fall halfway between values, and few values get a bin each.
    """
    first, last = 0, len(ordered) - 1
    while first <= last and not ordered[last] < np.inf:
        last -= 1
    while first <= last and ordered[first] == -np.inf:
        first += 1
    rises = count = 0
    for place in range(first, last):
        rises += ordered[np.uint64(place)] < ordered[np.uint64(place + 1)]
    part, goal, before = 1, 1 / bins, running[first - 1] if first else 0.0
    for place in range(first, last):
        lower, upper = ordered[np.uint64(place)], ordered[np.uint64(place + 1)]
        share = (running[np.uint64(place)] - before) / (running[last] - before)
        due = part < bins and (share >= goal or upper == ordered[last])
        if (due or rises < bins) and lower < upper:
            middle = lower / 2 + upper / 2
            edges[count] = middle if middle < upper else lower
            count += 1
            while share >= goal:
                part += 1
                goal = part / bins
    return count


@kernel()
def fill_medians(ordered: Floats, running: Floats, edges: Floats, medians: Floats) -> None:
    """Write the weighted median of each bin but the blanks'. The rest is as `fill_edges` has it."""
    stop = np.uint64(0)
    before, one = 0.0, np.uint64(1)
    for place in range(BINS - 1):
        start = stop
        while stop < len(ordered) and ordered[stop] <= edges[place]:
            stop += one
        if stop > start:
            half, before = before / 2 + running[stop - one] / 2, running[stop - one]
            middle = start
            while middle + one < stop and running[middle] < half * _NEARLY:
                middle += one
            medians[place + 1] = ordered[middle]


def fill_bins(
    features: Floats,
    span: tuple[int, int],
    edges: Floats,
    bins: Bytes,
    at: int,
    wanted: Flags | None = None,
) -> None:
    """Write the rows' bins into `bins` (columns x rows), starting at row `at` there.

    A bin is 1 + the number of edges below the value. Given `wanted`, which marks some of `edges`,
    it may be a lower one between the same marked edges, and a column with no mark is not written.
    """
    features, wanted = frozen(features), np.ones(edges.shape, bool) if wanted is None else wanted
    # Given flat, rows and columns in either order need the kernel compiled only once.
    steps = (features.shape[1], 1) if features.flags.c_contiguous else (1, len(features))
    flat = features.ravel("K")[span[0] * steps[0] :]
    guides = room_to_search(np.flatnonzero(wanted.any(axis=1)))
    search_bins(flat, steps, span[1] - span[0], frozen(edges), wanted, guides, bins, at)


def apply_pieces(values: Floats, edges: Floats, pieces: Floats, blank: float, out: Floats) -> None:
    """Overwrite `out` with a piecewise linear function of `values`, and `blank` for NaN.

    A row of `pieces` is (origin, level, slope), for the values with that many edges below them.
    """
    bins = np.empty((1, len(values)), np.uint8)
    fill_bins(values[:, None], (0, len(values)), edges[None], bins, 0)
    _apply_pieces(values, bins[0], pieces, blank, out)


@kernel()
def transpose_bins(by_column: Bytes, span: tuple[int, int], by_row: Bytes) -> None:
    for start in range(span[0], span[1], _BLOCK):
        for column in range(len(by_column)):
            source = by_column[column, start : min(start + _BLOCK, span[1])]
            out = by_row[start:]
            for row in range(len(source)):
                out[row, column] = source[row]


@kernel()
def _apply_pieces(values: Floats, bins: Bytes, pieces: Floats, blank: float, out: Floats) -> None:
    for row in range(len(values)):
        value = values[row]
        piece = np.uint8((bins[row] - 1) * (value == value))
        rise = (value - pieces[piece, 0]) * pieces[piece, 2]
        mapped = pieces[piece, 1] + (rise if rise == rise else 0.0)  # Infinity x 0 is NaN.
        out[row] = mapped if value == value else blank
