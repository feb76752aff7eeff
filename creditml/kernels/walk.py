"""Applying a tree with too many leaves to try every move on every row.

Each move is linked to the next that can touch a row which stays, and one which moves. Rows then
follow the links a step at a time, many side by side, so that no step waits for the one before it.
"""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Floats, Ints, RowList, int64
from creditml.kernels.jit import kernel
from creditml.kernels.predictor import COLUMN, FIRST_BIN, LEAF, MORE_BINS, NEW_LEAF, Trees

ABREAST = 512
_STEPS = 5  # Between two sweeps for the rows that have arrived.
_STAY, _GO, _COLUMN, _RANGE = range(4)  # The fields of a link.


class Trail(NamedTuple):
    """Room for one tree's walk."""

    links: RowList  # 4 x (leaves + moves), flat. A leaf links to itself.
    upcoming: RowList  # One for each leaf.
    places: RowList  # ABREAST: the link that each walking row has reached.
    walkers: RowList
    ends: RowList  # ABREAST: the same for the rows that have reached a leaf.
    arrivals: RowList


@kernel()
def walk_tree(
    trees: Trees, tree: int, by_row: Bytes, rows: RowList, trail: Trail, scores: Floats
) -> None:
    """Add one tree's values to the `scores` of the `rows`."""
    links, _, places, walkers, ends, arrivals = trail
    values = trees.values[tree]
    root = _link(trees.moves[trees.starts[tree] : trees.starts[tree + 1]], trail)
    for start in range(0, len(rows), ABREAST):
        walking, arrived = min(ABREAST, len(rows) - start), np.uint64(0)
        for walker in range(walking):
            places[walker], walkers[walker] = root, rows[start + walker]
        while walking:
            for _ in range(_STEPS):
                for walker in range(walking):
                    link = np.uint64(places[walker])
                    span = links[link + np.uint64(_RANGE)]
                    code = by_row[walkers[walker], links[link + np.uint64(_COLUMN)]]
                    moved = np.uint8(code - span) <= np.uint8(span >> 8)
                    places[walker] = links[link + np.uint64(moved)]
            still = np.uint64(0)
            for walker in range(walking):  # Writing to both lists avoids a branch.
                place, row = places[walker], walkers[walker]
                places[still] = ends[arrived] = place
                walkers[still] = arrivals[arrived] = row
                on_a_move = np.uint64(place >= 4 * len(values))
                still += on_a_move
                arrived += np.uint64(1) - on_a_move
            walking = int64(still)
        for walker in range(int64(arrived)):
            scores[arrivals[walker]] += values[np.uint64(ends[walker] >> 2)]


@kernel()
def _link(moves: Ints, trail: Trail) -> int:
    """Overwrite `trail.links`, and return the root's place there. Links only lead forward."""
    links, upcoming = trail.links, trail.upcoming
    for leaf in range(len(upcoming)):
        upcoming[leaf] = links[4 * leaf + _STAY] = links[4 * leaf + _GO] = 4 * leaf
        links[4 * leaf + _COLUMN] = 0
    for place in range(len(moves) - 1, -1, -1):
        move, link = moves[place], 4 * (len(upcoming) + place)
        links[link + _STAY], links[link + _GO] = upcoming[move[LEAF]], upcoming[move[NEW_LEAF]]
        links[link + _COLUMN] = move[COLUMN]
        links[link + _RANGE] = move[FIRST_BIN] + (move[MORE_BINS] << 8)
        upcoming[move[LEAF]] = link
    return int64(upcoming[0])
