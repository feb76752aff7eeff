"""Fitted trees as flat arrays: joining them, checking them, and applying them to rows."""

from collections.abc import Callable, Sequence

import numpy as np

from creditml.kernels.arrays import Bytes, Flags, Floats, Ints
from creditml.kernels.binning import BINS, fill_bins
from creditml.kernels.predictor import (
    BLOCK,
    COLUMN,
    FIRST_BIN,
    LEAF,
    MORE_BINS,
    MOST_LEAVES,
    NEW_LEAF,
    Trees,
    add_trees,
)
from creditml.kernels.threads import parallel_map, spans, thread_count
from creditml.kernels.walk import trail_for, walk_trees

_SWEPT_ROWS = 8 * BLOCK
_WALKED_ROWS = 2**16  # They share the work of linking a tree.
_LEAST_WORK = 2**16  # Moves to copy, or rows x (columns + trees) to score, that repay a thread.
_SPARSE_MOVES = 32  # For each column. With more, nearly every column has many edges in use.


def join_trees(batches: Sequence[Trees]) -> Trees:
    """All the trees in order, each with room for as many leaves as the largest."""
    counts = np.concatenate([batch.starts[1:] - batch.starts[:-1] for batch in batches])
    starts = np.append(0, np.cumsum(counts))
    firsts = np.cumsum([0, *(len(batch.values) for batch in batches)])
    values, covers = np.zeros((2, len(counts), max(batch.values.shape[1] for batch in batches)))
    moves = np.empty((starts[-1], 5), np.int64)

    def fill(span: tuple[int, int]) -> None:
        for place in range(*span):
            batch, (first, last) = batches[place], firsts[place : place + 2]
            moves[starts[first] : starts[last]] = batch.moves
            values[first:last, : batch.values.shape[1]] = batch.values
            covers[first:last, : batch.values.shape[1]] = batch.covers

    parallel_map(fill, spans(len(batches), 1 + len(batches) * _LEAST_WORK // (len(moves) + 1)))
    return Trees(moves, starts, values, covers)


def are_sound(trees: Trees, columns: int) -> bool:
    """Whether arrays from a file have shapes and indices that kernels can trust."""
    moves, starts, values, covers = trees
    return bool(
        moves.dtype == starts.dtype == np.int64
        and values.dtype == covers.dtype == np.float64
        and values.shape == covers.shape
        and np.isfinite([values, covers]).all()
        and values.ndim == 2
        and values.size > 0
        and starts.shape == (len(values) + 1,)
        and moves.shape == (starts[-1], 5)
        and np.all(np.diff(starts, prepend=0) >= 0)
        and np.all(moves >= 0)
        and np.all(moves < [*[values.shape[1]] * 2, columns, BINS, BINS])
        and _are_trees(moves, starts)
    )


def leaf_values(trees: Trees, bins: Bytes, tree: int | None = None) -> Floats:
    """For each row of `bins` (columns x rows), its value in one tree, or their sum over all."""
    span = (0, len(trees.values)) if tree is None else (tree, tree + 1)
    sums = np.zeros(bins.shape[1])
    if trees.values.shape[1] <= MOST_LEAVES:
        add_trees(trees, span, bins, np.empty(BLOCK, np.uint8), sums)
    else:
        walk_trees(trees, span, bins, trail_for(trees), sums)
    return sums


def score_rows(
    score: Callable[[Trees, Bytes], Floats], trees: Trees, edges: Floats, features: Floats
) -> Floats:
    """`score(trees, bins)` of every row, on threads that each bin a piece at a time."""
    rows, scores = len(features), np.empty(len(features))
    wanted = _edges_in_use(trees.moves, len(edges))

    def fill(span: tuple[int, int]) -> None:
        bins = np.empty((len(edges), span[1] - span[0]), np.uint8)
        fill_bins(features, span, edges, bins, 0, wanted)
        scores[slice(*span)] = score(trees, bins)

    most = _SWEPT_ROWS if trees.values.shape[1] <= MOST_LEAVES else _WALKED_ROWS
    threads = min(thread_count(), rows * (len(edges) + len(trees.values)) // _LEAST_WORK + 1)
    parallel_map(fill, spans(rows, rows // (threads * (rows // (threads * most) + 1)) + 1))
    return scores


def _edges_in_use(moves: Ints, columns: int) -> Flags | None:
    """Columns x BINS: the edges at which a move's range starts or ends. None stands for all."""
    if len(moves) > _SPARSE_MOVES * columns:
        return None
    used = np.zeros((columns, BINS), bool)
    for first in (moves[:, FIRST_BIN], moves[:, FIRST_BIN] + moves[:, MORE_BINS] + 1):
        used[moves[:, COLUMN], (first - 2) % BINS] = True  # Bin b starts at edge b - 2.
    return used


def _are_trees(moves: Ints, starts: Ints) -> bool:
    """Whether each split makes a later leaf than the last, with its moves side by side."""
    steps = np.diff(moves[:, [NEW_LEAF, LEAF, COLUMN]], axis=0)
    in_order = (steps[:, 0] > 0) | ~steps.any(axis=1) | np.isin(np.arange(1, len(moves)), starts)
    return bool(in_order.all() and np.all(moves[:, LEAF] < moves[:, NEW_LEAF]))
