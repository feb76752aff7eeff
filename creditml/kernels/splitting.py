"""The best split of one column of a leaf, from its histogram.

A side with gradient sum G and Hessian sum H is worth G^2 / (H + l2). Both kinds of column are
searched alike: put the bins in an order, and try every cut of that order.
"""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Floats, Ints, int64
from creditml.kernels.binning import BINS
from creditml.kernels.histogram import unpack
from creditml.kernels.intrinsics import bits_of_float, float_from_bits
from creditml.kernels.jit import kernel

# Sorting categories by pure noise gains about 2/pi for each, where the best cut of a noisy numeric
# column gains about 6. The excess is charged, or a column with many categories would always win.
_GAIN_PER_CATEGORY = 2 / np.pi
_GAIN_OF_NOISE = 6.0


class Limits(NamedTuple):
    """What a split of one leaf must respect, in the histogram's whole-number units."""

    l2: float
    least_hessian: float
    unit_gain: float  # The gain of one degree of freedom of noise.


class Room(NamedTuple):
    """Scratch arrays of BINS elements."""

    order: Ints
    keys: Floats
    sums: Ints


@kernel()
def best_split(
    cells: Ints, total: int, categorical: bool, limits: Limits, room: Room
) -> tuple[float, int]:
    """The largest gain (0 or less if there is none), and a cut for `mark_right` to decode."""
    if categorical:
        count = _sort_categories(cells, limits, room)
        running = 0
        for place in range(count):
            running += cells[room.order[place]]
            room.sums[place] = running
        gain, cut = _best_cut(room.sums[:count], 0, total, limits)
        excess = max(0.0, _GAIN_PER_CATEGORY * (count - 1) - _GAIN_OF_NOISE)
        return gain - excess * limits.unit_gain, cut
    running = 0
    for place in range(len(cells) - 1):
        running += cells[place + 1]
        room.sums[place] = running
    sums = room.sums[: len(cells) - 1]
    gain, cut = _best_cut(sums, 0, total, limits)
    if cells[0] != 0:
        gain_with_blanks_left, other_cut = _best_cut(sums, cells[0], total, limits)
        if gain_with_blanks_left > gain:
            return gain_with_blanks_left, other_cut + BINS
    return gain, cut


@kernel()
def mark_right(
    cells: Ints, total: int, categorical: bool, limits: Limits, room: Room, cut: int, right: Bytes
) -> int:
    """Overwrite `right` with 1 for each bin that goes right, and return the right side's sum.

    Blanks and categories that the leaf has not seen follow its heavier side.
    """
    for code in range(BINS):
        right[code] = categorical or code > cut % BINS + 1
    if categorical:
        _sort_categories(cells, limits, room)
        for place in range(cut + 1):
            right[room.order[place]] = 0
    else:
        right[0] = cut < BINS
    right_sum = 0
    for code in range(len(cells)):
        right_sum += cells[code] * int64(right[code])
    heavier_right = 2 * unpack(right_sum)[1] > unpack(total)[1]
    for code in range(len(cells) if categorical else 1):
        if cells[code] == 0:
            right[code] = heavier_right
    return right_sum


@kernel()
def _best_cut(sums: Ints, extra: int, total: int, limits: Limits) -> tuple[float, int]:
    """The best place to cut, where the left side sums to `sums[place] + extra`."""
    best = 0
    for place in range(len(sums)):
        left_gradient, left_hessian = unpack(sums[place] + extra)
        right_gradient, right_hessian = unpack(total - sums[place] - extra)
        left, right = left_hessian + limits.l2, right_hessian + limits.l2
        worth = (left_gradient**2 * right + right_gradient**2 * left) / (left * right)
        allowed = (left_hessian >= limits.least_hessian) & (right_hessian >= limits.least_hessian)
        # Positive floats order as their bits do. With the place in the last byte, the search is
        # an integer maximum, which vectorises.
        key = (bits_of_float(worth) | 255) - place
        best = max(best, key if allowed else 0)
    gradient, hessian = unpack(total)
    gain = float_from_bits(best & ~255) - gradient**2 / (hessian + limits.l2)
    return gain, 255 - (best & 255)


@kernel()
def _sort_categories(cells: Ints, limits: Limits, room: Room) -> int:
    """Put the bins in use into `room.order` by their shrunken mean gradient, and count them."""
    count = 0
    for code in range(len(cells)):
        if cells[code] == 0:
            continue
        gradient, hessian = unpack(cells[code])
        key = gradient / (hessian + limits.l2 + limits.least_hessian)
        place = count
        while place > 0 and room.keys[place - 1] > key:
            room.keys[place], room.order[place] = room.keys[place - 1], room.order[place - 1]
            place -= 1
        room.keys[place], room.order[place] = key, code
        count += 1
    return count
