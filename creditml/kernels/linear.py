"""The passes over the data that a linear model needs: derivatives for fitting, and scores.

Categories stay as codes. Parameters are ordered intercept, numeric columns, then the levels of each
categorical column, and a row touches one level a column instead of a run of dummies.
"""

import math
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.intrinsics import prefetch
from creditml.kernels.jit import kernel
from creditml.kernels.losses import Loss, loss_terms
from creditml.kernels.maths import dot

BLOCK = 256  # Rows at a time: every step after the first finds them in the cache.
SPARE = 6  # Rows and columns that the last tiles of a Hessian may spill into.
_LINE = 8  # Floats in a cache line.


class Layout(NamedTuple):
    """Which column feeds which parameter."""

    numeric: Ints
    center: Floats  # A numeric column enters as (value - center) * scale.
    scale: Floats
    categorical: Ints
    first_level: Ints  # Each categorical column's first parameter, then the parameter count.


class Block(NamedTuple):
    """Room for BLOCK rows, by column."""

    dense: Floats  # Ones, the numeric columns, then SPARE rows of zeros.
    levels: Ints  # The parameter that each row's category selects.
    score: Floats
    value: Floats
    slope: Floats
    root_curvature: Floats


class Sweep(NamedTuple):
    """The blocks of rows that a pass visits."""

    start: int
    stop: int
    every: int  # One block in this many.
    hessian_every: int  # One of those in this many adds to the Hessian. 0 for none.


def new_block(layout: Layout) -> Block:
    # One more cache line in each column keeps a row's cells from competing for one cache set.
    dense = np.zeros((len(layout.numeric) + 1 + SPARE, BLOCK + _LINE))
    levels = np.empty((len(layout.categorical), BLOCK), np.int64)
    return Block(dense, levels, *np.empty((4, BLOCK)))


@kernel()
def add_derivatives(
    loss: Loss,
    features: Floats,
    target: Floats,
    weight: Floats,
    sweep: Sweep,
    layout: Layout,
    coefficients: Floats,
    block: Block,
    gradient: Floats,
    hessian: Floats,
) -> tuple[float, float, float]:
    """Add the rows' weighted gradient and lower Hessian in place.

    Return their weighted loss, their weight, and the weight of those in the Hessian.
    """
    total = mass = hessian_mass = 0.0
    width, stride = len(layout.numeric) + 1, BLOCK * sweep.every
    for start in range(sweep.start, sweep.stop, stride):
        rows = min(BLOCK, sweep.stop - start)
        _load(features, start, rows, layout, block)
        _score(block, rows, width, coefficients)
        _differentiate(loss, target[start:], weight[start:], rows, block)
        block_mass = dot(block.dense[0], weight[start:], rows)
        total, mass = total + dot(block.value, weight[start:], rows), mass + block_mass
        curved = sweep.hessian_every > 0 and start // stride % sweep.hessian_every == 0
        # The next block is fetched during the longest stretch that leaves memory idle.
        _add_gradient(block, rows, width, gradient, features, -1 if curved else start + stride)
        if curved:
            _add_gram(block, rows, width, hessian, features, start + stride)
            _add_level_products(block, rows, width, hessian)
            hessian_mass += block_mass
    return total, mass, hessian_mass


@kernel()
def _load(features: Floats, start: int, rows: int, layout: Layout, block: Block) -> None:
    first = np.uint64(start)  # An unsigned index needs no test for a negative one.
    for row in range(rows):
        block.dense[0, row] = 1.0
    for place in range(len(layout.numeric)):
        column = np.uint64(layout.numeric[place])
        center, scale = layout.center[place], layout.scale[place]
        for row in range(rows):
            block.dense[place + 1, row] = (
                features[first + np.uint64(row), column] - center
            ) * scale
    for place in range(len(layout.categorical)):
        column = np.uint64(layout.categorical[place])
        for row in range(rows):
            code = int(features[first + np.uint64(row), column])
            block.levels[place, row] = layout.first_level[place] + code


@kernel()
def _score(block: Block, rows: int, width: int, coefficients: Floats) -> None:
    for row in range(rows):
        block.score[row] = 0.0
    for place in range(width):
        coefficient = coefficients[place]
        for row in range(rows if coefficient else 0):
            block.score[row] += coefficient * block.dense[place, row]
    for place in range(len(block.levels)):
        for row in range(rows):
            block.score[row] += coefficients[np.uint64(block.levels[place, row])]


@kernel()
def _differentiate(loss: Loss, target: Floats, weight: Floats, rows: int, block: Block) -> None:
    for row in range(rows):
        value, slope, curvature = loss_terms(loss, block.score[row], target[row])
        block.value[row] = value
        block.slope[row] = weight[row] * slope
        block.root_curvature[row] = math.sqrt(weight[row] * curvature)


@kernel()
def _add_gradient(
    block: Block, rows: int, width: int, gradient: Floats, features: Floats, coming: int
) -> None:
    for place in range(width):
        _fetch(features, coming, place, width)
        gradient[place] += dot(block.dense[place], block.slope, rows)
    for place in range(len(block.levels)):
        for row in range(rows):
            gradient[np.uint64(block.levels[place, row])] += block.slope[row]


@kernel(inline=True)
def _fetch(features: Floats, start: int, share: int, shares: int) -> None:
    """Prefetch a share of the block at row `start` (-1 for none). Past the end does no harm."""
    lines = features.shape[1] * BLOCK // _LINE // shares + 1 if start >= 0 else 0
    for line in range(lines * share, lines * (share + 1)):
        if features.strides[0] > features.strides[1]:
            prefetch(features, start * features.shape[1] + line * _LINE)
        else:
            column, row = divmod(line * _LINE, BLOCK)
            prefetch(features, column * len(features) + start + row)


@kernel(reorder=True)
def _add_gram(
    block: Block, rows: int, width: int, gram: Floats, features: Floats, coming: int
) -> None:
    """Scale `block.dense` by the root curvature, and add the lower triangle of dense x dense'.

    The twelve sums of a 4 x 3 tile and their operands just fit in sixteen vector registers.
    """
    dense = block.dense
    for place in range(width):
        for row in range(rows):
            dense[place, row] *= block.root_curvature[row]
    tile, tiles = 0, width * (width + 6) // 24 + 1  # About.
    for i in range(0, width, 4):
        for j in range(0, min(i + 4, width), 3):
            _fetch(features, coming if tile < tiles else -1, tile, tiles)
            tile += 1
            first = second = third = fourth = (0.0, 0.0, 0.0)
            for row in range(rows):
                across = (dense[j, row], dense[j + 1, row], dense[j + 2, row])
                first = _add_multiple(first, dense[i, row], across)
                second = _add_multiple(second, dense[i + 1, row], across)
                third = _add_multiple(third, dense[i + 2, row], across)
                fourth = _add_multiple(fourth, dense[i + 3, row], across)
            for offset in range(3):
                gram[i, j + offset] += first[offset]
                gram[i + 1, j + offset] += second[offset]
                gram[i + 2, j + offset] += third[offset]
                gram[i + 3, j + offset] += fourth[offset]


_Three = tuple[float, float, float]


@kernel(inline=True, reorder=True)
def _add_multiple(sums: _Three, factor: float, values: _Three) -> _Three:
    return sums[0] + factor * values[0], sums[1] + factor * values[1], sums[2] + factor * values[2]


@kernel()
def _add_level_products(block: Block, rows: int, width: int, hessian: Floats) -> None:
    """Add the Hessian's rows for category levels. Overwrites `block.score` and `block.value`."""
    if len(block.levels) == 0:
        return
    for row in range(rows):
        root = block.root_curvature[row]
        for first in range(0, width, BLOCK):
            count = min(BLOCK, width - first)
            for place in range(count):
                block.score[place] = root * block.dense[np.uint64(first + place), row]
            for column in range(len(block.levels)):
                line = hessian[np.uint64(block.levels[column, row]), first:]
                for place in range(count):
                    line[place] += block.score[place]
        for column in range(len(block.levels)):
            line = hessian[np.uint64(block.levels[column, row])]
            for other in range(column + 1):
                line[np.uint64(block.levels[other, row])] += root * root


@kernel()
def fill_scores(
    features: Floats, span: tuple[int, int], layout: Layout, coefficients: Floats, scores: Floats
) -> None:
    """Overwrite the rows' scores, each summed alone so that its batch cannot change it.

    A level that has no parameter adds nothing.
    """
    for row in range(span[0], span[1]):
        score = coefficients[0]
        for place in range(len(layout.numeric)):
            value = features[row, np.uint64(layout.numeric[place])] - layout.center[place]
            score += coefficients[place + 1] * (value * layout.scale[place])
        for place in range(len(layout.categorical)):
            code = features[row, np.uint64(layout.categorical[place])]
            if 0 <= code < layout.first_level[place + 1] - layout.first_level[place]:
                score += coefficients[layout.first_level[place] + int(code)]
        scores[row] = score
