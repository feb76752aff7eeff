"""Growing one of boosting's trees, best leaf first, by a team of threads.

With many rows, each member keeps its own from root to leaves and builds their histograms. The
members then share out the columns, to sum the histograms and search them. With few rows, passing
histograms between cores would cost more than building them, so each member keeps all rows and its
own columns. All read the same candidates, so all make the same choice, and each keeps its own copy
of the tree.
"""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Bytes, Flags, Floats, Ints, RowList, int64
from creditml.kernels.binning import Binned
from creditml.kernels.hashing import uniform_pair
from creditml.kernels.histogram import STRIDE, Tally, fill_histogram, partition, unpack
from creditml.kernels.intrinsics import wait_for_team
from creditml.kernels.jit import kernel
from creditml.kernels.predictor import BLOCK, Trees, append_moves
from creditml.kernels.splitting import Limits, Room, best_split, bounded_ratio, mark_right

LEAF_FIELDS = 7  # What a member knows about a leaf.
START, STOP, ROWS, SUM, DEPTH, SLOT, BEST_COLUMN = range(LEAF_FIELDS)


class Rules(NamedTuple):
    most_depth: int
    least_rows: int
    least_hessian: float
    l2: float
    learning_rate: float
    directions: Floats  # For each column, 1 or -1 if the score must rise or fall with it, or 0.
    random_cuts: bool
    subsample: float
    dispersion: float  # The variance of a row's slope over its curvature.
    sampling_slope: float  # Rows with a smaller slope are sampled.
    gradient_scale: float  # Whole-number units in one unit of gradient.
    hessian_scale: float


class Shared(NamedTuple):
    """What the team writes together."""

    packed: Ints  # Each row's gradient and Hessian.
    histograms: Ints  # slots x cells: one for each leaf, then for each member but the first.
    gains: Floats  # leaves x columns
    cuts: Ints
    totals: Ints  # One for each member.
    arrivals: Ints


class Member(NamedTuple):
    """What one member keeps to itself."""

    number: int
    size: int
    row_shares: int  # Into how many the rows are dealt: `size`, or 1 if every member has all.
    columns: tuple[int, int]  # The span of those that it builds histograms of.
    rows: RowList  # Its rows, grouped by leaf.
    spare: RowList
    leaves: Ints
    bounds: Floats  # leaves x 2: the least and the most that a leaf's G / (H + l2) may be.
    right: Bytes
    bins: Ints  # 0 to BINS - 1
    room: Room


@kernel()
def grow_tree(
    data: Binned,
    rules: Rules,
    allowed: Flags,
    shared: Shared,
    me: Member,
    trees: Trees,
    tree: int,
    gains: Floats,
) -> None:
    """Grow a tree on the rows whose pair is not 0, and write it into `trees` as number `tree`.

    `allowed` (leaves x columns) says which columns each split may try. Each split's gain is added
    to its column's in `gains`.
    """
    leaves, root = me.leaves, int64(0)
    wait_for_team(shared.arrivals, me.size)  # Until all pairs are written.
    rows, total = _enlist(shared.packed, me)
    leaves[root, START], leaves[root, STOP], leaves[root, DEPTH] = 0, rows, 0
    leaves[root, SLOT] = 0
    me.bounds[root, 0], me.bounds[root, 1] = -np.inf, np.inf
    leaves[root, ROWS] = _team_total(shared, me, rows)
    wait_for_team(shared.arrivals, me.size)  # Until all have read that total.
    leaves[root, SUM] = _team_total(shared, me, total)
    _examine(data, rules, allowed[root], shared, me, root, root)
    next_move, count = trees.starts[tree], root + 1
    while count < len(leaves):
        leaf = _best_leaf(shared.gains, leaves[:count])
        if leaf < 0:
            break
        column = leaves[leaf, BEST_COLUMN]
        gain = shared.gains[leaf, column]
        if not _split(data, rules, shared, me, leaf, count):
            shared.gains[leaf, column] = 0.0
            wait_for_team(shared.arrivals, me.size)
            leaves[leaf, BEST_COLUMN] = _best_column(shared.gains[leaf])
            continue
        gains[column] += gain
        next_move = append_moves(me.right, leaf, count, column, trees.moves, next_move)
        if count + 1 < len(leaves):
            _examine(data, rules, allowed[count], shared, me, leaf, count)
        count += 1
    trees.starts[tree + 1] = next_move
    step = rules.learning_rate * rules.hessian_scale / rules.gradient_scale
    for leaf in range(count):
        limits = _limits(rules, leaves[leaf], me.bounds[leaf], root)
        trees.values[tree, leaf] = -step * bounded_ratio(leaves[leaf, SUM], limits)
        trees.covers[tree, leaf] = unpack(leaves[leaf, SUM])[1] / rules.hessian_scale


@kernel()
def _enlist(packed: Ints, me: Member) -> tuple[int, int]:
    """Write its rows that take part into `me.rows`. Return their count, and their pairs' sum.

    Blocks of rows are dealt to the members in turn, so a sorted table loads them evenly.
    """
    count, total = np.uint64(0), 0
    for start in range(me.number % me.row_shares * BLOCK, len(packed), me.row_shares * BLOCK):
        for row in range(np.uint64(start), np.uint64(min(start + BLOCK, len(packed)))):
            pair = packed[row]
            me.rows[count] = row
            count += np.uint64(pair != 0)
            total += pair
    return int64(count), total


@kernel()
def _team_total(shared: Shared, me: Member, count: int) -> int:
    shared.totals[me.number] = count
    wait_for_team(shared.arrivals, me.size)
    total = 0
    for member in range(me.row_shares):
        total += shared.totals[member]
    return total


@kernel()
def _best_leaf(gains: Floats, leaves: Ints) -> int:
    best, best_gain = -1, 0.0
    for leaf in range(len(leaves)):
        if gains[leaf, leaves[leaf, BEST_COLUMN]] > best_gain:
            best, best_gain = leaf, gains[leaf, leaves[leaf, BEST_COLUMN]]
    return best


@kernel()
def _best_column(gains: Floats) -> int:
    best = 0
    for column in range(len(gains)):
        if gains[column] > gains[best]:
            best = column
    return best


@kernel()
def _limits(rules: Rules, leaf: Ints, bounds: Floats, column: int) -> Limits:
    """Histograms hold no counts, so a side's rows are estimated from its share of the Hessian."""
    least = unpack(leaf[SUM])[1] * (rules.least_rows - 0.5) / max(leaf[ROWS], 1)
    least = max(least, rules.least_hessian * rules.hessian_scale, 1.0)
    unit_gain = rules.dispersion * rules.gradient_scale**2 / rules.hessian_scale
    l2, direction = rules.l2 * rules.hessian_scale, -rules.directions[column]
    # The sum is dithered, so it serves as a salt that all members share.
    luck = uniform_pair(column, leaf[SUM])[0] if rules.random_cuts else -1.0
    return Limits(
        l2, least, rules.least_rows, unit_gain, False, direction, bounds[0], bounds[1], luck
    )


@kernel(inline=True)
def _tally(data: Binned, shared: Shared, me: Member, leaf: int, column: int) -> Tally:
    first = column * STRIDE
    cells = shared.histograms[me.leaves[leaf, SLOT], first : first + data.bin_counts[column]]
    return Tally(cells, cells[:0], me.bins)


@kernel()
def _split(data: Binned, rules: Rules, shared: Shared, me: Member, leaf: int, new: int) -> bool:
    """Apply the leaf's best split: it keeps the left rows, and leaf `new` takes the right ones.

    Return False, with the leaf still whole, if a side turns out to have too few rows.
    """
    kept, taken = me.leaves[leaf], me.leaves[new]
    column = kept[BEST_COLUMN]
    tally, cut = _tally(data, shared, me, leaf, column), shared.cuts[leaf, column]
    limits = _limits(rules, kept, me.bounds[leaf], column)
    taken[SUM] = mark_right(
        tally,
        kept[SUM],
        data.categorical[column],
        data.medians[column],
        limits,
        me.room,
        cut,
        me.right,
    )
    stay = partition(data.by_column[column], me.right, me.rows[kept[START] : kept[STOP]], me.spare)
    taken[START], taken[STOP] = kept[START] + stay, kept[STOP]
    taken[ROWS] = _team_total(shared, me, taken[STOP] - taken[START])
    if min(taken[ROWS], kept[ROWS] - taken[ROWS]) < rules.least_rows:
        return False
    kept[STOP] = taken[START]
    kept[ROWS] -= taken[ROWS]
    kept[SUM] -= taken[SUM]
    kept[DEPTH] = taken[DEPTH] = kept[DEPTH] + 1
    me.bounds[new, 0], me.bounds[new, 1] = limits.lowest, limits.highest
    if limits.direction:  # Whatever grows on one side must stay on its side of the middle.
        lower, higher = (leaf, new) if limits.direction > 0 else (new, leaf)
        middle = (bounded_ratio(kept[SUM], limits) + bounded_ratio(taken[SUM], limits)) / 2
        me.bounds[lower, 1] = me.bounds[higher, 0] = middle
    return True


@kernel()
def _examine(
    data: Binned, rules: Rules, allowed: Flags, shared: Shared, me: Member, leaf: int, new: int
) -> None:
    """Find the best splits of two siblings, or of the root when `leaf` is `new`.

    Only the smaller sibling is counted, into the slot `new`. Taking it from their parent's slot
    leaves the other there.
    """
    leaves, histograms, share = me.leaves, shared.histograms, me.number % me.row_shares
    small, large = (leaf, new) if leaves[leaf, ROWS] < leaves[new, ROWS] else (new, leaf)
    parent = leaves[leaf, SLOT]
    leaves[large, SLOT], leaves[small, SLOT] = parent, new
    if leaves[large, DEPTH] < rules.most_depth:
        rows = me.rows[leaves[small, START] : leaves[small, STOP]]
        slot = len(leaves) + share - 1 if share else new
        fill_histogram(data.by_row, me.columns, shared.packed, rows, histograms[slot])
    if me.row_shares > 1:
        wait_for_team(shared.arrivals, me.size)
    for column in range(me.columns[0] + share, me.columns[1], me.row_shares):
        first, count = column * STRIDE, data.bin_counts[column]
        counted, other = histograms[new, first:], histograms[parent, first:]
        for slot in range(len(leaves), len(leaves) + me.row_shares - 1):
            part = histograms[slot, first:]
            for cell in range(count):
                counted[cell] += part[cell]
        for cell in range(count if new else 0):
            other[cell] -= counted[cell]
        for side in range(2 if new else 1):
            child = (leaf, new)[side]
            gain, cut = 0.0, 0
            may_split = (
                leaves[child, DEPTH] < rules.most_depth
                and leaves[child, ROWS] >= 2 * rules.least_rows
            )
            if allowed[column] and may_split:
                tally = _tally(data, shared, me, child, column)
                limits = _limits(rules, leaves[child], me.bounds[child], column)
                gain, cut = best_split(
                    tally, leaves[child, SUM], data.categorical[column], limits, me.room
                )
            shared.gains[child, column], shared.cuts[child, column] = gain, cut
    wait_for_team(shared.arrivals, me.size)
    for child in (leaf, new):
        leaves[child, BEST_COLUMN] = _best_column(shared.gains[child])
