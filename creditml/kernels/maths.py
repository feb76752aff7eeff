"""exp, log and the normal tail as polynomials, which vectorise where Numba's own do not."""

import math

from creditml.kernels.arrays import Floats
from creditml.kernels.intrinsics import bits_of_float, float_from_bits, polynomial
from creditml.kernels.jit import kernel

_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest whole number in the low bits.
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(1 / power for power in range(33, 0, -2))
_ONE_BITS, _FRACTION_BITS = 1023 << 52, (1 << 52) - 1
_LOG_ROOT_TAU = math.log(math.tau) / 2
# The Chebyshev fit of Mills' ratio at a, over t = 5 / (5 + a), as a polynomial in 2t - 1.
_MILLS_SERIES = (
    -2.7031981510175413e-10, 2.4802267960885855e-09, 2.608148336542233e-09,
    -2.8634700885739168e-08, -1.816818726393596e-08, 2.103681072907481e-07,
    1.6624117087604684e-07, -1.3823081743432793e-06, -1.9944370095568964e-06,
    8.35942502172255e-06, 2.4946954124858075e-05, -2.9765431716216037e-05,
    -0.0002731717944921204, -0.00039999264439526377, 0.001500656559503906, 0.010425100513360954,
    0.03465094681771625, 0.08272894314456651, 0.1571822151093026, 0.2483094123148224,
    0.333573319037792, 0.38561620943063135,
)  # fmt: skip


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
def log_of_positive(value: float) -> float:
    """log(value) for a finite, normal value above 0, from its exponent and its fraction."""
    bits = bits_of_float(value)
    fraction = float_from_bits((bits & _FRACTION_BITS) | _ONE_BITS) - 1.0
    return ((bits >> 52) - 1023) / _LOG2_E + log1p_of_fraction(fraction)


@kernel(inline=True)
def normal_tail(distance: float) -> tuple[float, float]:
    """At `distance` >= 0, the normal's log density, and its upper tail over its density."""
    share = 5.0 / (5.0 + distance)
    mills_ratio = share * polynomial(_MILLS_SERIES, 2.0 * share - 1.0)
    return -0.5 * distance * distance - _LOG_ROOT_TAU, mills_ratio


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
    cells = out.flat  # The loop vectorises only with a known stride.
    for row in range(len(scores)):
        cells[2 * row + 1], cells[2 * row] = chances(scores[row])


@kernel()
def fill_normal_probabilities(scores: Floats, out: Floats) -> None:
    """Overwrite `out` (rows x 2) with the normal's mass above and below each score."""
    for row in range(len(scores)):
        log_density, mills_ratio = normal_tail(abs(scores[row]))
        tail = exp_of_negative(log_density) * mills_ratio
        out[row, 0] = tail if scores[row] > 0 else 1.0 - tail
        out[row, 1] = 1.0 - tail if scores[row] > 0 else tail


@kernel(reorder=True)
def dot(left: Floats, right: Floats, length: int) -> float:
    """The inner product of the first `length` elements."""
    total = 0.0
    for index in range(length):
        total += left[index] * right[index]
    return total


@kernel()
def fill_product(matrix: Floats, vector: Floats, out: Floats) -> None:
    """Overwrite `out` with matrix x vector."""
    for row in range(len(matrix)):
        out[row] = dot(matrix[row], vector, len(vector))
