"""Checking the category codes in a matrix."""

import math

import numpy as np

from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.jit import kernel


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
