"""One column's histogram in one node, in a time that follows the rows and not the bins."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from creditml.kernels.arrays import Bytes, Ints, RowList, int64
from creditml.kernels.binning import BINS
from creditml.kernels.jit import kernel
from creditml.kernels.masks import WORD, count_bits, mask_of

TALLY_ROOM = BINS + 8
_AT_ONCE = 4


class Slate(NamedTuple):
    """Where one column is tallied. Each has BINS elements, which are zeros between calls."""

    cells: Ints
    counts: Ints
    seen: Bytes


def clean_slate() -> Slate:
    return Slate(np.zeros(BINS, np.int64), np.zeros(BINS, np.int64), np.zeros(BINS, np.uint8))


@kernel(inline=True)
def tally_column(
    column: Bytes, packed: Ints, rows: RowList, counted: bool, slate: Slate, out: Ints
) -> int:
    """Write the three arrays of a Tally into `out` (3 x TALLY_ROOM), and return their length.

    `packed` is in the order of `rows`. The counts are left out unless `counted`.
    """
    cells, counts, seen = slate
    for place in range(len(rows)):
        code = column[rows[place]]
        cells[code] += packed[place]
        seen[code] = 1
        if counted:
            counts[code] += 1
    length = _list_bins(seen, out[2])
    for place in range(length):
        found = np.uint64(out[2, place])
        out[0, place], cells[found] = cells[found], 0
        if counted:
            out[1, place], counts[found] = counts[found], 0
    for other in range(BINS):
        seen[other] = 0
    return length


@kernel(inline=True)
def _list_bins(seen: Bytes, listed: Ints) -> int:
    """List bin 0 and the bins that were seen. Writing past their end saves most branches."""
    length = 0
    for first in range(0, BINS, WORD):
        bits, place = mask_of(seen, first) | (first == 0), length
        length += count_bits(bits)
        while True:
            for offset in range(_AT_ONCE):
                listed[np.uint64(place + offset)] = first + trailing_zeros(bits)
                bits &= bits - 1
            place += _AT_ONCE
            if not bits:
                break
    return int64(length)
