"""An epoch of stochastic or mini-batch gradient descent on a linear model."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.blocks import BLOCK, LINE, Block, Layout, Matrix, load_block
from creditml.kernels.intrinsics import prefetch
from creditml.kernels.jit import kernel
from creditml.kernels.losses import Loss, loss_terms
from creditml.kernels.maths import dot
from creditml.kernels.quads import QUAD, clip, every, load, multiply_add, store, total
from creditml.kernels.steps import Walker

_AHEAD = 8  # Rows to prefetch.


class Records(NamedTuple):
    """Rows laid out for random access: everything about one lies together."""

    cells: Floats  # The dense terms, each category's parameter, the target and the weight.
    width: int  # Of the dense terms, with the zeros that make them whole quads.


class Stride(NamedTuple):
    """An epoch's step. It moves a parameter `pull` towards zero, then multiplies it by `shrink`."""

    rate: float
    pull: Floats
    shrink: Floats


@kernel()
def fill_records(
    matrix: Matrix,
    target: Floats,
    weight: Floats,
    span: tuple[int, int],
    layout: Layout,
    block: Block,
    records: Records,
) -> float:
    """Overwrite the rows' records, and return the largest weight x sum of squared terms."""
    width, largest = records.width, 0.0
    for start in range(span[0], span[1], BLOCK):
        rows = min(BLOCK, span[1] - start)
        load_block(matrix, start, rows, layout, block, start + BLOCK)
        for row in range(rows):
            record = records.cells[start + row]
            for place in range(width):
                record[place] = block.dense[place, row]
            for place in range(len(block.levels)):
                record[width + place] = block.levels[place, row]
            record[-2], record[-1] = target[start + row], weight[start + row]
            length = record[-1] * (dot(record, record, width) + len(block.levels))
            largest = length if length > largest or length != length else largest
    return largest


@kernel()
def walk_rows(
    loss: Loss,
    records: Records,
    order: Ints,
    batch: int,
    walker: Walker,
    stride: Stride,
    recent: Floats,
) -> float:
    """Take a step for each `batch` rows of `order`. Return the weighted loss that they met.

    The walker's arrays must be whole quads. Overwrites `recent`, which is 3 x BLOCK.
    """
    length, share = records.cells.shape[1], 1 / batch
    scores, targets, weights = recent[0], recent[1], recent[2]
    met, waiting = 0.0, 0
    for start in range(0, len(order), BLOCK):
        rows = min(BLOCK, len(order) - start)
        for row in range(rows):
            coming = order[min(start + row + _AHEAD, len(order) - 1)] * length
            for cell in range(0, length + LINE - 1, LINE):
                prefetch(records.cells, coming + cell)
            record = records.cells[order[start + row]]
            score = _score(record, records.width, walker.point)
            target, weight = record[length - 2], record[length - 1]
            scores[row], targets[row], weights[row] = score, target, weight
            slope = loss_terms(loss, score, target)[1] * (weight * share)
            _add_gradient(record, records.width, slope, walker.gradient)
            waiting += 1
            if waiting == batch or start + row == len(order) - 1:
                _step(walker, stride)
                waiting = 0
        for row in range(rows):  # No step waits on the losses, and here they vectorise.
            scores[row] = loss_terms(loss, scores[row], targets[row])[0]
        met += dot(scores, weights, rows)
    return met


@kernel(inline=True)
def _score(record: Floats, width: int, point: Floats) -> float:
    sums = every(0.0)
    for cell in range(0, width, QUAD):
        sums = multiply_add(load(record, cell), load(point, cell), sums)
    score: float = total(sums)
    for cell in range(width, len(record) - 2):
        score += point[np.uint64(record[cell])]
    return score


@kernel(inline=True)
def _add_gradient(record: Floats, width: int, slope: float, gradient: Floats) -> None:
    for cell in range(0, width, QUAD):
        store(gradient, cell, multiply_add(every(slope), load(record, cell), load(gradient, cell)))
    for cell in range(width, len(record) - 2):
        gradient[np.uint64(record[cell])] += slope


@kernel(inline=True)
def _step(walker: Walker, stride: Stride) -> None:
    """The momentum step of `take_step`, without its division: the next row waits on this."""
    for at in range(0, len(walker.point), QUAD):
        here = load(walker.point, at)
        ahead = multiply_add(every(walker.momentum), load(walker.velocity, at), here)
        ahead = multiply_add(every(-stride.rate), load(walker.gradient, at), ahead)
        moved = (ahead - clip(ahead, load(stride.pull, at))) * load(stride.shrink, at)
        store(walker.point, at, moved)
        store(walker.velocity, at, moved - here)
        store(walker.gradient, at, every(0.0))
