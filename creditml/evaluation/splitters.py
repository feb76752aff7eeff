"""Ways to part rows into those that train and those that test."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from creditml.kernels.arrays import Flags, Floats, Ints

_DENSE = 8  # Numbers up to this many for each row are counted quicker than they are sorted.


class Split(NamedTuple):
    train: Ints
    test: Ints


def deal(count: int, strata: Floats | None, groups: Ints | None, seed: int) -> Ints:
    """Each row's turn when the units are shuffled and then ordered by class, then by size.

    A unit is a group, or else a row. Dealing turns out in rotation gives every fold its share of
    each class. `strata` is a 0/1 target.
    """
    random = np.random.default_rng(seed)
    events = np.zeros(count) if strata is None else strata
    if groups is None:
        shuffled = random.permutation(count)
        order = shuffled[np.argsort(events.astype(np.int8)[shuffled], kind="stable")]
    else:
        groups = numbered(groups)
        sizes, counts = np.bincount(groups), np.bincount(groups, events)
        order = np.lexsort((random.permutation(len(sizes)), sizes, counts, counts / sizes))
    turns = np.empty(len(order), np.int64)
    turns[order] = np.arange(len(order))
    return turns if groups is None else turns[groups]


def k_fold(turns: Ints, folds: int) -> list[Split]:
    """Stratified, grouped folds, from the turns that `deal` gives."""
    fold_of_row = (turns % folds).astype(np.min_scalar_type(folds))
    return [_split(fold_of_row == fold) for fold in range(folds)]


def hold_share(turns: Ints, share: float) -> Split:
    """One stratified, grouped split that tests `share` of the units."""
    return _split(np.floor((turns + 1) * share) > np.floor(turns * share))


def leave_one_out(count: int, groups: Ints | None) -> Iterator[Split]:
    """A split for each group, or else for each row."""
    units = np.arange(count) if groups is None else groups
    return (_split(units == unit) for unit in np.unique(units))


def bootstrap(
    count: int, strata: Floats | None, groups: Ints | None, draws: int, seed: int
) -> Iterator[Split]:
    """Draws of groups, or else rows, with replacement, each tested on the 36.8% that it leaves out.

    `train` repeats a row as often as it was drawn. Units with an event and units without are drawn
    apart, so that no draw lacks a class.
    """
    random, rows = np.random.default_rng(seed), np.arange(count)
    unit = rows if groups is None else numbered(groups)
    has_event = np.bincount(unit, np.zeros(count) if strata is None else strata) > 0
    pools = [pool for side in (has_event, ~has_event) if len(pool := np.flatnonzero(side))]
    for _ in range(draws):
        drawn = np.concatenate([pool[random.integers(len(pool), size=len(pool))] for pool in pools])
        repeats = np.bincount(drawn, minlength=len(has_event))[unit]
        yield Split(rows.repeat(repeats), rows[repeats == 0])


def purged_blocks(dates: Ints, known: Ints, blocks: int) -> list[Split]:
    """Blocks of time, each tested by the rows whose outcome windows do not overlap its own.

    A row's window runs from its date to the day when its outcome is known.
    """
    splits = []
    for days in np.array_split(np.unique(dates[run_starts(dates)]), blocks):
        if len(days):
            inside = (dates >= days[0]) & (dates <= days[-1])
            apart = ~inside & ((known <= days[0]) | (dates >= known[inside].max()))
            splits.append(Split(np.flatnonzero(apart), np.flatnonzero(inside)))
    return splits


def numbered(groups: Ints) -> Ints:
    """The groups, numbered from 0 in their order with no gaps."""
    if len(groups) and 0 <= groups.min() <= groups.max() < _DENSE * len(groups):
        return (np.cumsum(np.bincount(groups) > 0) - 1)[groups]
    return np.unique(groups, return_inverse=True)[1]


def run_starts(values: NDArray[Any]) -> Ints:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))


def count_units(cells: NDArray[Any], count: int, groups: Ints | None) -> Ints:
    """How many groups, or else rows, appear in each of `count` cells."""
    if groups is None:
        return np.bincount(cells, minlength=count)
    pairs = np.sort(groups * count + cells)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % count, minlength=count)


def _split(tested: Flags) -> Split:
    return Split(np.flatnonzero(~tested), np.flatnonzero(tested))
