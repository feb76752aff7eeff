"""Passes over category codes: checking, counting and mapping them."""

import math

import numpy as np
from numpy.typing import NDArray

from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.jit import kernel

Codes = NDArray[np.int32]


@kernel()
def raise_to_codes(
    features: Floats,
    span: tuple[int, int],
    columns: Ints,
    blanks: bool,
    limit: int,
    highest: Floats,
) -> tuple[int, int]:
    """Raise `highest` to each column's highest code.

    Return the row and the place in `columns` of the first value that is no code, or -1 for both.
    """
    for row in range(span[0], span[1]):
        for place in range(len(columns)):
            code = features[np.uint64(row), np.uint64(columns[place])]
            if not (
                (0 <= code < limit and code == np.floor(code)) or (blanks and math.isnan(code))
            ):
                return row, place
            highest[place] = code if code > highest[place] else highest[place]
    return -1, -1


@kernel()
def add_by_code(codes: Codes, weight: Floats, counts: Floats, totals: Floats) -> None:
    """Add each row to its code's count, and its weight to its code's total."""
    last = np.uint32(len(counts) - 1)
    for row in range(len(codes)):
        code = min(np.uint32(codes[row]), last)
        counts[code] += 1.0
        totals[code] += weight[row]


@kernel()
def look_up(codes: Codes, by_code: Floats, out: Floats) -> None:
    """Overwrite `out` with each row's value."""
    last = np.uint32(len(by_code) - 1)
    for row in range(len(codes)):
        out[row] = by_code[min(np.uint32(codes[row]), last)]
