"""Histograms of gradients by bin, and the partition of a leaf's rows.

A row's gradient and Hessian are whole numbers packed in one int64 (signed above, unsigned below).
A cell then takes one add, and sums are exact, so they cannot depend on the thread count.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from creditml.kernels.arrays import Bytes, Ints, RowList, int64
from creditml.kernels.binning import BINS
from creditml.kernels.intrinsics import bits_of_float, float_from_bits, operation, prefetch
from creditml.kernels.jit import kernel

# Cells from one column to the next. With exactly BINS, the same bin of every other column would
# compete for one set of the cache, which can take three times as long.
STRIDE = BINS + 8
_AHEAD = 24  # Rows to prefetch: about one trip to memory.
_BAND, _BLOCK = 32, 1024  # The most columns and rows in a tile, whose cells stay in the cache.
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest whole number in the low bits.
_WHOLE_BITS = (1023 + 52) << 52  # Of 2^52, whose last digit counts ones.
_LOW_HALF = 2**32 - 1


class Tally(NamedTuple):
    """One column's histogram in one leaf. The blanks come first, and empty bins may be left out."""

    cells: Ints
    counts: Ints  # The rows in each cell, or no elements if they were not counted.
    bins: Ints  # The bin of each cell.


@kernel(inline=True)
def pack(gradient: float, hessian: float) -> int:
    """The cell of the nearest whole numbers."""
    low_bits = bits_of_float(hessian + _ROUNDER) & _LOW_HALF
    return (bits_of_float(gradient + _ROUNDER) << 32) + low_bits


@kernel(inline=True)
def unpack(cell: int) -> tuple[float, float]:
    """The gradient and the Hessian. Setting a float's digits vectorises better than converting."""
    gradient = float_from_bits(((cell >> 32) & _LOW_HALF) ^ (_WHOLE_BITS | 2**31))
    hessian = float_from_bits((cell & _LOW_HALF) | _WHOLE_BITS)
    return gradient - (2.0**52 + 2.0**31), hessian - 2.0**52


@kernel()
def fill_histogram(
    by_row: Bytes, span: tuple[int, int], packed: Ints, rows: RowList, cells: Ints
) -> None:
    """Overwrite a `span` of the columns of `cells` with the sums of `packed` over `rows`.

    A column's cells start at STRIDE times its number.
    """
    fours, width = len(rows) // 4 * 4, max(span[1] - span[0], 1)
    bands = -(-width // _BAND)
    band = -(-width // (8 * bands)) * 8  # Alike in width, since a narrow one is slow.
    for start in range(0, max(fours, 1), _BLOCK):
        for first in range(span[0], span[1], band):
            last = min(first + band, span[1])
            if start == 0:
                for cell in range(np.uint64(first * STRIDE), np.uint64(last * STRIDE)):
                    cells[cell] = 0
            for place in range(start, min(start + _BLOCK, fours), 4):
                four = (
                    _fetch(by_row, packed, rows, place, first, last),
                    _fetch(by_row, packed, rows, place + 1, first, last),
                    _fetch(by_row, packed, rows, place + 2, first, last),
                    _fetch(by_row, packed, rows, place + 3, first, last),
                )
                for column in range(first, last - 7, 8):
                    _add_rows(by_row, four, column, 8, cells)
                if (last - first) & 4:
                    _add_rows(by_row, four, last - ((last - first) & 7), 4, cells)
                for column in range(last - ((last - first) & 3), last):
                    _add_rows(by_row, four, column, 1, cells)
    for place in range(fours, len(rows)):
        for column in range(span[0], span[1]):
            cells[np.uint64(column * STRIDE + by_row[rows[place], column])] += packed[rows[place]]


@kernel(inline=True)
def _fetch(
    by_row: Bytes, packed: Ints, rows: RowList, place: int, first: int, last: int
) -> tuple[int, int]:
    """Where a row's bins start, and its packed pair. A later row's band sets off for the cache."""
    columns, row = by_row.shape[1], rows[np.uint64(place)]
    coming = int64(rows[np.uint64(min(place + _AHEAD, len(rows) - 1))])
    prefetch(by_row, coming * columns + first)
    prefetch(by_row, coming * columns + last - 1)
    prefetch(packed, coming)
    return int64(row) * columns, packed[row]


@operation
def _add_rows(_: Any, by_row: Any, rows: Any, column: Any, width: Any, cells: Any) -> Any:
    """Add each of a tuple of fetched rows to its cells in `width` columns, from `column` on.

    `width` is a constant. One load takes all of a row's bins, and no loop is left.
    """
    if not isinstance(width, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        bins, table = (
            context.make_array(signature.args[at])(context, builder, arguments[at]).data
            for at in (0, 4)
        )
        whole, word = ir.IntType(64), ir.IntType(8 * width.literal_value)
        table = builder.gep(table, [builder.mul(arguments[2], whole(STRIDE))])
        for row in cgutils.unpack_tuple(builder, arguments[1]):
            start, pair = cgutils.unpack_tuple(builder, row)
            address = builder.gep(bins, [builder.add(start, arguments[2])])
            codes = builder.load(builder.bitcast(address, word.as_pointer()), align=1)
            codes = builder.zext(codes, whole)
            for offset in range(width.literal_value):
                code = builder.and_(builder.lshr(codes, whole(8 * offset)), whole(255))
                cell = builder.gep(table, [builder.add(code, whole(offset * STRIDE))])
                builder.store(builder.add(builder.load(cell), pair), cell)

    return types.void(by_row, rows, types.int64, width, cells), generate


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
