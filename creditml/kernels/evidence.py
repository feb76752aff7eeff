"""Tallying a column's cells, and joining neighbouring cells into the best bins.

A tally has a row for each cell: its rows, their weight, and their weighted sum of the target. The
best bins are a longest path, whose state is the last bin and whether the trend has turned yet.
"""

import math
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Floats, Ints
from creditml.kernels.jit import kernel

LEAST_SUPPORT = 10  # Rows, or groups where there are any. Fewer could identify a borrower.
_LEAST_EVENTS = 5 - 1e-9


class Book(NamedTuple):
    """All the training rows, with weights scaled to the information that they carry."""

    weight: float
    mean: float
    binary: bool  # Otherwise the target has a mean of 0 and a variance of 1.


@kernel()
def add_tallies(cells: Bytes, target: Floats, weight: Floats, tally: Floats) -> None:
    for row in range(len(cells)):
        cell = cells[row]
        tally[cell, 0] += 1.0
        tally[cell, 1] += weight[row]
        tally[cell, 2] += weight[row] * target[row]


@kernel()
def can_be_judged(rows: float, weight: float, total: float, book: Book) -> bool:
    """Whether a bin has enough rows, and holds or should hold five of each class."""
    events = max(total, weight * book.mean)
    others = max(weight - total, weight * (1 - book.mean))
    return rows >= LEAST_SUPPORT and (not book.binary or min(events, others) >= _LEAST_EVENTS)


@kernel()
def fill_gains(tally: Floats, book: Book, least_weight: float, runs: Floats) -> None:
    """For the cells start to stop as one bin, overwrite runs[:, start, stop].

    The two figures are its mean target, and the log-likelihood that it gains over the book's mean.
    A bin that is too small gains minus infinity.
    """
    for start in range(len(tally)):
        rows, weight, total = 0.0, 0.0, 0.0
        for last in range(start, len(tally)):
            rows += tally[last, 0]
            weight += tally[last, 1]
            total += tally[last, 2]
            mean, gain = total / weight, 0.0
            if weight < least_weight or not can_be_judged(rows, weight, total, book):
                gain = -np.inf
            elif not book.binary:
                gain = total * mean / 2
            else:
                if mean > 0:
                    gain += total * math.log(mean / book.mean)
                if mean < 1:
                    gain += (weight - total) * math.log((1 - mean) / (1 - book.mean))
            runs[0, start, last + 1], runs[1, start, last + 1] = mean, gain


@kernel()
def join_cells(
    runs: Floats, sign: float, may_turn: bool, cost: float, best: Floats, back: Ints, starts: Ints
) -> float:
    """The most that bins can gain, at `cost` each, if sign x mean rises (and then may fall).

    Overwrites `starts` with 1 for each cell that starts a bin after the first. `best` and `back`
    are working space with the shape of `runs`.
    """
    count, phases = len(starts), 2 if may_turn else 1
    for stop in range(1, count + 1):
        best[0, 0, stop], best[1, 0, stop] = runs[1, 0, stop] - cost, -np.inf
        for start in range(1, stop):
            best[0, start, stop] = best[1, start, stop] = -np.inf
            gain = runs[1, start, stop] - cost
            for before in range(start if gain > -np.inf else 0):
                rise = sign * (runs[0, start, stop] - runs[0, before, start])
                turned = 1 if rise < 0 else 0
                for phase in range(turned + 1 if turned < phases else 0):
                    if best[phase, before, start] + gain > best[turned, start, stop]:
                        best[turned, start, stop] = best[phase, before, start] + gain
                        back[turned, start, stop] = 2 * before + phase
    most, state = -np.inf, 0
    for start in range(count):
        starts[start] = 0
        for phase in range(phases):
            if best[phase, start, count] > most:
                most, state = best[phase, start, count], 2 * start + phase
    stop = count
    while state >= 2:
        start = state // 2
        starts[start] = 1
        state, stop = back[state % 2, start, stop], start
    return most
