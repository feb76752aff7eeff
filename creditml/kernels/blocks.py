"""How a linear model reads its rows: a block at a time, by column, centred and scaled.

Categories stay as codes. Parameters are ordered intercept, numeric columns, then the levels of each
categorical column, and a row touches one level a column instead of a run of dummies.
"""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.intrinsics import prefetch
from creditml.kernels.jit import kernel
from creditml.kernels.quads import QUAD, Quad, every, load_tile, store, transposed

BLOCK = 256  # Rows at a time: every step after the first finds them in the cache.
SPARE = QUAD - 1  # Terms that the last tile may spill into.
LINE = 8  # Floats in a cache line.
PITCH = BLOCK + LINE  # The extra line keeps a row's cells from competing for one cache set.


class Layout(NamedTuple):
    """Which column feeds which parameter."""

    numeric: Ints
    center: Floats  # A numeric column enters as (value - center) * scale.
    scale: Floats
    categorical: Ints
    first_level: Ints  # Each categorical column's first parameter, then the parameter count.


class Matrix(NamedTuple):
    """Rows x columns in either memory order, as one type, so that a kernel compiles once."""

    cells: Floats  # Flat.
    columns: int
    down: int  # From a cell to the one in the next row.
    across: int  # To the one in the next column.


class Block(NamedTuple):
    """Room for BLOCK rows, by column."""

    dense: Floats  # Ones, the numeric columns, SPARE rows of zeros, then the codes as given.
    levels: Ints  # The parameter that each row's category selects, or 0 for an unknown code.
    routes: Floats  # For each column: where in `dense` it starts, its centre and its scale.
    turned: Floats  # Four rows' dense terms, a row at a time.
    score: Floats
    value: Floats
    slope: Floats
    root_curvature: Floats


def as_stored(features: Floats) -> Matrix:
    features = frozen(features)
    rows, columns = features.shape
    down, across = (columns, 1) if features.flags.c_contiguous else (1, rows)
    return Matrix(features.ravel("K"), columns, down, across)


def new_block(layout: Layout) -> Block:
    columns = len(layout.numeric) + len(layout.categorical)
    cells = (4 + 1 + columns + SPARE) * PITCH
    room = np.zeros(cells + LINE)
    first = -room.ctypes.data // room.itemsize % LINE  # No load then straddles two cache lines.
    lines = room[first : first + cells].reshape(-1, PITCH)
    levels = np.empty((len(layout.categorical), PITCH), np.int64)
    routes, turned = np.empty((columns, 3)), np.empty((QUAD, columns + QUAD))
    return Block(lines[4:], levels, routes, turned, lines[0], lines[1], lines[2], lines[3])


@kernel()
def load_block(
    matrix: Matrix, start: int, rows: int, layout: Layout, block: Block, coming: int
) -> None:
    """Overwrite `block.dense` and `block.levels`, while fetching the block at row `coming`."""
    dense, routes, codes = block.dense, block.routes, len(layout.numeric) + 1 + SPARE
    for place in range(len(layout.numeric)):
        route = routes[layout.numeric[place]]
        route[0], route[1], route[2] = (
            (place + 1) * PITCH,
            layout.center[place],
            layout.scale[place],
        )
    for place in range(len(layout.categorical)):
        route = routes[layout.categorical[place]]
        route[0], route[1], route[2] = (codes + place) * PITCH, 0.0, 1.0

    tiled = rows - rows % QUAD if matrix.columns >= QUAD else 0
    for column in range(0, matrix.columns if tiled else 0, QUAD):  # The last four may overlap.
        _load_four(matrix, start, tiled, min(column, matrix.columns - QUAD), block, coming)
    for column in range(matrix.columns if tiled < rows else 0):
        line, center, scale = int(routes[column, 0]) // PITCH, routes[column, 1], routes[column, 2]
        for row in range(tiled, rows):  # An unsigned index needs no test for a negative one.
            value = matrix.cells[np.uint64((start + row) * matrix.down + column * matrix.across)]
            dense[np.uint64(line), np.uint64(row)] = (value - center) * scale

    for row in range(rows):
        dense[0, row] = 1.0
    for place in range(len(layout.categorical)):
        first, given = layout.first_level[place], dense[codes + place]
        count = layout.first_level[place + 1] - first
        for row in range(rows):
            known = (given[row] >= 0) & (given[row] < count)
            block.levels[place, row] = first + np.int32(given[row]) if known else 0


@kernel()
def _load_four(
    matrix: Matrix, start: int, rows: int, column: int, block: Block, coming: int
) -> None:
    first, second = _route(block, column), _route(block, column + 1)
    third, fourth = _route(block, column + 2), _route(block, column + 3)
    by_row, corner = matrix.across == 1, start * matrix.down + column * matrix.across
    for row in range(0, rows, QUAD):
        _fetch(matrix, coming, column, row * QUAD)
        at, pitch = corner + row * matrix.down, matrix.down if by_row else matrix.across
        tile = load_tile(matrix.cells, at, pitch)
        if by_row:
            tile = transposed(tile)
        _put(block.dense, row, tile[0], first)
        _put(block.dense, row, tile[1], second)
        _put(block.dense, row, tile[2], third)
        _put(block.dense, row, tile[3], fourth)


@kernel(inline=True)
def _route(block: Block, column: int) -> tuple[int, Quad, Quad]:
    route = block.routes[column]
    return int(route[0]), every(route[1]), every(route[2])


@kernel(inline=True)
def _put(dense: Floats, row: int, values: Quad, route: tuple[int, Quad, Quad]) -> None:
    store(dense, route[0] + row, (values - route[1]) * route[2])


@kernel(inline=True)
def _fetch(matrix: Matrix, start: int, column: int, cell: int) -> None:
    """Prefetch a tile's worth of the block at row `start`. Past the end does no harm.

    `cell` counts along memory from the share of `column`. A little at a time, amid arithmetic,
    keeps memory busy without stalling the processor as a burst would.
    """
    at = share_of(matrix, start, column + cell // BLOCK) + cell % BLOCK
    prefetch(matrix.cells, at)
    prefetch(matrix.cells, at + LINE)


@kernel(inline=True)
def share_of(matrix: Matrix, start: int, column: int) -> int:
    """The block at row `start` is a run of BLOCK cells for each column. Where this one's begins."""
    return start * matrix.down + column * (BLOCK if matrix.across == 1 else matrix.across)


@kernel()
def score_block(block: Block, rows: int, width: int, coefficients: Floats) -> None:
    """Overwrite `block.score`, from the first `width` dense terms and the levels.

    Each row is summed alone and in one order, so that its batch cannot change it.
    """
    dense, score, whole = block.dense, block.score, width - width % QUAD
    for row in range(rows):
        score[row] = 0.0
    for place in range(0, whole, QUAD):
        first, second = coefficients[place], coefficients[place + 1]
        third, fourth = coefficients[place + 2], coefficients[place + 3]
        for row in range(rows):
            begun = score[row] + first * dense[place, row] + second * dense[place + 1, row]
            score[row] = begun + third * dense[place + 2, row] + fourth * dense[place + 3, row]
    for place in range(whole, width):
        coefficient = coefficients[place]
        for row in range(rows):
            score[row] += coefficient * dense[place, row]
    for place in range(len(block.levels)):
        for row in range(rows):
            level = np.uint64(block.levels[place, row])
            score[row] += coefficients[level] if level else 0.0
