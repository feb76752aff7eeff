"""Four float64 values as one value, for what the compiler will not vectorise by itself.

That is a transposition, and a loop so short that the tests before a vectorised one outlast it.
Arrays must be contiguous, and an index counts elements from the first, whatever the shape.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from creditml.kernels.intrinsics import address_of, call_external, operation

QUAD = 4
Quad = Any
_VECTOR = ir.VectorType(ir.DoubleType(), QUAD)


class _QuadType(types.Type):  # type: ignore[misc]
    """What Numba calls the value."""


_QUAD = _QuadType("quad")
_TILE = types.UniTuple(_QUAD, QUAD)
register_model(_QuadType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda left, right: _QUAD if left == right == _QUAD else None)
    lower_builtin(symbol, _QUAD, _QUAD)(
        lambda context, builder, signature, pair: getattr(builder, instruction)(*pair)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _pick(builder: Any, left: Any, right: Any, *places: int) -> Any:
    """The values at `places` among the eight of `left` and `right`."""
    return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), QUAD)(list(places)))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = address_of(context, builder, signature, arguments)
    return builder.bitcast(address, _VECTOR.as_pointer())


@operation
def load(_: Any, array: Any, flat_index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=8)

    return _QUAD(array, types.int64), generate


@operation
def store(_: Any, array: Any, flat_index: Any, quad: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=8)

    return types.void(array, types.int64, _QUAD), generate


@operation
def every(_: Any, value: Any) -> Any:
    """The value four times."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return _pick(builder, first, first, 0, 0, 0, 0)

    return _QUAD(types.float64), generate


@operation
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_external(builder, "llvm.fmuladd.v4f64", _VECTOR, list(arguments))

    return _QUAD(_QUAD, _QUAD, _QUAD), generate


@operation
def clip(_: Any, quad: Any, reach: Any) -> Any:
    """Each value, kept within its `reach` of zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (value, high), low = arguments, builder.fneg(arguments[1])
        value = builder.select(builder.fcmp_ordered(">", value, high), high, value)
        return builder.select(builder.fcmp_ordered("<", value, low), low, value)

    return _QUAD(_QUAD, _QUAD), generate


@operation
def total(_: Any, quad: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (sums,) = arguments
        for places in [(2, 3, 0, 1), (1, 0, 3, 2)]:
            sums = builder.fadd(sums, _pick(builder, sums, sums, *places))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float64(_QUAD), generate


@operation
def transposed(_: Any, tile: Any) -> Any:
    """The columns of a tile, from its rows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, columns = cgutils.unpack_tuple(builder, arguments[0]), []
        for half in [(0, 1, 4, 5), (2, 3, 6, 7)]:
            even, odd = (_pick(builder, rows[row], rows[row + 2], *half) for row in (0, 1))
            columns += [_pick(builder, even, odd, *side) for side in [(0, 4, 2, 6), (1, 5, 3, 7)]]
        return context.make_tuple(builder, signature.return_type, columns)

    return _TILE(_TILE), generate


@operation
def load_tile(_: Any, array: Any, flat_index: Any, pitch: Any) -> Any:
    """Four quads, each `pitch` elements after the last."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (array, at, pitch), rows = arguments, []
        for _ in range(QUAD):
            rows.append(builder.load(_pointer(context, builder, signature, [array, at]), align=8))
            at = builder.add(at, pitch)
        return context.make_tuple(builder, signature.return_type, rows)

    return _TILE(array, types.int64, types.int64), generate
