"""Histograms of gradients by bin, and the partition of a leaf's rows.

A row's gradient and Hessian are whole numbers packed in one int64 (signed above, unsigned below).
A cell then takes one add, and sums are exact, so they cannot depend on the thread count.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from creditml.kernels.arrays import Bytes, Ints, RowList, int64
from creditml.kernels.binning import BINS
from creditml.kernels.intrinsics import bits_of_float, prefetch
from creditml.kernels.jit import kernel

_AHEAD = 40  # Rows to prefetch: about one trip to memory.
_GROUP = 8
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest whole number in the low bits.
_FEW_ROWS = 200  # With fewer, noting the bins in use costs less than looking in all.


class Tally(NamedTuple):
    """One column's histogram in one leaf. The blanks come first, and empty bins may be left out."""

    cells: Ints
    counts: Ints  # The rows in each cell, or no elements if they were not counted.
    bins: Ints  # The bin of each cell.


class Slate(NamedTuple):
    """Where one column is tallied. It holds zeros between calls."""

    cells: Ints  # BINS
    counts: Ints
    used: Ints  # A bit for each bin.


@kernel(inline=True)
def pack(gradient: float, hessian: float) -> int:
    """The cell of the nearest whole numbers."""
    low_bits = bits_of_float(hessian + _ROUNDER) & (2**32 - 1)
    return (bits_of_float(gradient + _ROUNDER) << 32) + low_bits


@kernel(inline=True)
def unpack(cell: int) -> tuple[float, float]:
    return float(np.int32(cell >> 32)), float(np.uint32(cell))


@kernel()
def fill_histogram(by_row: Bytes, packed: Ints, rows: RowList, cells: Ints) -> None:
    """Overwrite `cells` (columns * BINS) with the sums of `packed` over `rows`."""
    columns = by_row.shape[1]
    for cell in range(len(cells)):
        cells[cell] = 0
    for place in range(len(rows)):
        coming = int64(rows[np.uint64(min(place + _AHEAD, len(rows) - 1))])
        prefetch(by_row, coming * columns)
        prefetch(by_row, coming * columns + columns - 1)
        prefetch(packed, coming)
        bins, pair = by_row[rows[place]], packed[rows[place]]
        for group in range(columns // _GROUP):  # A fixed count inside, which the compiler unrolls.
            for offset in range(_GROUP):
                column = np.uint64(group * _GROUP + offset)
                cells[column * np.uint64(BINS) + bins[column]] += pair
        for offset in range(columns % _GROUP):
            column = np.uint64(columns - 1 - offset)
            cells[column * np.uint64(BINS) + bins[column]] += pair


@kernel()
def tally_column(
    column: Bytes, bins: int, packed: Ints, rows: RowList, counted: bool, slate: Slate, out: Ints
) -> int:
    """Write the three arrays of a Tally into the rows of `out`, and return their length.

    `packed` is in the order of `rows`, and has no zero. The counts are 0 unless `counted`. The time
    follows the rows, however many `bins` there are.
    """
    cells, counts, used = slate
    few = len(rows) < min(_FEW_ROWS, bins)
    for place in range(len(rows)):
        code = column[rows[place]]
        cells[code] += packed[place]
        if counted:
            counts[code] += 1
        if few:
            used[np.uint64(code >> 6)] |= 1 << (code & 63)
    used[0] |= 1
    length = np.uint64(0)
    for word in range((bins + 63) >> 6):
        bits = used[word] if few else -1 if bins >= 64 * word + 64 else (1 << (bins & 63)) - 1
        used[word] = 0
        while bits:
            code = np.uint64(64 * word + trailing_zeros(bits))
            bits &= bits - 1
            cell, count = cells[code], counts[code]
            out[0, length], out[1, length], out[2, length] = cell, count, code
            length += np.uint64((cell != 0) | (code == 0))
            cells[code] = counts[code] = 0
    return int64(length)


@kernel()
def partition(column: Bytes, goes_right: Bytes, rows: RowList, spare: RowList) -> int:
    """Reorder `rows` to those that stay, then those that go right, and return how many stay."""
    left = right = np.uint64(0)
    for place in range(len(rows)):
        row = rows[place]
        side = np.uint64(goes_right[column[row]])
        rows[left] = spare[right] = row  # Writing to both sides avoids a branch.
        left += np.uint64(1) - side
        right += side
    moved = rows[left:]
    for place in range(len(moved)):
        moved[place] = spare[place]
    return int64(left)
