"""Machine operations that Numba does not spell: bit casts, prefetch, and a barrier for teams."""

import os
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from creditml.kernels.arrays import Ints
from creditml.kernels.jit import kernel

operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic
_INT32 = ir.IntType(32)


def call_external(builder: Any, name: str, returns: Any, arguments: list[Any]) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def address_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _bit_cast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@operation
def float_from_bits(_: Any, bits: Any) -> Any:
    return types.float64(types.int64), _bit_cast


@operation
def bits_of_float(_: Any, value: Any) -> Any:
    return types.int64(types.float64), _bit_cast


@operation
def polynomial(_: Any, coefficients: Any, value: Any) -> Any:
    """Horner's rule over a tuple, highest power first, unrolled so that a loop vectorises."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, *rest = cgutils.unpack_tuple(builder, arguments[0])
        for term in rest:
            total = call_external(
                builder, "llvm.fmuladd.f64", ir.DoubleType(), [total, arguments[1], term]
            )
        return total

    return types.float64(coefficients, types.float64), generate


@operation
def prefetch(_: Any, array: Any, flat_index: Any) -> Any:
    """Start loading an element into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, signature, arguments)
        read, keep, data = _INT32(0), _INT32(3), _INT32(1)
        pointer = builder.bitcast(address, cgutils.voidptr_t)
        call_external(builder, "llvm.prefetch.p0", ir.VoidType(), [pointer, read, keep, data])

    return types.void(array, types.int64), generate


@operation
def _atomic_increment(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        return builder.atomic_rmw("add", address, ir.IntType(64)(1), "seq_cst")

    return types.int64(array, types.int64), generate


@operation
def _atomic_read(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(address_of(context, builder, signature, arguments), "acquire", 8)

    return types.int64(array, types.int64), generate


@operation
def _yield_core(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        call_external(builder, "SwitchToThread" if os.name == "nt" else "sched_yield", _INT32, [])

    return types.void(), generate


@kernel()
def wait_for_team(arrivals: Ints, size: int) -> None:
    """Return once all `size` members have called. `arrivals[0]` starts at zero and only grows."""
    everyone = (_atomic_increment(arrivals, 0) // size + 1) * size
    spins = 0
    while _atomic_read(arrivals, 0) < everyone:
        spins += 1
        if spins > 2000:  # The late member may need this very core.
            _yield_core()
