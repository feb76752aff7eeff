"""Growing one tree of any depth on one thread, for single trees, forests and AdaBoost.

Boosting's grower keeps a histogram of every column for each of a few leaves. Here the leaves are
many and mostly small, so a node tallies only the columns that it tries, and keeps nothing. The
split search, the partition and the fitted moves are the same.

Node 0 is the root. Split s makes leaf s, and the nodes 2s - 1 (left) and 2s (right).
"""

import math
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Floats, Ints, RowList, int64
from creditml.kernels.binning import BINS, Binned
from creditml.kernels.hashing import uniform_pair
from creditml.kernels.histogram import Tally, pack, partition
from creditml.kernels.intrinsics import bits_of_float, float_from_bits
from creditml.kernels.jit import kernel
from creditml.kernels.predictor import append_moves
from creditml.kernels.splitting import Limits, Room, best_split, mark_right, weighted_entropy
from creditml.kernels.tally import Slate, tally_column

PARENT, OWN_LEAF, DEPTH, START, ROWS, SPLIT_COLUMN = range(6)  # A node's whole numbers.
# Its measures. Risk is weight x impurity. Once it is split, gain is the fall in mean impurity.
VALUE, WEIGHT, RISK, GAIN = range(4)
_FULL_SCALE = 2.0**30
_CLEARLY_MORE = 1 + 1e-7  # Rounding must not decide between columns that tie.
_SPARSE = 32  # Under this share of the rows, few lie on one cache line of a column.


class Growth(NamedTuple):
    binary: bool  # The target is 0 or 1, and the impurity is Gini's unless it is entropy.
    entropy: bool
    most_depth: int
    most_leaves: int
    best_first: bool
    least_rows: int
    least_rows_to_split: int
    least_gain: float  # For each unit of the root's weight.
    columns_tried: int
    random_cuts: bool
    smoothing: float  # Rows' worth of its parent's value that a node's value is given.


class Draw(NamedTuple):
    """What one tree learns from."""

    data: Binned
    outcomes: Floats  # Each row's target and weight.
    rows: RowList  # Those with weight. The grower reorders them, and the columns.
    columns: Ints
    salt: int


class Nodes(NamedTuple):
    """Room for the tree."""

    numbers: Ints  # nodes x 6
    measures: Floats  # nodes x 4
    waiting: Ints  # The nodes that have a split to make: a stack, or a heap if the best go first.
    rights: Bytes  # The BINS that each would send right: by its place on the stack, or by its leaf.


class Bench(NamedTuple):
    """Room for one node."""

    outcomes: Floats  # 2 x rows: its targets, and its weights.
    packed: Ints
    spare: RowList
    tallies: Ints  # 2 x 3 x TALLY_ROOM: the best column so far, and the one being tried.
    slate: Slate
    room: Room


@kernel()
def grow_cart(
    draw: Draw, growth: Growth, nodes: Nodes, bench: Bench, moves: Ints
) -> tuple[int, int]:
    """Fill `nodes` and `moves`, and count the leaves and the moves. No leaves: too little room."""
    numbers, measures, waiting, rights = nodes
    made = moved = waiters = parent = int64(0)
    leaves = made + 1
    _start(numbers[0], made - 1, made, made, made, len(draw.rows))
    while True:
        for node in range(made, 2 * leaves - 1):
            right = rights[numbers[node, OWN_LEAF] if growth.best_first else waiters]
            waiting[waiters] = node
            splits = _examine(draw, growth, nodes, bench, node, leaves, right)
            if growth.best_first and splits:
                _rise(nodes, node, waiters)
            waiters += splits
        if made:
            fall = measures[parent, RISK] - measures[made, RISK] - measures[made + 1, RISK]
            measures[parent, GAIN] = max(fall, 0.0) / measures[0, WEIGHT]
        made = 2 * leaves - 1
        if waiters == 0 or leaves == growth.most_leaves:
            return leaves, moved
        if moved + BINS // 2 > len(moves):
            return int64(0), moved
        waiters -= 1  # The stack gives the newest node, whose rows are still in the cache.
        parent = _take_best(nodes, waiters) if growth.best_first else waiting[waiters]
        leaf, column = numbers[parent, OWN_LEAF], numbers[parent, SPLIT_COLUMN]
        right = rights[leaf if growth.best_first else waiters]
        start, count = numbers[parent, START], numbers[parent, ROWS]
        rows = draw.rows[start : start + count]
        stay = partition(draw.data.by_column[column], right, rows, bench.spare)
        moved = append_moves(right, leaf, leaves, column, moves, moved)
        depth = numbers[parent, DEPTH] + 1
        _start(numbers[made], parent, leaf, depth, start, stay)
        _start(numbers[made + 1], parent, leaves, depth, start + stay, count - stay)
        leaves += 1


@kernel(inline=True)
def bring_forward(columns: Ints, place: int, chance: float) -> int:
    """Swap a random one of the columns from `place` on into that place, and return it."""
    drawn = np.uint64(place + int64(chance * (len(columns) - place)))
    columns[place], columns[drawn] = columns[drawn], columns[place]
    return int64(columns[place])


@kernel(inline=True)
def _start(numbers: Ints, parent: int, leaf: int, depth: int, start: int, rows: int) -> None:
    numbers[PARENT], numbers[OWN_LEAF], numbers[DEPTH] = parent, leaf, depth
    numbers[START], numbers[ROWS] = start, rows


@kernel()
def _rise(nodes: Nodes, node: int, place: int) -> None:
    """Put `node` in the heap's empty `place`, or above it as far as its gain is the larger."""
    heap, measures = nodes.waiting, nodes.measures
    while place and measures[node, GAIN] > measures[heap[(place - 1) // 2], GAIN]:
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = node


@kernel()
def _take_best(nodes: Nodes, last: int) -> int:
    """Remove the heap's top. The gap sinks to the bottom, and the node at `last` fills it."""
    heap, measures = nodes.waiting, nodes.measures
    best, gap = heap[0], int64(0)
    while 2 * gap + 1 < last:
        child = 2 * gap + 1
        child += measures[heap[child + 1], GAIN] > measures[heap[child], GAIN] and child + 1 < last
        heap[gap], gap = heap[child], child
    _rise(nodes, heap[last], gap)
    return int64(best)


@kernel(inline=True)
def _examine(
    draw: Draw, growth: Growth, nodes: Nodes, bench: Bench, node: int, leaves: int, right: Bytes
) -> bool:
    """Measure a node, and mark its best split in `right`. Return whether it has one."""
    numbers, measures = nodes.numbers[node], nodes.measures[node]
    count, targets, weights = numbers[ROWS], bench.outcomes[0], bench.outcomes[1]
    rows = draw.rows[numbers[START] : numbers[START] + count]
    weight, mean, squares = _gather(draw.outcomes, rows, targets, weights)
    risk = squares * (1 + growth.binary)
    if growth.entropy:
        risk = weighted_entropy(mean * weight, weight)
    prior = nodes.measures[numbers[PARENT], VALUE] if node else mean
    measures[VALUE] = mean + (prior - mean) * growth.smoothing / (count + growth.smoothing)
    measures[WEIGHT], measures[RISK] = weight, risk
    at_a_limit = numbers[DEPTH] >= growth.most_depth or leaves == growth.most_leaves
    if at_a_limit or count < growth.least_rows_to_split or not weight * squares > 0:
        return False

    # Each node has its own scales, so a small one is as precise as the root.
    weight_scale = _power_of_two_below(_FULL_SCALE / weight)
    scale = weight_scale if growth.binary else _FULL_SCALE / math.sqrt(weight * squares)
    center, packed = 0.0 if growth.binary else mean, bench.packed[:count]
    total = _quantise(targets, weights, center, scale, weight_scale, packed)
    units = scale * (scale / weight_scale)  # Of gain, in one unit of squared error.
    noise = units * (weight / math.log(4) if growth.entropy else squares) / count
    gains = noise, units * (risk if growth.entropy else squares)
    gain, numbers[SPLIT_COLUMN] = _search(draw, growth, bench, node, rows, total, gains, right)
    measures[GAIN] = gain / units * (1 + (growth.binary and not growth.entropy))
    return gain >= 0 and measures[GAIN] >= growth.least_gain * nodes.measures[0, WEIGHT]


@kernel(inline=True)
def _search(
    draw: Draw,
    growth: Growth,
    bench: Bench,
    node: int,
    rows: RowList,
    total: int,
    gains: tuple[float, float],
    right: Bytes,
) -> tuple[float, int]:
    """The best gain and column among some random columns, or more if none can be split.

    `gains` are those of one degree of freedom of noise, and of a split that leaves no impurity.
    """
    noise, perfect = gains
    data, columns = draw.data, draw.columns
    sparse = len(rows) * _SPARSE < len(data.by_row)
    least, counted = growth.least_rows, growth.least_rows > 1
    best_gain, best_column, best_cut, best_cells, free = -1.0, int64(0), int64(0), int64(0), 0
    for tried in range(len(columns)):
        enough = tried >= growth.columns_tried and best_gain >= 0
        if enough or best_gain * _CLEARLY_MORE >= perfect:
            break
        chance, luck = uniform_pair(node * len(columns) + tried, draw.salt)
        luck = luck if growth.random_cuts else -1.0
        limits = Limits(0.0, 1.0, least, noise, growth.entropy, 0.0, -np.inf, np.inf, luck)
        column = bring_forward(columns, tried, chance)
        bins = data.by_row[:, column] if sparse else data.by_column[column]
        room = bench.tallies[free]
        cells = tally_column(bins, bench.packed, rows, counted, bench.slate, room)
        tally = Tally(room[0, :cells], room[1, : cells * counted], room[2, :cells])
        gain, cut = best_split(tally, total, data.categorical[column], limits, bench.room)
        if gain >= 0 and gain > best_gain * _CLEARLY_MORE:
            best_gain, best_column, best_cut, best_cells, free = gain, column, cut, cells, 1 - free
    if best_gain >= 0:
        room = bench.tallies[1 - free]
        tally = Tally(room[0, :best_cells], room[1, :best_cells], room[2, :best_cells])
        categorical, medians = data.categorical[best_column], data.medians[best_column]
        mark_right(tally, total, categorical, medians, limits, bench.room, best_cut, right)
    return best_gain, best_column


@kernel(reorder=True)
def _gather(
    outcomes: Floats, rows: RowList, targets: Floats, weights: Floats
) -> tuple[float, float, float]:
    """Copy the rows' targets and weights. Return their weight, mean, and squares about the mean."""
    total = rise = squares = 0.0
    first = outcomes[rows[0], 0]  # Measured from here, the mean of equal targets is exact.
    if len(rows) == 1:  # Half the nodes of a full tree.
        return outcomes[rows[0], 1], first, squares
    for place in range(len(rows)):
        outcome = outcomes[rows[place]]
        targets[place], weights[place] = outcome[0], outcome[1]
    for place in range(len(rows)):
        total += weights[place]
        rise += weights[place] * (targets[place] - first)
    mean = first + rise / total
    for place in range(len(rows)):
        squares += weights[place] * (targets[place] - mean) ** 2
    return total, mean, squares


@kernel()
def _quantise(
    targets: Floats, weights: Floats, center: float, scale: float, weight_scale: float, packed: Ints
) -> int:
    """Overwrite `packed`, and return its sum. No row's weight is rounded to nothing."""
    total = 0
    for place in range(len(packed)):
        gradient = weights[place] * (targets[place] - center) * scale
        packed[place] = pack(gradient, max(weights[place] * weight_scale, 1.0))
        total += packed[place]
    return total


@kernel(inline=True)
def _power_of_two_below(value: float) -> float:
    """As a scale, it leaves whole-number weights exact."""
    return float_from_bits(bits_of_float(value) >> 52 << 52)
