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
    share_of,
)
from creditml.kernels.intrinsics import prefetch
from creditml.kernels.jit import kernel
from creditml.kernels.losses import Loss, loss_terms
from creditml.kernels.maths import dot
from creditml.kernels.quads import (
    QUAD,
    Quad,
    every,
    load,
    load_tile,
    multiply_add,
    store,
    transposed,
)

_PANEL = 96  # The terms of a block that stay in the second cache while all others pass them.
_Three = tuple[Quad, Quad, Quad]
_Four = tuple[Quad, Quad, Quad, Quad]


class Sweep(NamedTuple):
    """The blocks of rows that a pass visits. With a `hessian_every` of 0, all add to the loss."""

    start: int
    stop: int
    every: int  # One block in this many.
    hessian_every: int  # One of those in this many adds to the Hessian and the loss.


class Outcomes(NamedTuple):
    """What the rows' scores are judged by."""

    target: Floats
    factor: float  # A target enters as value * factor - shift.
    shift: float
    weight: Floats
    pace: int  # 1, or 0 if one block of weights serves all blocks.


class Sums(NamedTuple):
    """Weighted sums over rows. The first two need SPARE more terms than there are parameters."""

    gradient: Floats
    hessian: Floats  # Its lower triangle.
    fourth_powers: Floats  # Of each numeric term, times the curvature. Empty if not wanted.


@kernel()
def add_derivatives(
    loss: Loss,
    matrix: Matrix,
    outcomes: Outcomes,
    sweep: Sweep,
    layout: Layout,
    coefficients: Floats,
    block: Block,
    sums: Sums,
) -> tuple[float, float, float]:
    """Add the rows to `sums`.

    Return their weighted loss, their weight, and the weight of those in the Hessian.
    """
    total = mass = hessian_mass = 0.0
    width, stride = len(layout.numeric) + 1, BLOCK * sweep.every
    used = _in_use(coefficients, width)
    for start in range(sweep.start, sweep.stop, stride):
        rows, weight = min(BLOCK, sweep.stop - start), outcomes.weight[start * outcomes.pace :]
        curved = sweep.hessian_every > 0 and start // stride % sweep.hessian_every == 0
        # The next block is best fetched during the products, if they last long enough.
        coming = start + stride
        load_block(matrix, start, rows, layout, block, start if curved and width > 12 else coming)
        score_block(block, rows, used, coefficients)
        if curved or not sweep.hessian_every:
            total += _differentiate(loss, outcomes, start, weight, rows, block)
        else:
            _fill_slopes(loss, outcomes, start, weight, rows, block)
        block_mass = dot(block.dense[0], weight, rows)
        mass += block_mass
        if curved:
            _add_fourth_powers(block, rows, sums.fourth_powers)
        _add_gradient(block, rows, width, sums.gradient, curved)
        if curved:
            _add_gram(block, rows, width, sums.hessian, matrix, coming)
            _add_level_products(block, rows, width, sums.hessian)
            hessian_mass += block_mass
    return total, mass, hessian_mass


@kernel(inline=True)
def _in_use(coefficients: Floats, width: int) -> int:
    """How many dense terms there are up to the last with a coefficient."""
    while width and coefficients[width - 1] == 0:
        width -= 1
    return width


@kernel()
def _differentiate(
    loss: Loss, outcomes: Outcomes, start: int, weight: Floats, rows: int, block: Block
) -> float:
    """Overwrite the block's slopes and curvatures. Return its weighted loss."""
    given = outcomes.target[start:]
    for row in range(rows):
        target = given[row] * outcomes.factor - outcomes.shift
        value, slope, curvature = loss_terms(loss, block.score[row], target)
        block.value[row] = value
        block.slope[row] = weight[row] * slope
        block.root_curvature[row] = math.sqrt(weight[row] * curvature)
    return dot(block.value, weight, rows)


@kernel()
def _fill_slopes(
    loss: Loss, outcomes: Outcomes, start: int, weight: Floats, rows: int, block: Block
) -> None:
    given = outcomes.target[start:]
    for row in range(rows):
        target = given[row] * outcomes.factor - outcomes.shift
        block.slope[row] = weight[row] * loss_terms(loss, block.score[row], target)[1]


@kernel(reorder=True)
def _add_fourth_powers(block: Block, rows: int, sums: Floats) -> None:
    for place in range(len(sums)):
        total, terms = 0.0, block.dense[place + 1]
        for row in range(rows):
            root = block.root_curvature[row] * terms[row] * terms[row]
            total += root * root
        sums[place] += total


@kernel()
def _add_gradient(block: Block, rows: int, width: int, gradient: Floats, curved: bool) -> None:
    """If `curved`, also scale `block.dense` by the root curvature while it is at hand."""
    for row in range(rows, rows + SPARE):
        block.slope[row] = block.root_curvature[row] = 0.0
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
        _add_totals(gradient, place, (first, second, third, fourth))
    for row in range(rows if len(block.levels) else 0):
        for place in range(len(block.levels)):
            gradient[np.uint64(block.levels[place, row])] += block.slope[row]


@kernel()
def _add_gram(
    block: Block, rows: int, width: int, gram: Floats, matrix: Matrix, coming: int
) -> None:
    """Add the lower triangle of dense x dense', while fetching the block at row `coming`.

    The twelve sums of a 3 x 4 tile and their operands just fit in sixteen vector registers.
    """
    dense, side, column = block.dense, gram.shape[1], 0
    for panel in range(width, 0, -_PANEL):
        for j in range(0, panel, QUAD):
            for stop in range(panel, max(j, panel - _PANEL), -3):
                i, share = max(stop - 3, 0), share_of(matrix, coming, column)
                first = second = third = fourth = (every(0.0), every(0.0), every(0.0))
                for row in range(0, rows, QUAD):
                    prefetch(matrix.cells, share + row)
                    down, at = load_tile(dense, i * PITCH + row, PITCH), j * PITCH + row
                    first = _add_multiple(first, load(dense, at), down)
                    second = _add_multiple(second, load(dense, at + PITCH), down)
                    third = _add_multiple(third, load(dense, at + 2 * PITCH), down)
                    fourth = _add_multiple(fourth, load(dense, at + 3 * PITCH), down)
                at = i * side + j
                _add_totals(gram, at, (first[0], second[0], third[0], fourth[0]))
                if i + 1 < stop:
                    _add_totals(gram, at + side, (first[1], second[1], third[1], fourth[1]))
                if i + 2 < stop:
                    _add_totals(gram, at + 2 * side, (first[2], second[2], third[2], fourth[2]))
                column = min(column + 1, matrix.columns - 1)


@kernel(inline=True)
def _add_multiple(sums: _Three, factor: Quad, values: _Four) -> _Three:
    return (
        multiply_add(factor, values[0], sums[0]),
        multiply_add(factor, values[1], sums[1]),
        multiply_add(factor, values[2], sums[2]),
    )


@kernel(inline=True)
def _add_totals(into: Floats, at: int, tile: _Four) -> None:
    """Add the total of each of four quads to four elements."""
    parts = transposed(tile)
    store(into, at, load(into, at) + (parts[0] + parts[1]) + (parts[2] + parts[3]))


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
