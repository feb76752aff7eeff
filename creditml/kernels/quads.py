"""Four float64 values as one value, for what the compiler will not vectorise by itself.

That is a transposition, and a loop so short that the tests before a vectorised one outlast it.
"""

from typing import Any

from numba import types
from numba.core import cgutils

from creditml.kernels.intrinsics import operation
from creditml.kernels.vectors import Vector, basic_operations, pick

QUAD = 4
Quad = Any
_QUAD = Vector(QUAD, 64)
_TILE = types.UniTuple(_QUAD, QUAD)
load, store, every, multiply_add, total = basic_operations(_QUAD)


@operation
def clip(_: Any, quad: Any, reach: Any) -> Any:
    """Each value, kept within its `reach` of zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (value, high), low = arguments, builder.fneg(arguments[1])
        value = builder.select(builder.fcmp_ordered(">", value, high), high, value)
        return builder.select(builder.fcmp_ordered("<", value, low), low, value)

    return _QUAD(_QUAD, _QUAD), generate


@operation
def transposed(_: Any, tile: Any) -> Any:
    """The columns of a tile, from its rows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, columns = cgutils.unpack_tuple(builder, arguments[0]), []
        for half in [(0, 1, 4, 5), (2, 3, 6, 7)]:
            even, odd = (pick(builder, rows[row], rows[row + 2], *half) for row in (0, 1))
            columns += [pick(builder, even, odd, *side) for side in [(0, 4, 2, 6), (1, 5, 3, 7)]]
        return context.make_tuple(builder, signature.return_type, columns)

    return _TILE(_TILE), generate


@operation
def load_tile(_: Any, array: Any, flat_index: Any, pitch: Any) -> Any:
    """Four quads, each `pitch` elements after the last."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (array, at, pitch), rows = arguments, []
        for _ in range(QUAD):
            rows.append(_QUAD.read(context, builder, signature, [array, at]))
            at = builder.add(at, pitch)
        return context.make_tuple(builder, signature.return_type, rows)

    return _TILE(array, types.int64, types.int64), generate
