"""Growing trees one after another, each on its own draw of rows and columns, in one call."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints, RowList, int64
from creditml.kernels.binning import BINS, Binned
from creditml.kernels.cart import (
    GAIN,
    OWN_LEAF,
    PARENT,
    SPLIT_COLUMN,
    VALUE,
    WEIGHT,
    Bench,
    Draw,
    Growth,
    Nodes,
    bring_forward,
    grow_cart,
)
from creditml.kernels.hashing import uniform_pair
from creditml.kernels.intrinsics import prefetch
from creditml.kernels.jit import kernel

_AHEAD = 16  # Rows to prefetch.


class Sampling(NamedTuple):
    """What each tree draws."""

    rows: int
    replace: bool
    columns: int


class Pool(NamedTuple):
    """What it draws from."""

    data: Binned
    target: Floats
    weight: Floats
    weighty: RowList  # The rows that have weight.


class Bag(NamedTuple):
    """Room for one tree's draw."""

    times: RowList  # For each weighty row, how often it is drawn. Zeros between calls.
    rows: RowList  # One more than are drawn.
    outcomes: Floats
    columns: Ints
    copy: Binned  # For the drawn rows, where they are too scattered to cache. Otherwise empty.


class Harvest(NamedTuple):
    """Room for finished trees, whose moves and leaves follow one another."""

    moves: Ints
    leaves: Floats  # Each one's value and cover.
    starts: Ints  # Each tree's first move and first leaf, from zeros, and then where they end.
    gains: Floats  # trees x columns, from zeros.


@kernel()
def grow_trees(
    pool: Pool,
    sampling: Sampling,
    salts: Ints,
    growth: Growth,
    bag: Bag,
    nodes: Nodes,
    bench: Bench,
    out: Harvest,
) -> int:
    """Grow a tree for each salt while `out` has room, and count them. `nodes` holds the last."""
    for tree in range(len(salts)):
        move, leaf = out.starts[tree, 0], out.starts[tree, 1]
        if move + growth.most_leaves + BINS > len(out.moves):
            return tree
        draw = _draw(pool, sampling, salts[tree], bag)
        leaves, moves = grow_cart(draw, growth, nodes, bench, out.moves[move:])
        if not leaves:
            return tree
        record(nodes.numbers[: 2 * leaves - 1], nodes.measures, out.leaves[leaf:], out.gains[tree])
        out.starts[tree + 1, 0], out.starts[tree + 1, 1] = move + moves, leaf + leaves
    return len(salts)


@kernel()
def draw_rows(sampling: Sampling, salt: int, times: RowList) -> None:
    """Add to `times`, which holds zeros, how often each row is drawn."""
    for turn in range(sampling.rows):
        chance = uniform_pair(-1 - turn, salt)[0]
        if sampling.replace:
            times[np.uint64(int64(chance * len(times)))] += 1
        else:  # Floyd's method: draw among the rows up to `last`, and take that one for a repeat.
            last = len(times) - sampling.rows + turn
            row = int64(chance * (last + 1)) if sampling.rows < len(times) else last
            times[np.uint64(row + (last - row) * times[row])] = 1


@kernel()
def record(numbers: Ints, measures: Floats, leaves: Floats, gains: Floats) -> None:
    """Write each leaf's value and cover, and add each split's gain to its column's."""
    for node in range(len(numbers)):  # A leaf's last node is the one that was not split.
        leaf = leaves[numbers[node, OWN_LEAF]]
        leaf[0], leaf[1] = measures[node, VALUE], measures[node, WEIGHT]
        if node % 2:
            parent = numbers[node, PARENT]
            gains[numbers[parent, SPLIT_COLUMN]] += measures[parent, GAIN]


@kernel(inline=True)
def _draw(pool: Pool, sampling: Sampling, salt: int, bag: Bag) -> Draw:
    times, rows, outcomes, columns, copy = bag
    draw_rows(sampling, salt, times)
    count, copied, width = 0, len(copy.by_row) > 0, len(columns)
    for place in range(len(times)):
        rows[np.uint64(count)] = place
        count += times[place] > 0
    for place in range(count):
        coming = int64(pool.weighty[rows[min(place + _AHEAD, count - 1)]])
        prefetch(pool.data.by_row, coming * width)
        drawn = rows[place]
        row = pool.weighty[drawn]
        rows[place] = at = np.uint32(place) if copied else row
        outcomes[at, 0], outcomes[at, 1] = pool.target[row], pool.weight[row] * times[drawn]
        times[drawn] = 0
        for column in range(width * copied):
            copy.by_row[place, column] = copy.by_column[column, place] = pool.data.by_row[
                row, column
            ]
    for column in range(width):
        columns[column] = column
    for column in range(sampling.columns % width):
        bring_forward(columns, column, uniform_pair(-1 - column, salt)[1])
    data = copy if copied else pool.data
    return Draw(data, outcomes, rows[:count], columns[: sampling.columns], salt)
