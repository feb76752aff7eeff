"""Histograms of gradients by bin, and the partition of a leaf's rows.

A row's gradient and Hessian are whole numbers packed in one int64 (signed above, unsigned below).
A cell then takes one add, and sums are exact, so they cannot depend on the thread count.
"""

import numpy as np

from creditml.kernels.arrays import Bytes, Ints, RowList, int64
from creditml.kernels.binning import BINS
from creditml.kernels.intrinsics import prefetch
from creditml.kernels.jit import kernel

_AHEAD = 40  # Rows to prefetch: about one trip to memory.
_GROUP = 8


@kernel(inline=True)
def pack(gradient: int, hessian: int) -> int:
    return (gradient << 32) + hessian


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
