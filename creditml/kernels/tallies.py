"""Putting rows in cells, such as grades, and summing over each cell."""

import numpy as np
from numpy.typing import NDArray

from creditml.kernels.arrays import Floats, Ints, Singles, int64
from creditml.kernels.hashing import uniform_pair
from creditml.kernels.jit import kernel

_BLOCK = 512


@kernel()
def count_edges(values: Floats, edges: Floats, out: Ints) -> None:
    """Add to `out` the number of edges below each value.

    Comparing a block with every edge vectorises. Up to 200 edges or so, that beats a search.
    """
    for start in range(0, len(values), _BLOCK):
        block, counts = values[start : start + _BLOCK], out[start : start + _BLOCK]
        for edge in edges:
            for row in range(len(block)):
                counts[row] += edge < block[row]


@kernel()
def count_draws(salt: int, out: Singles) -> None:
    """Add to `out` (draws x bundles) how often each draw, of as many as there are, picks each."""
    draws, size = out.shape
    for draw in range(draws):
        for pick in range(0, size, 2):
            first, second = uniform_pair(draw * size + pick, salt)
            out[draw, np.uint64(int64(first * size))] += np.float32(1)
            out[draw, np.uint64(int64(second * size))] += np.float32(pick + 1 < size)


@kernel()
def add_by_bundle(bundles: NDArray[np.uint16], cells: Ints, values: Floats, out: Floats) -> None:
    """Add each row's value to `out` (cells x bundles)."""
    for row in range(len(values)):
        out[np.uint64(cells[row]), bundles[row]] += values[row]


@kernel()
def add_outcomes(
    cells: Ints, predictions: Floats, target: Floats, weight: Floats, out: Floats
) -> None:
    """Add to `out` (cells x targets x 4) each row's 1, weight, square and weighted prediction."""
    for row in range(len(cells)):
        sums = out[np.uint64(cells[row]), np.uint64(target[row] > 0)]
        sums[0] += 1.0
        sums[1] += weight[row]
        sums[2] += weight[row] * weight[row]
        sums[3] += weight[row] * predictions[row]
