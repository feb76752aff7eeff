"""The best split of one column of a leaf, from its histogram.

A side with gradient sum G and Hessian sum H is worth G^2 / (H + l2). With weighted targets for
gradients and weights for Hessians, that is also the fall in squared error and in Gini impurity.
Both kinds of column are searched alike: put the bins in an order, and try every cut of that order.
"""

import math
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Floats, Ints, int64
from creditml.kernels.binning import BINS
from creditml.kernels.histogram import Tally, unpack
from creditml.kernels.intrinsics import bits_of_float, float_from_bits
from creditml.kernels.jit import kernel
from creditml.kernels.ordering import in_order

# Sorting categories by pure noise gains about 2/pi for each, where the best cut of a noisy numeric
# column gains about 6. The excess is charged, or a column with many categories would always win.
_GAIN_PER_CATEGORY = 2 / np.pi
_GAIN_OF_NOISE = 6.0


class Limits(NamedTuple):
    """What a split of one leaf must respect, in the histogram's whole-number units."""

    l2: float
    least_hessian: float
    least_rows: int  # For a tally that has counts.
    unit_gain: float  # The gain of one degree of freedom of noise.
    entropy: bool  # The gain is the fall in entropy, with G / H as the share of events.
    direction: float  # 1 or -1 if the ratio G / (H + l2) must rise or fall to the right, or else 0.
    lowest: float  # The bounds on that ratio.
    highest: float
    luck: (
        float  # From 0 to 1: where the one cut to try lies, among those allowed. Below 0: try all.
    )


class Room(NamedTuple):
    """Scratch arrays of BINS elements."""

    order: Ints
    sums: Ints
    counts: Ints


def room_to_split() -> Room:
    return Room(*np.empty((3, BINS), np.int64))


@kernel(inline=True)
def best_split(
    tally: Tally, total: int, categorical: bool, limits: Limits, room: Room
) -> tuple[float, int]:
    """The largest gain (below 0 if no cut will do), and a cut for `mark_right` to decode."""
    cells, counts = tally.cells, tally.counts
    places = _sort_categories(cells, limits, room) if categorical else len(cells) - 1
    _accumulate(cells, categorical, room.order, room.sums[:places])
    if len(counts):
        _accumulate(counts, categorical, room.order, room.counts[:places])
    blanks_apart = not categorical and cells[0] != 0
    gain, cut = -1.0, int64(0)
    for blanks_left in range(1 + blanks_apart):
        first, last = int64(0), places
        if len(counts) and places:
            blanks = counts[0] * blanks_apart
            least = limits.least_rows - blanks * blanks_left
            most = room.counts[places - 1] + blanks * (1 - blanks_left) - limits.least_rows
            while first < last and room.counts[first] < least:
                first += 1
            while first < last and room.counts[last - 1] > most:
                last -= 1
        extra = cells[0] * blanks_left
        if limits.luck >= 0:
            first, last = _one_cut(room.sums, first, last, extra, total, limits)
        found, place = _best_cut(room.sums[first:last], extra, total, limits)
        if found > gain:
            gain, cut = found, first + place + BINS * blanks_left
    excess = max(0.0, _GAIN_PER_CATEGORY * (places - 1) - _GAIN_OF_NOISE) * categorical
    return gain - excess * limits.unit_gain, cut


@kernel()
def mark_right(
    tally: Tally,
    total: int,
    categorical: bool,
    medians: Floats,
    limits: Limits,
    room: Room,
    cut: int,
    right: Bytes,
) -> int:
    """Overwrite `right` with 1 for each bin that goes right, and return the right side's sum.

    Blanks and categories that the leaf has not seen follow its heavier side.
    """
    cells, bins = tally.cells, tally.bins
    places = _sort_categories(cells, limits, room) if categorical else len(cells) - 1
    _accumulate(cells, categorical, room.order, room.sums[:places])
    right_sum = total - room.sums[cut % BINS] - cells[0] * (cut // BINS)
    heavier_right = 2 * unpack(right_sum)[1] > unpack(total)[1]
    if categorical:
        for code in range(BINS):
            right[code] = heavier_right
        for place in range(places):
            right[bins[room.order[place]]] = place > cut
    else:
        cell = cut % BINS + 1
        last_left = _halfway(medians, bins[cell], bins[cell + 1]) if cell < places else BINS - 1
        for code in range(BINS):
            right[code] = np.uint8(code) > np.uint8(last_left)
        right[0] = cut < BINS if cells[0] else heavier_right
    return right_sum


@kernel(inline=True)
def bounded_ratio(cell: int, limits: Limits) -> float:
    gradient, hessian = unpack(cell)
    return min(max(gradient / max(hessian + limits.l2, 1.0), limits.lowest), limits.highest)


@kernel(inline=True)
def _halfway(medians: Floats, low: int, high: int) -> int:
    """The last bin that is no farther from bin `low` than from bin `high`, by value.

    Halfway by bin number would give a row in a tail too much of its neighbours' ground.
    """
    between, middle, last = medians[low + 1 : high], medians[low] / 2 + medians[high] / 2, low
    for place in range(len(between)):
        last += between[place] <= middle
    return last


@kernel(inline=True)
def _accumulate(cells: Ints, categorical: bool, order: Ints, sums: Ints) -> None:
    """Overwrite `sums` with running sums: of categories in their order, or of all but blanks."""
    running = 0
    for place in range(len(sums)):
        running += cells[np.uint64(order[place] if categorical else place + 1)]
        sums[place] = running


@kernel(inline=True)
def _one_cut(
    sums: Ints, first: int, last: int, extra: int, total: int, limits: Limits
) -> tuple[int, int]:
    """Narrow the places from `first` to `last` to the one that `limits.luck` picks, or to none."""
    while first < last and unpack(sums[first] + extra)[1] < limits.least_hessian:
        first += 1
    while first < last and unpack(total - sums[last - 1] - extra)[1] < limits.least_hessian:
        last -= 1
    place = first + int64(limits.luck * (last - first))
    return place, min(place + 1, last)


@kernel(inline=True)
def _best_cut(sums: Ints, extra: int, total: int, limits: Limits) -> tuple[float, int]:
    """The best place to cut, where the left side sums to `sums[place] + extra`."""
    best, unit, cost = 0, 1.0, 0.0
    if limits.entropy:
        whole = _entropy(total)
        for place in range(len(sums)):
            left, right = sums[place] + extra, total - sums[place] - extra
            gain = whole - _entropy(left) - _entropy(right)
            best = max(best, _key(gain, place, left, right, limits))
    elif limits.direction or limits.lowest > -np.inf or limits.highest < np.inf:
        whole = _bounded_worth(total, limits)
        for place in range(len(sums)):
            left, right = sums[place] + extra, total - sums[place] - extra
            gain = _bounded_worth(left, limits) + _bounded_worth(right, limits) - whole
            rise = limits.direction * (bounded_ratio(right, limits) - bounded_ratio(left, limits))
            best = max(best, _key(gain, place, left, right, limits) if rise >= 0 else 0)
    else:
        # With a and b for the sides' H + l2, and s for their sum, the sides are together worth
        # G^2 / s + (G_left s - G a)^2 / (a b s). Only the last term depends on the cut.
        gradient, hessian = unpack(total)
        both, least = hessian + 2 * limits.l2, limits.least_hessian
        for place in range(len(sums)):
            left_gradient, left_hessian = unpack(sums[place] + extra)
            below = left_hessian + limits.l2
            contrast = (left_gradient * both - gradient * below) ** 2 / (below * (both - below))
            allowed = (left_hessian >= least) & (left_hessian <= hessian - least)
            best = max(best, (bits_of_float(contrast) | 255) - place if allowed else 0)
        unit, cost = 1 / both, gradient**2 * limits.l2 / (both * (hessian + limits.l2))
    gain = max(float_from_bits(best & ~255) * unit - cost, 0.0)
    return gain if best else -1.0, 255 - (best & 255)


@kernel(inline=True)
def _key(gain: float, place: int, left: int, right: int, limits: Limits) -> int:
    """A whole number that orders as the gain does, or 0 if a side is too light.

    Positive floats order as their bits do. With the place in the last byte, the search is an
    integer maximum, which vectorises.
    """
    allowed = (unpack(left)[1] >= limits.least_hessian) & (unpack(right)[1] >= limits.least_hessian)
    return (bits_of_float(gain if gain > 0 else 0.0) | 255) - place if allowed else 0


@kernel(inline=True)
def _bounded_worth(cell: int, limits: Limits) -> float:
    gradient, hessian = unpack(cell)
    ratio = bounded_ratio(cell, limits)
    return ratio * (2 * gradient - (hessian + limits.l2) * ratio)


@kernel(inline=True)
def _entropy(cell: int) -> float:
    events, weight = unpack(cell)
    return weighted_entropy(events, weight)


@kernel()
def weighted_entropy(events: float, weight: float) -> float:
    """`weight` times the entropy, in bits, of the share `events / weight`."""
    share = events / weight
    if not 0 < share < 1:
        return 0.0
    return -(events * math.log(share) + (weight - events) * math.log(1 - share)) / math.log(2)


@kernel()
def _sort_categories(cells: Ints, limits: Limits, room: Room) -> int:
    """Put the cells in use into `room.order` by their shrunken mean gradient, and count them."""
    count, keys = np.uint64(0), room.sums  # The sums are made later, from the order.
    for code in range(len(cells)):
        gradient, hessian = unpack(cells[code])
        bits = bits_of_float(gradient / (hessian + limits.l2 + limits.least_hessian))
        keys[count] = in_order(bits) & ~255 | code  # The code rides in the last byte.
        count += np.uint64(cells[code] != 0)
    for place in range(count):  # Counting the smaller keys vectorises, and has no branch to miss.
        key, rank = keys[place], np.uint64(0)
        for other in range(count):
            rank += np.uint64(keys[other] < key)
        room.order[rank] = key & 255
    return int64(count)
