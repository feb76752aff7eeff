"""Applying a tree with too many leaves to try every move on every row.

The moves that many rows meet are the trunk, which is swept over a block as a small tree is. Each
other move is linked to the next that can touch a row which stays, and one which moves. Rows follow
the links a step at a time, many side by side, so that no step waits for the one before it.
"""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Floats, Ints, RowList, int64
from creditml.kernels.jit import kernel
from creditml.kernels.predictor import (
    COLUMN,
    FIRST_BIN,
    LEAF,
    MORE_BINS,
    MOST_LEAVES,
    NEW_LEAF,
    Trees,
    sweep,
)

_ABREAST = 1024
_STEPS = 3  # Between two looks for the rows that have arrived.
_LEAST_SHARE = 1 / 64  # Of the rows. A move that fewer meet costs more to sweep than to walk.
_STAY, _GO, _COLUMN, _RANGE = range(4)  # The fields of a link.


class Trail(NamedTuple):
    """Room for one tree's walk."""

    trunk: Ints  # Its last rows are the trunk's moves.
    links: RowList  # 4 x (leaves + moves), flat. A leaf links to itself.
    covers: Floats  # For each leaf, that of the branch which grows from it.
    upcoming: RowList  # For each leaf, that branch's first link.
    entries: RowList  # The same for each leaf of the trunk.
    reached: Bytes  # Each row's leaf of the trunk.
    ends: RowList  # The link that each row has reached.
    walkers: RowList  # The rows that are at no leaf yet.
    places: RowList  # Their links.


def trail_for(trees: Trees) -> Trail:
    leaves, moves = trees.values.shape[1], np.diff(trees.starts).max()
    links, upcoming = np.empty(4 * (leaves + moves), np.uint32), np.empty(leaves, np.uint32)
    entries, *lists = np.empty((4, _ABREAST), np.uint32)
    trunk, reached = np.empty((moves, 5), np.int64), np.empty(_ABREAST, np.uint8)
    return Trail(trunk, links, np.empty(leaves), upcoming, entries, reached, *lists)


@kernel()
def walk_trees(
    trees: Trees, span: tuple[int, int], bins: Bytes, trail: Trail, scores: Floats
) -> None:
    """Add a span of the trees' values to the `scores` of the rows of `bins`."""
    for tree in range(span[0], span[1]):
        moves, values = trees.moves[trees.starts[tree] : trees.starts[tree + 1]], trees.values[tree]
        share, first = _LEAST_SHARE, -1
        while first < 0:
            first = _link(moves, trees.covers[tree], share, trail)
            share *= 1.5
        _renumber(trail.trunk[first:], trail)
        for start in range(0, len(scores), _ABREAST):
            out = scores[start : start + _ABREAST]
            sweep(trail.trunk[first:], bins, start, trail.reached[: len(out)])
            _walk(bins[:, start:], len(out), trail)
            for row in range(len(out)):
                out[row] += values[np.uint64(trail.ends[row] >> 2)]


@kernel(inline=True)
def _walk(bins: Bytes, rows: int, trail: Trail) -> None:
    """Lead the rows from `trail.reached` to `trail.ends`."""
    links, ends, walkers, places = trail.links, trail.ends, trail.walkers, trail.places
    first_move, walking = 4 * len(trail.upcoming), np.uint64(0)
    for row in range(rows):  # Writing every row, and counting only some, avoids a branch.
        ends[row] = places[walking] = place = trail.entries[trail.reached[row]]
        walkers[walking] = row
        walking += np.uint64(place >= first_move)
    while walking:
        for _ in range(_STEPS):
            for walker in range(int64(walking)):
                link = np.uint64(places[walker])
                span = links[link + np.uint64(_RANGE)]
                code = bins[links[link + np.uint64(_COLUMN)], walkers[walker]]
                moved = np.uint8(code - span) <= np.uint8(span >> 8)
                places[walker] = links[link + np.uint64(moved)]
        count, walking = int64(walking), np.uint64(0)
        for walker in range(count):
            place, walked = places[walker], walkers[walker]
            ends[walked] = places[walking] = place
            walkers[walking] = walked
            walking += np.uint64(place >= first_move)


@kernel(inline=True)
def _link(moves: Ints, leaf_covers: Floats, share: float, trail: Trail) -> int:
    """Put the moves that over `share` of the cover meets in the trunk, and link the rest.

    Return the trunk's first row, or -1 if it has too many leaves. Links only lead forward.
    """
    links, covers, upcoming = trail.links, trail.covers, trail.upcoming
    least, first, leaves = 0.0, len(trail.trunk), 1
    for leaf in range(len(upcoming)):
        upcoming[leaf] = links[4 * leaf + _STAY] = links[4 * leaf + _GO] = 4 * leaf
        links[4 * leaf + _COLUMN] = 0
        covers[leaf] = abs(leaf_covers[leaf])  # Then no branch outweighs the one that it is on.
        least += share * covers[leaf]
    for place in range(len(moves) - 1, -1, -1):
        move, link = moves[np.uint64(place)], 4 * (len(upcoming) + place)
        stay, go = np.uint64(move[LEAF]), np.uint64(move[NEW_LEAF])
        covers[stay], covers[go] = covers[stay] + covers[go], 0.0
        if covers[stay] > least:
            leaves += first == len(trail.trunk) or trail.trunk[first, NEW_LEAF] != move[NEW_LEAF]
            first -= 1
            for field in range(len(move)):
                trail.trunk[first, field] = move[field]
        else:
            fields = links[link:]
            fields[_STAY], fields[_GO], fields[_COLUMN] = upcoming[stay], upcoming[go], move[COLUMN]
            fields[_RANGE] = move[FIRST_BIN] + (move[MORE_BINS] << 8)
            upcoming[stay] = link
    return first if leaves <= MOST_LEAVES else -1


@kernel(inline=True)
def _renumber(trunk: Ints, trail: Trail) -> None:
    """Number the trunk's leaves from 0, and fill `trail.entries`. Overwrites `trail.upcoming`."""
    upcoming, entries, made, newest = trail.upcoming, trail.entries, 0, 0
    entries[0], upcoming[0] = upcoming[0], 0
    for place in range(len(trunk)):
        move = trunk[place]
        if move[NEW_LEAF] != newest:
            made, newest = made + 1, move[NEW_LEAF]
            entries[made], upcoming[newest] = upcoming[newest], made
        move[LEAF], move[NEW_LEAF] = upcoming[move[LEAF]], made
