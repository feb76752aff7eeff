"""Single-precision matrix products, in tiles that stay in registers.

Each element is summed in one fixed order, so unlike in BLAS it does not depend on the other rows.
Matrices are flat, by row, and padded to whole tiles.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from creditml.kernels.jit import kernel

Singles = NDArray[np.float32]
TILE_ROWS, LANES = 4, 16

_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FIRST_LANE = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)


def _starts(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> list[Any]:
    """The addresses that the first `count` pairs of array and index stand for."""
    return [
        builder.gep(
            context.make_array(signature.args[at])(context, builder, arguments[at]).data,
            [arguments[at + 1]],
        )
        for at in range(0, 2 * count, 2)
    ]


@_operation
def add_lanes(_: Any, into: Any, at: Any, source: Any, start: Any) -> Any:
    """into[at : at + LANES] += source[start : start + LANES]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        starts = _starts(context, builder, signature, arguments, 2)
        places = [builder.bitcast(start, _VECTOR.as_pointer()) for start in starts]
        total = builder.fadd(*(builder.load(place, align=4) for place in places))
        builder.store(total, places[0], align=4)

    return types.void(into, types.int64, source, types.int64), generate


@_operation
def _fill_tile(
    _: Any, left: Any, left_at: Any, right: Any, right_at: Any, out: Any, out_at: Any,
    biases: Any, biases_at: Any, steps: Any, floor: Any,
) -> Any:  # fmt: skip
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, out, biases = _starts(context, builder, signature, arguments, 4)
        row_step, depth_step, depth, width = cgutils.unpack_tuple(builder, arguments[8])
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
        )

        def moved(start: Any, count: Any, step: Any) -> Any:
            return builder.gep(start, [builder.mul(count, step)])

        def lanes(start: Any, row: Any) -> Any:
            return builder.bitcast(moved(start, row, width), _VECTOR.as_pointer())

        def spread(value: Any) -> Any:
            vector = builder.insert_element(_VECTOR(None), value, width.type(0))
            return builder.shuffle_vector(vector, vector, _FIRST_LANE)

        rows = [width.type(row) for row in range(TILE_ROWS)]
        first, least = builder.load(lanes(biases, rows[0]), align=4), spread(arguments[9])
        sums = [cgutils.alloca_once_value(builder, first) for _ in rows]
        with cgutils.for_range(builder, depth) as loop:
            terms = builder.load(lanes(right, loop.index), align=4)
            for row, total in zip(rows, sums, strict=True):
                factor = builder.load(moved(moved(left, row, row_step), loop.index, depth_step))
                grown = builder.call(multiply_add, [spread(factor), terms, builder.load(total)])
                builder.store(grown, total)
        for row, total in zip(rows, sums, strict=True):
            value = builder.load(total)
            value = builder.select(builder.fcmp_ordered("<", value, least), least, value)
            builder.store(value, lanes(out, row), align=4)

    at = types.int64
    return types.void(left, at, right, at, out, at, biases, at, steps, types.float32), generate


@kernel()
def multiply(
    left: Singles,
    right: Singles,
    out: Singles,
    shape: tuple[int, int, int],
    turn: bool,
    biases: Singles,
    floor: float,
) -> None:
    """Overwrite `out` with max(left x right + biases, floor).

    `shape` is (rows, depth, width), where `out` is rows x width. With `turn`, `left` is stored as
    depth x rows.
    """
    rows, depth, width = shape
    row_step, depth_step = (1, rows) if turn else (depth, 1)
    steps = row_step, depth_step, depth, width
    for row in range(0, rows, TILE_ROWS):
        for lane in range(0, width, LANES):
            at = row * width + lane
            _fill_tile(left, row * row_step, right, lane, out, at, biases, lane, steps, floor)
