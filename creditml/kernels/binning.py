"""Finding a value's place among at most 255 sorted edges."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Flags, Floats, Ints
from creditml.kernels.jit import kernel

BINS = 256  # Bin 0 holds blanks. An array of edges has this length, padded with infinity.
_BLOCK = 256


class Binned(NamedTuple):
    """The training rows, as bins."""

    by_row: Bytes
    by_column: Bytes  # Any validation rows follow the training rows here.
    bin_counts: Ints
    categorical: Flags


@kernel(inline=True)
def _edges_below(edges: Floats, value: float) -> np.uint64:
    """Binary search in eight steps with no branch, so that several run at once."""
    place = np.uint64(0)
    for level in range(7, -1, -1):
        probe = place + np.uint64((1 << level) - 1)
        place += np.uint64(edges[probe] < value) << np.uint64(level)
    return place


@kernel()
def fill_bins(features: Floats, span: tuple[int, int], edges: Floats, bins: Bytes, at: int) -> None:
    """Write the rows' bins into `bins` (columns x rows), starting at row `at` there."""
    for start in range(span[0], span[1], _BLOCK):
        for column in range(len(edges)):
            values = features[start : min(start + _BLOCK, span[1]), column]
            out = bins[column, at + start - span[0] :]
            for row in range(len(values)):
                value = values[row]
                out[row] = (_edges_below(edges[column], value) + np.uint64(1)) * (value == value)


@kernel()
def transpose_bins(by_column: Bytes, span: tuple[int, int], by_row: Bytes) -> None:
    for start in range(span[0], span[1], _BLOCK):
        for column in range(len(by_column)):
            source = by_column[column, start : min(start + _BLOCK, span[1])]
            out = by_row[start:]
            for row in range(len(source)):
                out[row, column] = source[row]


@kernel()
def apply_pieces(values: Floats, edges: Floats, pieces: Floats, blank: float, out: Floats) -> None:
    """Overwrite `out` with a piecewise linear function of `values`, and `blank` for NaN.

    A row of `pieces` is (origin, level, slope), for the values with that many edges below them.
    """
    for row in range(len(values)):
        value = values[row]
        piece = _edges_below(edges, value)
        rise = (value - pieces[piece, 0]) * pieces[piece, 2]
        mapped = pieces[piece, 1] + (rise if rise == rise else 0.0)  # Infinity x 0 is NaN.
        out[row] = mapped if value == value else blank
