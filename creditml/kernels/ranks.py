"""Putting rows in order of score, and summing along that order.

Sorting values is several times quicker than sorting their indices. So a score's bits become an
integer that sorts as the score does, and its lowest bits give way to the row's number. The few
scores that differ only in those bits are put right afterwards.
"""

import math

from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.kernels.intrinsics import bits_of_float, prefetch
from creditml.kernels.jit import kernel
from creditml.kernels.ordering import MAGNITUDE, in_order

_BITS_OF_TWO = 2**62
_MOVES_FOR_A_ROW = 8
_AHEAD = 32
_ROUNDING = 1e-10  # What a long sum may lose, as a share of its terms' sizes.


@kernel()
def fill_keys(scores: Floats, mask: int, keys: Ints) -> None:
    """Overwrite `keys`, with each row's number in the bits of `mask`. NaN sorts last.

    The keys are also the bits of ordinary positive floats, which AVX2 sorts quicker than integers.
    """
    for row in range(len(scores)):
        score = scores[row]
        bits = bits_of_float(score + 0.0) if score == score else MAGNITUDE  # -0 + 0 is 0.
        keys[row] = ((in_order(bits) >> 2) + _BITS_OF_TWO) & ~mask | row


@kernel()
def read_order(scores: Floats, mask: int, order: Ints, distinct: Floats, ends: Flags) -> int:
    """Turn the sorted keys in `order` into rows, and mark in `ends` the last place of each tie.

    The different scores go to the front of `distinct`, and their count is returned. It is -1 if
    the scores lie so close that the keys leave too much to put right.
    """
    count = len(order)
    for place in range(count):
        order[place] &= mask
        distinct[place] = scores[order[place]]
    moves = _MOVES_FOR_A_ROW * count
    for place in range(1, count):
        at = place
        while at > 0 and distinct[at - 1] > distinct[at]:
            distinct[at - 1], distinct[at] = distinct[at], distinct[at - 1]
            order[at - 1], order[at] = order[at], order[at - 1]
            at, moves = at - 1, moves - 1
            if moves < 0:
                return -1
    found = 0
    for place in range(count):
        ends[place] = place + 1 == count or distinct[place] != distinct[place + 1]
        distinct[found] = distinct[place]
        found += ends[place]
    return found


@kernel()
def sum_ties(order: Ints, ends: Flags, values: Floats, running: bool, out: Floats) -> None:
    """Overwrite `out` with the sum of `values` in each tie, and if `running`, in those before."""
    tie, total = 0, 0.0
    for place in range(len(order)):
        total += values[order[place]]
        out[tie] = total
        tie += ends[place]
        if not running and ends[place]:
            total = 0.0


@kernel()
def last_peak(order: Ints, ends: Flags, values: Floats) -> int:
    """The most ties, from the first, over which `values` reach their highest sum.

    Rounding must not part equal sums. It grows with the terms, even where they cancel.
    """
    ties, found, total, gross, peak = 0, 0, 0.0, 0.0, 0.0
    for place in range(len(order)):
        prefetch(values, order[min(place + _AHEAD, len(order) - 1)])
        value = values[order[place]]
        total, gross = total + value, gross + abs(value)
        if ends[place]:
            ties, peak = ties + 1, total if total > peak else peak
            found = ties if total >= peak - _ROUNDING * gross else found
    return found


@kernel()
def area_under_curve(
    order: Ints, ends: Flags, target: Floats, weight: Floats, influence: Floats
) -> tuple[float, int]:
    """The AUC, and the rows of weight in the smaller class.

    Unless it is empty, `influence` is overwritten with each row's part in the AUC's error.
    """
    events, others, tied_events, tied_others = 0.0, 0.0, 0.0, 0.0
    right, wrong = 0.0, 0.0  # The weight of the pairs in each order. A tie is half in each.
    event_rows, other_rows, start = 0, 0, 0
    for place in range(len(order)):
        row, later = order[place], order[min(place + _AHEAD, len(order) - 1)]
        prefetch(target, later)
        prefetch(weight, later)
        as_event = weight[row] * target[row]
        as_other = weight[row] - as_event
        tied_events, tied_others = tied_events + as_event, tied_others + as_other
        event_rows, other_rows = event_rows + (as_event > 0), other_rows + (as_other > 0)
        if ends[place]:
            others_below, events_below = others + tied_others / 2, events + tied_events / 2
            right, wrong = right + tied_events * others_below, wrong + tied_others * events_below
            while len(influence) and start <= place:  # For now, the weight that a row outranks.
                row = order[start]
                influence[row] = others_below if target[row] > 0 else events_below
                start += 1
            events, others = events + tied_events, others + tied_others
            tied_events, tied_others = 0.0, 0.0
    area = right / (right + wrong)  # Over `events * others`, rounding could take it past 1.
    event_scale = math.sqrt(event_rows / (event_rows - 1)) / events
    other_scale = math.sqrt(other_rows / (other_rows - 1)) / others
    for row in range(len(influence)):
        as_event = (influence[row] / others - area) * event_scale
        as_other = (1 - influence[row] / events - area) * other_scale
        influence[row] = weight[row] * (as_event if target[row] > 0 else as_other)
    return area, min(event_rows, other_rows)


@kernel()
def rank_in_sections(
    order: Ints, ends: Flags, section: Ints, seen: Ints, low: Floats, high: Floats
) -> None:
    """Overwrite `low` and `high` with how many of a row's section lie below it, and not above it.

    `seen` starts as a zero for each section.
    """
    start = 0
    for place in range(len(order)):
        if ends[place]:
            tie, start = order[start : place + 1], place + 1
            for row in tie:
                low[row] = seen[section[row]]
            for row in tie:
                seen[section[row]] += 1
            for row in tie:
                high[row] = seen[section[row]]
