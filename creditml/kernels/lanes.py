"""Sixteen float32 values as one value, so that a kernel can hold a whole tile in registers.

The compiler vectorises a loop, but will not keep several vectors of sums alive across one. Each
lane is computed alone and in the order written, so its result never depends on its neighbours.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from creditml.kernels.arrays import Singles
from creditml.kernels.intrinsics import operation
from creditml.kernels.vectors import Vector, basic_operations

LANES = 16
Lanes = Any
_LANES = Vector(LANES, 32)
_WHOLE_VECTOR = ir.VectorType(ir.IntType(32), LANES)
load, store, every, multiply_add, total = basic_operations(_LANES)


def aligned(*shape: int) -> Singles:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    size = math.prod(shape)
    room = np.zeros(size + LANES, np.float32)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start + size].reshape(shape)


def _choice(comparison: str) -> Any:
    return lambda context, builder, signature, pair: builder.select(
        builder.fcmp_ordered(comparison, *pair), *pair
    )


@operation
def magnitude(_: Any, lanes: Any) -> Any:
    return _LANES(_LANES), _LANES.built_in("fabs")


@operation
def root(_: Any, lanes: Any) -> Any:
    return _LANES(_LANES), _LANES.built_in("sqrt")


@operation
def larger(_: Any, left: Any, right: Any) -> Any:
    """Lane by lane, and `right` where either is NaN."""
    return _LANES(_LANES, _LANES), _choice(">")


@operation
def largest(_: Any, lanes: Any) -> Any:
    return types.float32(_LANES), _LANES.built_in("vector.reduce.fmax", ir.FloatType())


@operation
def smaller(_: Any, left: Any, right: Any) -> Any:
    """Lane by lane, and `right` where either is NaN."""
    return _LANES(_LANES, _LANES), _choice("<")


@operation
def into_exponent(_: Any, lanes: Any) -> Any:
    """The floats whose exponent fields are the lanes' lowest bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], _WHOLE_VECTOR)
        return builder.bitcast(builder.shl(bits, _WHOLE_VECTOR([23] * LANES)), _LANES.llvm)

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
