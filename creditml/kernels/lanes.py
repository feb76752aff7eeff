"""Sixteen float32 values as one value, so that a kernel can hold a whole tile in registers.

The compiler vectorises a loop, but will not keep several vectors of sums alive across one. Each
lane is computed alone and in the order written, so its result never depends on its neighbours.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from creditml.kernels.arrays import Singles
from creditml.kernels.intrinsics import address_of, call_external, operation

LANES = 16
Lanes = Any
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_WHOLE_VECTOR = ir.VectorType(ir.IntType(32), LANES)


def aligned(*shape: int) -> Singles:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    size = math.prod(shape)
    room = np.zeros(size + LANES, np.float32)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start + size].reshape(shape)


class _LanesType(types.Type):  # type: ignore[misc]
    """What Numba calls the value."""


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda left, right: _LANES if left == right == _LANES else None)
    lower_builtin(symbol, _LANES, _LANES)(
        lambda context, builder, signature, pair: getattr(builder, instruction)(*pair)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _built_in(name: str, returns: Any = _VECTOR) -> Any:
    return lambda context, builder, signature, arguments: call_external(
        builder, f"llvm.{name}.v{LANES}f32", returns, list(arguments)
    )


def _choice(comparison: str) -> Any:
    return lambda context, builder, signature, pair: builder.select(
        builder.fcmp_ordered(comparison, *pair), *pair
    )


@operation
def load(_: Any, array: Any, flat_index: Any) -> Any:
    """The lanes that start at an element of a contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _LANES(array, types.int64), generate


@operation
def store(_: Any, array: Any, flat_index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.void(array, types.int64, _LANES), generate


@operation
def every(_: Any, value: Any) -> Any:
    """The value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _WHOLE_VECTOR(None))

    return _LANES(types.float32), generate


@operation
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    return _LANES(_LANES, _LANES, _LANES), _built_in("fmuladd")


@operation
def magnitude(_: Any, lanes: Any) -> Any:
    return _LANES(_LANES), _built_in("fabs")


@operation
def root(_: Any, lanes: Any) -> Any:
    return _LANES(_LANES), _built_in("sqrt")


@operation
def larger(_: Any, left: Any, right: Any) -> Any:
    """Lane by lane, and `right` where either is NaN."""
    return _LANES(_LANES, _LANES), _choice(">")


@operation
def largest(_: Any, lanes: Any) -> Any:
    return types.float32(_LANES), _built_in("vector.reduce.fmax", ir.FloatType())


@operation
def smaller(_: Any, left: Any, right: Any) -> Any:
    """Lane by lane, and `right` where either is NaN."""
    return _LANES(_LANES, _LANES), _choice("<")


@operation
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, each half added to the other in turn."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        while half := sums.type.count // 2:
            places = ir.VectorType(ir.IntType(32), half)
            halves = (places(list(range(first, first + half))) for first in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, some) for some in halves))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_LANES), generate


@operation
def into_exponent(_: Any, lanes: Any) -> Any:
    """The floats whose exponent fields are the lanes' lowest bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], _WHOLE_VECTOR)
        return builder.bitcast(builder.shl(bits, _WHOLE_VECTOR([23] * LANES)), _VECTOR)

    return _LANES(_LANES), generate


@operation
def at_most(_: Any, left: Any, right: Any) -> Any:
    """A mask, with a bit for each lane in which left <= right."""

    def generate(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("<=", *pair), ir.IntType(LANES))
        return builder.zext(mask, ir.IntType(64))

    return types.int64(_LANES, _LANES), generate


@operation
def first_lane(_: Any, mask: Any) -> Any:
    """The place of a mask's lowest bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate
