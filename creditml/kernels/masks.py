"""Bytes as the bits of a word, so that a loop can visit only those that are set."""

from typing import Any

from llvmlite import ir
from numba import types

from creditml.kernels.intrinsics import address_of, operation

WORD = 64
_BYTES = ir.VectorType(ir.IntType(8), WORD)


@operation
def mask_of(_: Any, flags: Any, first: Any) -> Any:
    """A bit for each of the WORD bytes from `first` that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        loaded = builder.load(builder.bitcast(address, _BYTES.as_pointer()), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", loaded, _BYTES(None)), ir.IntType(WORD))

    return types.int64(flags, types.int64), generate


@operation
def count_bits(_: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, one: builder.ctpop(*one)
