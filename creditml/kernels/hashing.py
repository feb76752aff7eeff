"""Random numbers that need no state."""

import numpy as np

from creditml.kernels.arrays import int64
from creditml.kernels.intrinsics import float_from_bits
from creditml.kernels.jit import kernel

_ONE_AND_HALF_A_STEP = 1023 << 52 | 1 << 19


@kernel(inline=True)
def uniform_pair(number: int, salt: int) -> tuple[float, float]:
    """Two numbers between 0 and 1 from a hash (SplitMix64's), the same on whichever thread."""
    bits = np.uint64(number) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(salt)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return _fraction(bits >> np.uint64(32)), _fraction(bits & np.uint64(2**32 - 1))


@kernel(inline=True)
def _fraction(bits: np.uint64) -> float:
    """(bits + 1/2) / 2^32. Setting a float's digits vectorises, where converting does not."""
    return float_from_bits(int64(bits) << 20 | _ONE_AND_HALF_A_STEP) - 1.0
