"""Synthetic rows, each on the line between two real ones."""

import math

from creditml.kernels.arrays import Floats, Ints, int64
from creditml.kernels.jit import kernel


@kernel()
def fill_between(real: Floats, ends: Ints, shares: Floats, moves: Floats, out: Floats) -> None:
    """Overwrite each row of `out` with the point at its share of the way between its two `ends`.

    A cell is copied from the nearer end where `moves` is 0 for its column, or the way is unknown.
    """
    for row in range(len(out)):
        nearer, share = int64(shares[row] > 0.5), min(shares[row], 1 - shares[row])
        origin, goal = real[ends[row, nearer]], real[ends[row, 1 - nearer]]
        for column in range(len(moves)):
            step = (goal[column] - origin[column]) * share * moves[column]
            out[row, column] = origin[column] + (step if abs(step) < math.inf else 0.0)
