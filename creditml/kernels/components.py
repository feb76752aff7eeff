"""Rows projected on principal components."""

from creditml.kernels.arrays import Floats
from creditml.kernels.blocks import BLOCK, PITCH, Block, Layout, Matrix, load_block
from creditml.kernels.jit import kernel
from creditml.kernels.quads import QUAD, Quad, every, load_tile, multiply_add, store

_Strip = tuple[Quad, Quad, Quad, Quad]  # Sixteen rows of one column.


@kernel(inline=True)
def _add_multiple(sums: _Strip, factor: Quad, values: _Strip) -> _Strip:
    return (
        multiply_add(factor, values[0], sums[0]),
        multiply_add(factor, values[1], sums[1]),
        multiply_add(factor, values[2], sums[2]),
        multiply_add(factor, values[3], sums[3]),
    )


@kernel()
def project(
    matrix: Matrix,
    span: tuple[int, int],
    layout: Layout,
    loadings: Floats,
    block: Block,
    sums: Floats,
    out: Floats,
) -> None:
    """Overwrite the span of `out` (components x rows). Each row is summed in one fixed order.

    `loadings` has an even number of lines, and the scratch `sums` as many lines of PITCH.
    """
    for start in range(span[0], span[1], BLOCK):
        rows = min(BLOCK, span[1] - start)
        load_block(matrix, start, rows, layout, block, start + BLOCK)
        for row in range(0, rows, QUAD * QUAD):
            for component in range(0, len(loadings), 2):
                first = second = (every(0.0), every(0.0), every(0.0), every(0.0))
                for column in range(loadings.shape[1]):
                    values = load_tile(block.dense, (1 + column) * PITCH + row, QUAD)
                    first = _add_multiple(first, every(loadings[component, column]), values)
                    second = _add_multiple(second, every(loadings[component + 1, column]), values)
                for quad in range(QUAD):
                    store(sums, component * PITCH + row + quad * QUAD, first[quad])
                    store(sums, (component + 1) * PITCH + row + quad * QUAD, second[quad])
        for component in range(len(out)):
            line = out[component, start:]
            for row in range(rows):
                line[row] = sums[component, row]
