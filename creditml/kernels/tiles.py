"""Single-precision matrix products, in tiles that stay in registers.

Each element is summed in one fixed order, so unlike in BLAS it does not depend on the other rows.
Matrices are flat, by row, and padded to whole tiles.
"""

import numpy as np

from creditml.kernels.arrays import Singles
from creditml.kernels.jit import kernel
from creditml.kernels.lanes import LANES, every, larger, load, multiply_add, store

TILE_ROWS = 4


@kernel(inline=True)
def add_lanes(into: Singles, at: int, source: Singles, start: int) -> None:
    """into[at : at + LANES] += source[start : start + LANES]."""
    store(into, at, load(into, at) + load(source, start))


@kernel()
def multiply(
    left: Singles,
    right: Singles,
    out: Singles,
    shape: tuple[int, int, int],
    turn: bool,
    biases: Singles,
    floor: float,
) -> None:
    """Overwrite `out` with max(left x right + biases, floor).

    `shape` is (rows, depth, width), where `out` is rows x width. With `turn`, `left` is stored as
    depth x rows.
    """
    rows, depth, width = shape
    down, along = (1, rows) if turn else (depth, 1)
    least = every(np.float32(floor))
    for row in range(0, rows, TILE_ROWS):
        for lane in range(0, width, LANES):
            first = second = third = fourth = load(biases, lane)
            for step in range(depth):
                terms, at = load(right, step * width + lane), row * down + step * along
                first = multiply_add(every(left[np.uint64(at)]), terms, first)
                second = multiply_add(every(left[np.uint64(at + down)]), terms, second)
                third = multiply_add(every(left[np.uint64(at + 2 * down)]), terms, third)
                fourth = multiply_add(every(left[np.uint64(at + 3 * down)]), terms, fourth)
            store(out, row * width + lane, larger(least, first))
            store(out, (row + 1) * width + lane, larger(least, second))
            store(out, (row + 2) * width + lane, larger(least, third))
            store(out, (row + 3) * width + lane, larger(least, fourth))
