"""TreeSHAP: exact Shapley values of trees, where an absent column follows the training shares.

For one leaf, let z be the share of training rows that a column's splits let through, and o be 1 if
they let this row through, else 0. With f(t) = z (1 - t) + o t, the column's Shapley value is

    value x the integral over 0..1 of (o - z) / f(t) x the product of all columns' f(t).

That is a polynomial, so a few Gauss-Legendre points give it exactly. The product grows on the way
down a tree, and is summed over leaves on the way up. A later split on a column takes the earlier
one's place in both. Since o is 0 or 1, each step is a select over a block of rows, and vectorises.
"""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Floats, Ints
from creditml.kernels.jit import kernel
from creditml.kernels.predictor import COLUMN, FIRST_BIN, LEAF, MORE_BINS, NEW_LEAF, Trees

BLOCK = 128
LEAST_COVER = 1e-200
_NODE, _TURN, _COLUMN, _EARLIER = range(4)  # The fields of a level.
_THROUGH = 2.0  # A row's state. 1: this split is the column's first to stop it. 0: it was stopped.


class Splits(NamedTuple):
    """A split is named by its first move, and a leaf by -1 less its number."""

    roots: Ints  # For each tree.
    heights: Ints  # For each tree: the most splits on a path.
    children: Ints  # moves x 2: where rows stay, and where they go.
    shares: Floats  # moves x 2: of the training rows.
    ends: Ints  # One past the split's last move.


class Path(NamedTuple):
    """Room for the way from a root to a leaf, by level."""

    levels: Ints  # levels x 4
    shares: Floats  # z
    states: Floats  # levels x BLOCK
    products: Floats  # levels x points x BLOCK
    sums: Floats
    moved: Bytes  # levels x BLOCK


@kernel()
def link_splits(trees: Trees, splits: Splits, tops: Ints, covers: Floats) -> None:
    """Overwrite `splits`. `tops` (leaves x 2) and `covers` are room for each leaf's subtree."""
    moves = trees.moves
    for tree in range(len(trees.values)):
        for leaf in range(len(tops)):
            tops[leaf, 0], tops[leaf, 1] = -1 - leaf, 0
            covers[leaf] = max(trees.covers[tree, leaf], LEAST_COVER)
        first, end = trees.starts[tree], trees.starts[tree + 1]
        for place in range(end - 1, first - 1, -1):
            stay, go = moves[place, LEAF], moves[place, NEW_LEAF]
            if place > first and moves[place - 1, NEW_LEAF] == go:
                continue
            cover = covers[stay] + covers[go]
            for side, leaf in enumerate((stay, go)):
                splits.children[place, side] = tops[leaf, 0]
                splits.shares[place, side] = covers[leaf] / cover
            tops[stay, 0], tops[stay, 1] = place, 1 + max(tops[stay, 1], tops[go, 1])
            covers[stay], splits.ends[place], end = cover, end, place
        splits.roots[tree], splits.heights[tree] = tops[0, 0], tops[0, 1]


@kernel()
def add_shapley_values(
    trees: Trees, splits: Splits, rules: Floats, bins: Bytes, path: Path, out: Floats
) -> None:
    """Add to `out` the values of up to BLOCK rows. It and `bins` are columns x rows.

    `rules[n]` holds the points and the weights of the rule with n points.
    """
    levels, rows = path.levels, bins.shape[1]
    path.shares[0] = 1.0
    for row in range(rows):
        path.states[0, row] = _THROUGH
        for point in range(path.products.shape[1]):
            path.products[0, point, row] = 1.0
    for tree in range(len(splits.roots)):
        count = (min(splits.heights[tree], len(bins)) + 1) // 2
        points, weights = rules[count, 0, :count], rules[count, 1, :count]
        level, levels[0, _NODE], levels[0, _TURN] = 0, splits.roots[tree], 0
        while count:
            node, turn = levels[level, _NODE], levels[level, _TURN]
            if node >= 0 and turn < 2:
                if turn == 0:
                    _route(trees.moves[node : splits.ends[node]], bins, path.moved[level])
                levels[level, _TURN] += 1
                level += 1
                child = splits.children[node, turn]
                levels[level, _NODE], levels[level, _TURN] = child, 0
                levels[level, _COLUMN] = trees.moves[node, COLUMN]
                _descend(path, level, splits.shares[node, turn], points, rows)
            elif level:
                below = path.sums[level] if node >= 0 else path.products[level]
                value = 1.0 if node >= 0 else trees.values[tree, -1 - node]
                _ascend(path, level, below, value, points, weights, out[levels[level, _COLUMN]])
                level -= 1
            else:
                break


@kernel(inline=True)
def _route(moves: Ints, bins: Bytes, moved: Bytes) -> None:
    column = bins[moves[0, COLUMN]]
    for row in range(len(column)):
        moved[row] = 0
    for place in range(len(moves)):
        first, more = np.uint8(moves[place, FIRST_BIN]), np.uint8(moves[place, MORE_BINS])
        for row in range(len(column)):
            moved[row] |= np.uint8(column[row] - first) <= more


@kernel(inline=True)
def _descend(path: Path, level: int, share: float, points: Floats, rows: int) -> None:
    """Take the product one level down, to a child with that `share` of its parent's rows."""
    levels, earlier = path.levels, level - 1
    while earlier and levels[earlier, _COLUMN] != levels[level, _COLUMN]:
        earlier -= 1
    levels[level, _EARLIER], side = earlier, np.uint8(levels[level - 1, _TURN] - 1)
    before = path.shares[earlier]
    after = path.shares[level] = before * share
    states, former, moved = path.states[level], path.states[earlier], path.moved[level - 1]
    for row in range(rows):
        state = _THROUGH if moved[row] == side else 1.0
        states[row] = state if former[row] == _THROUGH else 0.0
    for place in range(len(points)):
        point = points[place]
        undone = 1 / (before * (1 - point) + point)
        stopped = after * (1 - point) * undone
        through = stopped + point * undone
        above, products = path.products[level - 1, place], path.products[level, place]
        for row in range(rows):
            factor = stopped if states[row] == 1.0 else share
            products[row] = above[row] * (through if states[row] == _THROUGH else factor)


@kernel(inline=True)
def _ascend(
    path: Path,
    level: int,
    below: Floats,
    value: float,
    points: Floats,
    weights: Floats,
    out: Floats,
) -> None:
    """Credit a split's column with `value * below`, its child's sum, and add that to its own."""
    before, after = path.shares[path.levels[level, _EARLIER]], path.shares[level]
    states, is_first = path.states[level], path.levels[level - 1, _TURN] == 1
    for place in range(len(points)):
        point, weight = points[place], weights[place] * value
        undone = (1 - before) / (before * (1 - point) + point)
        through = weight * ((1 - after) / (after * (1 - point) + point) - undone)
        stopped = weight * (-1 / (1 - point) - undone)
        child, sums = below[place], path.sums[level - 1, place]
        for row in range(len(out)):
            factor = stopped if states[row] == 1.0 else 0.0
            out[row] += child[row] * (through if states[row] == _THROUGH else factor)
            sums[row] = child[row] * value + (0.0 if is_first else sums[row])
