"""Fitted trees as flat lists of moves, applied to a block of rows at a time.

Every row starts in leaf 0. A move sends the rows of one leaf whose bin lies in a range to a new
leaf. The range may wrap past 255 to bin 0, the blanks, so a numeric split is one move, and a split
of categories is a few. A move is a byte compare and select over the block, which vectorises.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from creditml.kernels.arrays import Bytes, Floats, Ints, int64
from creditml.kernels.binning import BINS
from creditml.kernels.jit import kernel
from creditml.kernels.masks import WORD, mask_of

BLOCK = 2048
MOST_LEAVES = 256
LEAF, NEW_LEAF, COLUMN, FIRST_BIN, MORE_BINS = range(5)  # The fields of a move.


class Trees(NamedTuple):
    moves: Ints  # moves x 5
    starts: Ints  # Each tree's first move, then the number of moves.
    values: Floats  # trees x leaves
    covers: Floats  # trees x leaves: the summed Hessian of the training rows there.


@kernel()
def append_moves(right: Bytes, leaf: int, new_leaf: int, column: int, moves: Ints, at: int) -> int:
    """Write a move for each run of bins that go right, from `at` on. Return the next free place."""
    first = wrapped = -1  # Where the present run began, and where one that wraps past 255 ends.
    before = int64(right[BINS - 1])
    for word in range(0, BINS, WORD):
        bits = mask_of(right, word)
        changes, before = bits ^ (bits << 1 | before), bits >> (WORD - 1) & 1
        while changes:
            code = word + trailing_zeros(changes)
            changes &= changes - 1
            if right[code]:
                first = code
            elif first < 0:
                wrapped = BINS + code
            else:
                _write(moves[at], leaf, new_leaf, column, first, code)
                at += 1
    if wrapped >= 0:
        _write(moves[at], leaf, new_leaf, column, first, wrapped)
    return at + (wrapped >= 0)


@kernel(inline=True)
def _write(move: Ints, leaf: int, new_leaf: int, column: int, first: int, stop: int) -> None:
    move[LEAF], move[NEW_LEAF], move[COLUMN] = leaf, new_leaf, column
    move[FIRST_BIN], move[MORE_BINS] = first, stop - first - 1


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
