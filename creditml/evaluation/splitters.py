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


def assign_folds(
    count: int, strata: Floats | None, groups: Ints | None, folds: int, seed: int
) -> Ints:
    """Each row's fold. Groups stay whole, and each fold gets about its share of each class."""
    if groups is None:
        return deal(count, strata, None, seed) % folds
    groups = numbered(groups)
    events = np.bincount(groups, np.zeros(count) if strata is None else strata)
    counts = np.column_stack([np.bincount(groups) - events, events])
    return _balance(counts, folds, np.random.default_rng(seed))[groups]


def k_fold(
    count: int, strata: Floats | None, groups: Ints | None, folds: int, seed: int
) -> list[Split]:
    """Stratified, grouped folds. `strata` is a 0/1 target."""
    fold_of_row = assign_folds(count, strata, groups, folds, seed).astype(np.min_scalar_type(folds))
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


def _balance(counts: Floats, folds: int, random: np.random.Generator) -> Ints:
    """Each group's fold, from its rows in each class (groups x 2).

    Each group in turn goes where it adds least to the folds' squared shares of the classes. Groups
    with both classes go first, so that a class reaches every fold that it can, and then large ones.
    """
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    squares = (shares * shares).sum(axis=1)
    shuffle = random.permutation(len(counts))
    order = np.lexsort((shuffle, shares[:, 1], -squares, ~counts.all(axis=1)))
    starts = np.union1d(*map(run_starts, counts[order].T))
    held, fold_of_group = np.zeros((folds, 2)), np.empty(len(counts), np.int64)
    for alike in np.split(order, starts)[1:]:  # Groups with the same counts are placed at once.
        own = shares[alike[0]]
        levels = (held * own).sum(axis=1) / squares[alike[0]]
        taken = _top_up(levels, len(alike), held.sum(axis=1))
        fold_of_group[alike] = np.arange(folds).repeat(taken)
        held += taken[:, None] * own
    return fold_of_group


def _top_up(levels: Floats, units: int, tie_break: Floats) -> Ints:
    """How many of the `units` each of the `levels` gets, if each unit raises the lowest by 1."""
    surface = ((units + np.sort(levels).cumsum()) / np.arange(1, len(levels) + 1)).min()
    taken = np.maximum(surface - levels, 0).astype(np.int64)
    taken[np.lexsort((tie_break, levels + taken))[: units - taken.sum()]] += 1
    return taken


def _split(tested: Flags) -> Split:
    return Split(np.flatnonzero(~tested), np.flatnonzero(tested))
