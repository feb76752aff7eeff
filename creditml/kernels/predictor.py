"""Fitted trees as flat lists of moves, applied to a block of rows at a time.

Every row starts in leaf 0. A move sends the rows of one leaf whose bin lies in a range to a new
leaf. The range may wrap past 255 to bin 0, the blanks, so a numeric split is one move, and a split
of categories is a few. A move is a byte compare and select over the block, which vectorises.
"""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Floats, Ints
from creditml.kernels.binning import BINS
from creditml.kernels.jit import kernel

BLOCK = 2048
MOST_LEAVES = 256
_EIGHT_ONES = 0x0101010101010101
LEAF, NEW_LEAF, COLUMN, FIRST_BIN, MORE_BINS = range(5)  # The fields of a move.


class Trees(NamedTuple):
    moves: Ints  # moves x 5
    starts: Ints  # Each tree's first move, then the number of moves.
    values: Floats  # trees x leaves
    covers: Floats  # trees x leaves: the summed Hessian of the training rows there.


@kernel()
def append_moves(right: Bytes, leaf: int, new_leaf: int, column: int, moves: Ints, at: int) -> int:
    """Write a move for each run of bins that go right, from `at` on. Return the next free place."""
    eights = right.view(np.int64)  # Runs are long, so most bins can be passed eight at a time.
    for eight in range(BINS // 8):
        if eights[eight] == right[(8 * eight - 1) % BINS] * _EIGHT_ONES:
            continue
        for first in range(8 * eight, 8 * eight + 8):
            if right[first] and not right[(first - 1) % BINS]:
                stop = first + 1
                while right[stop % BINS]:
                    stop += 8 - stop % 8 if eights[stop % BINS // 8] == _EIGHT_ONES else 1
                for field, value in enumerate((leaf, new_leaf, column, first, stop - first - 1)):
                    moves[at, field] = value
                at += 1
    return at


@kernel()
def sweep(moves: Ints, bins: Bytes, at: int, leaves: Bytes) -> None:
    """Overwrite `leaves` with where the moves take the rows of `bins` from `at`."""
    for row in range(len(leaves)):
        leaves[row] = 0
    for place in range(len(moves)):
        move = moves[place]
        leaf, new_leaf = np.uint8(move[LEAF]), np.uint8(move[NEW_LEAF])
        first, more = np.uint8(move[FIRST_BIN]), np.uint8(move[MORE_BINS])
        column = bins[move[COLUMN], at:]
        for row in range(len(leaves)):
            moved = (leaves[row] == leaf) & (np.uint8(column[row] - first) <= more)
            leaves[row] = new_leaf if moved else leaves[row]


@kernel()
def add_tree(trees: Trees, tree: int, bins: Bytes, at: int, leaves: Bytes, scores: Floats) -> None:
    """Add one tree's values to `scores`, for the rows of `bins` from `at`. Overwrites `leaves`."""
    sweep(trees.moves[trees.starts[tree] : trees.starts[tree + 1]], bins, at, leaves[: len(scores)])
    values = trees.values[tree]
    for row in range(len(scores)):
        scores[row] += values[leaves[row]]


@kernel()
def add_trees(
    trees: Trees, span: tuple[int, int], bins: Bytes, leaves: Bytes, scores: Floats
) -> None:
    """Add a span of the trees' values to the rows' `scores`. `leaves` is room for BLOCK rows."""
    for start in range(0, len(scores), BLOCK):
        for tree in range(span[0], span[1]):
            add_tree(trees, tree, bins, start, leaves, scores[start : start + BLOCK])
