"""Counting values against a few limits."""

from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.jit import kernel

_BLOCK = 2048  # Values that stay in the first cache while each limit passes over them.


@kernel()
def add_counts_above(values: Floats, limits: Floats, counts: Ints) -> None:
    """With so few limits, a vectorised comparison for each is quicker than a search."""
    for start in range(0, len(values), _BLOCK):
        block = values[start : start + _BLOCK]
        for place in range(len(limits)):
            count, limit = 0, limits[place]
            for row in range(len(block)):
                count += block[row] > limit
            counts[place] += count
