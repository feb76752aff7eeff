"""exp and log as polynomials, which vectorise where Numba's own are scalar calls."""

import math

from creditml.kernels.arrays import Floats
from creditml.kernels.intrinsics import bits_of_float, float_from_bits, polynomial
from creditml.kernels.jit import kernel

_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest whole number in the low bits.
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(1 / power for power in range(33, 0, -2))


@kernel(inline=True)
def exp_of_negative(value: float) -> float:
    """exp(value) for value <= 0, as 2^k * exp(remainder). NaN stays; below -700 counts as -700."""
    value = -700.0 if value < -700.0 else value
    shifted = value * _LOG2_E + _ROUNDER
    power = shifted - _ROUNDER
    remainder = (value - power * _LN2_HIGH) - power * _LN2_LOW
    scale = float_from_bits((bits_of_float(shifted) + 1023) << 52)
    return polynomial(_EXP_SERIES, remainder) * scale


@kernel(inline=True)
def log1p_of_fraction(value: float) -> float:
    """log(1 + value) for value in [0, 1], as 2 atanh(value / (2 + value))."""
    ratio = value / (2.0 + value)
    return 2.0 * ratio * polynomial(_ATANH_SERIES, ratio * ratio)


@kernel(inline=True)
def chances(score: float) -> tuple[float, float]:
    """The probability with log-odds `score`, and one minus it, both to full precision."""
    odds = exp_of_negative(-abs(score))
    likelier = 1.0 / (1.0 + odds)
    rarer = odds * likelier
    return (likelier if score > 0 else rarer), (rarer if score > 0 else likelier)


@kernel()
def fill_probabilities(scores: Floats, out: Floats) -> None:
    """Overwrite `out` (rows x 2) with the probabilities of class 0 and class 1."""
    for row in range(len(scores)):
        out[row, 1], out[row, 0] = chances(scores[row])


@kernel(reorder=True)
def dot(left: Floats, right: Floats, length: int) -> float:
    """The inner product of the first `length` elements."""
    total = 0.0
    for index in range(length):
        total += left[index] * right[index]
    return total
