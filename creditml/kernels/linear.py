"""The passes over the data that a linear model needs: derivatives, scores and leverages."""

import math
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats
from creditml.kernels.blocks import (
    BLOCK,
    PITCH,
    SPARE,
    Block,
    Layout,
    Matrix,
    load_block,
    score_block,
)
from creditml.kernels.jit import kernel
from creditml.kernels.losses import Loss, loss_terms
from creditml.kernels.maths import dot
from creditml.kernels.quads import QUAD, every, load, load_tile, multiply_add, store, transposed

_PANEL = 96  # The terms of a block that stay in the second cache while all others pass them.


class Sweep(NamedTuple):
    """The blocks of rows that a pass visits. With a `hessian_every` of 0, all add to the loss."""

    start: int
    stop: int
    every: int  # One block in this many.
    hessian_every: int  # One of those in this many adds to the Hessian and the loss.


@kernel()
def add_derivatives(
    loss: Loss,
    matrix: Matrix,
    target: Floats,
    weight: Floats,
    sweep: Sweep,
    layout: Layout,
    coefficients: Floats,
    block: Block,
    gradient: Floats,
    hessian: Floats,
) -> tuple[float, float, float]:
    """Add the rows' weighted gradient and lower Hessian in place. Both need SPARE more terms.

    Return their weighted loss, their weight, and the weight of those in the Hessian.
    """
    total = mass = hessian_mass = 0.0
    width, stride = len(layout.numeric) + 1, BLOCK * sweep.every
    used = _in_use(coefficients, width)
    for start in range(sweep.start, sweep.stop, stride):
        rows = min(BLOCK, sweep.stop - start)
        curved = sweep.hessian_every > 0 and start // stride % sweep.hessian_every == 0
        load_block(matrix, start, rows, layout, block, start + stride)
        score_block(block, rows, used, coefficients)
        if curved or not sweep.hessian_every:
            total += _differentiate(loss, target[start:], weight[start:], rows, block)
        else:
            _fill_slopes(loss, target[start:], weight[start:], rows, block)
        block_mass = dot(block.dense[0], weight[start:], rows)
        mass += block_mass
        _add_gradient(block, rows, width, gradient, curved)
        if curved:
            _add_gram(block, rows, width, hessian)
            _add_level_products(block, rows, width, hessian)
            hessian_mass += block_mass
    return total, mass, hessian_mass


@kernel(inline=True)
def _in_use(coefficients: Floats, width: int) -> int:
    """How many dense terms there are up to the last with a coefficient."""
    while width and coefficients[width - 1] == 0:
        width -= 1
    return width


@kernel()
def _differentiate(loss: Loss, target: Floats, weight: Floats, rows: int, block: Block) -> float:
    """Overwrite the block's slopes and curvatures. Return its weighted loss."""
    for row in range(rows):
        value, slope, curvature = loss_terms(loss, block.score[row], target[row])
        block.value[row] = value
        block.slope[row] = weight[row] * slope
        block.root_curvature[row] = math.sqrt(weight[row] * curvature)
    return dot(block.value, weight, rows)


@kernel()
def _fill_slopes(loss: Loss, target: Floats, weight: Floats, rows: int, block: Block) -> None:
    for row in range(rows):
        block.slope[row] = weight[row] * loss_terms(loss, block.score[row], target[row])[1]


@kernel()
def _add_gradient(block: Block, rows: int, width: int, gradient: Floats, curved: bool) -> None:
    """If `curved`, also scale `block.dense` by the root curvature while it is at hand."""
    for row in range(rows, rows + SPARE):
        block.slope[row] = 0.0
    for place in range(0, width, QUAD):
        first = second = third = fourth = every(0.0)
        for row in range(0, rows, QUAD):
            at = place * PITCH + row
            slopes, terms = load(block.slope, row), load_tile(block.dense, at, PITCH)
            first = multiply_add(slopes, terms[0], first)
            second = multiply_add(slopes, terms[1], second)
            third = multiply_add(slopes, terms[2], third)
            fourth = multiply_add(slopes, terms[3], fourth)
            if curved:
                roots = load(block.root_curvature, row)
                store(block.dense, at, terms[0] * roots)
                store(block.dense, at + PITCH, terms[1] * roots)
                store(block.dense, at + 2 * PITCH, terms[2] * roots)
                store(block.dense, at + 3 * PITCH, terms[3] * roots)
        sums = transposed((first, second, third, fourth))
        store(gradient, place, load(gradient, place) + (sums[0] + sums[1]) + (sums[2] + sums[3]))
    for row in range(rows if len(block.levels) else 0):
        for place in range(len(block.levels)):
            gradient[np.uint64(block.levels[place, row])] += block.slope[row]


@kernel(reorder=True)
def _add_gram(block: Block, rows: int, width: int, gram: Floats) -> None:
    """Add the lower triangle of dense x dense'.

    The twelve sums of a 4 x 3 tile and their operands just fit in sixteen vector registers.
    """
    dense = block.dense
    for panel in range(0, width, _PANEL):
        for stop in range(width, panel, -4):  # Any ragged band is where the triangle is narrow.
            i = max(stop - 4, 0)
            for j in range(panel, min(stop, panel + _PANEL), 3):
                first = second = third = fourth = (0.0, 0.0, 0.0)
                for row in range(rows):
                    across = (dense[j, row], dense[j + 1, row], dense[j + 2, row])
                    first = _add_multiple(first, dense[i, row], across)
                    second = _add_multiple(second, dense[i + 1, row], across)
                    third = _add_multiple(third, dense[i + 2, row], across)
                    fourth = _add_multiple(fourth, dense[i + 3, row], across)
                for down in range(stop - i):
                    sums = (first, second, third, fourth)[down]
                    for offset in range(3):
                        gram[np.uint64(i + down), np.uint64(j + offset)] += sums[offset]


_Three = tuple[float, float, float]


@kernel(inline=True, reorder=True)
def _add_multiple(sums: _Three, factor: float, values: _Three) -> _Three:
    return sums[0] + factor * values[0], sums[1] + factor * values[1], sums[2] + factor * values[2]


@kernel()
def _add_level_products(block: Block, rows: int, width: int, hessian: Floats) -> None:
    """Add the Hessian's rows for category levels, from the scaled block."""
    levels, turned = block.levels, block.turned
    side, pitch = hessian.shape[1], turned.shape[1]
    for row in range(rows if len(levels) else 0):
        if row % QUAD == 0:
            for place in range(0, width, QUAD):
                tile = transposed(load_tile(block.dense, place * PITCH + row, PITCH))
                for line in range(QUAD):
                    store(turned, line * pitch + place, tile[line])
        root, terms = block.root_curvature[row], row % QUAD * pitch
        for column in range(len(levels)):
            level = levels[column, row]
            for place in range(0, width, QUAD):
                at = level * side + place
                sums = multiply_add(every(root), load(turned, terms + place), load(hessian, at))
                store(hessian, at, sums)
            for other in range(column + 1):
                hessian[np.uint64(level), np.uint64(levels[other, row])] += root * root


@kernel()
def fill_scores(
    matrix: Matrix,
    span: tuple[int, int],
    layout: Layout,
    coefficients: Floats,
    block: Block,
    scores: Floats,
) -> None:
    """Overwrite the rows' scores. A level that has no parameter adds nothing."""
    for start in range(span[0], span[1], BLOCK):
        rows = min(BLOCK, span[1] - start)
        load_block(matrix, start, rows, layout, block, start + BLOCK)
        score_block(block, rows, len(layout.numeric) + 1, coefficients)
        for row in range(rows):
            scores[np.uint64(start + row)] = block.score[row]


@kernel()
def fill_squared_scores(
    matrix: Matrix, span: tuple[int, int], layout: Layout, models: Floats, block: Block, out: Floats
) -> None:
    """Overwrite `out` with each row's squared scores, summed over the rows of `models`."""
    for start in range(span[0], span[1], BLOCK):
        rows, sums = min(BLOCK, span[1] - start), out[start:]
        load_block(matrix, start, rows, layout, block, start + BLOCK)
        for model in range(len(models)):
            score_block(block, rows, _in_use(models[model], len(layout.numeric) + 1), models[model])
            for row in range(rows):
                sums[row] = block.score[row] ** 2 + (sums[row] if model else 0.0)
