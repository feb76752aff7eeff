"""Finding the records of delimited text, 64 bytes at a time.

Each kind of byte becomes a word with a bit for each place, the first place lowest.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from creditml.kernels.arrays import Bytes, Flags, Ints, int64
from creditml.kernels.intrinsics import address_of, call_external, operation
from creditml.kernels.jit import kernel

WORD = 64
_QUOTE, _NEWLINE, _RETURN, _ZERO = b'"\n\r0'
_BYTE, _BITS = ir.IntType(8), ir.IntType(WORD)
_VECTOR = ir.VectorType(_BYTE, WORD)


class Found(NamedTuple):
    """An element for each record."""

    ends: Ints  # The place after its newline.
    fields: NDArray[np.int32]
    sparse: Flags  # Whether at most one field holds anything.
    letters: Bytes  # Its first byte, or the second after a quote.


@kernel()
def find_records(
    data: Bytes, tail: Bytes, span: tuple[int, int], separator: int, out: Found, padded: Flags
) -> tuple[int, bool]:
    """Fill `out` with the records from the span's start, up to the first that reaches its end.

    Return their count, and whether the next has a quote that is stray or never closed. `padded`
    is set for each column in which a field starts like 007. `tail` is the data's last WORD bytes
    and then more than WORD newlines, so that no word is read past the end.
    """
    first, stop = span
    count = separators_seen = filled = quoted = after_close = after_zero = 0
    after_structure = 1
    for at in range(first, len(data) + 1, WORD):
        source, place = (data, at) if at + WORD < len(data) else (tail, at + WORD - len(data))
        quotes = _equal(source, place, _QUOTE)
        inside = _between(quotes) ^ quoted if quotes else quoted
        separators = _equal(source, place, separator) & ~inside
        newlines = _equal(source, place, _NEWLINE) & ~inside
        returns = _equal(source, place, _RETURN) & ~inside
        structure = separators | newlines | (returns & _equal(source, place + 1, _NEWLINE)) | quotes
        follows, closes = structure << 1 | after_structure, quotes & ~inside
        stray = (quotes & inside & ~follows) | ((closes << 1 | after_close) & ~structure)
        starts = follows & ~(structure | returns)
        zeros = starts & _equal(source, place, _ZERO)
        after_zeros = (zeros << 1 | after_zero) & _at_least(source, place, _ZERO) & ~structure
        quoted, after_structure = inside >> 63, int(structure < 0)
        after_close, after_zero = int(closes < 0), int(zeros < 0)

        events = (newlines | after_zeros) & _before_first(stray)
        while events:
            before = _before_first(events)
            separators_seen += _count(separators & before)
            filled += _count(starts & before)
            event = events & (before << 1 | 1)
            separators, starts, events = separators & ~before, starts & ~before, events ^ event
            if after_zeros & event:
                padded[min(separators_seen, len(padded) - 1)] = True
                continue
            out.letters[count] = data[first + (data[first] == _QUOTE)]
            first = out.ends[count] = min(at + _count(before) + 1, len(data))
            out.fields[count], out.sparse[count] = separators_seen + 1, filled <= 1
            count, separators_seen, filled = count + 1, 0, 0
            if first >= stop:
                return count, False
        if stray:
            break
        separators_seen += _count(separators)
        filled += _count(starts)
    return count, True


@kernel(inline=True)
def _between(marks: int) -> int:
    """The places from an opening quote up to its closing one: a running exclusive or."""
    for shift in (1, 2, 4, 8, 16, 32):
        marks ^= marks << shift
    return marks


@kernel(inline=True)
def _before_first(bits: int) -> int:
    """The places before the first that is set, or all if none is."""
    return ~bits & int64(np.uint64(bits) - np.uint64(1))  # Unsigned, since it may wrap.


def _comparison(sign: str) -> Any:
    def compare(_: Any, data: Any, place: Any, byte: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = address_of(context, builder, signature, arguments)
            word = builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=1)
            one = builder.trunc(arguments[2], _BYTE)
            first = builder.insert_element(_VECTOR(None), one, _BITS(0))
            every = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WORD)(None))
            return builder.bitcast(builder.icmp_unsigned(sign, word, every), _BITS)

        return types.int64(data, types.int64, types.int64), generate

    return operation(compare)


_equal, _at_least = _comparison("=="), _comparison(">=")


@operation
def _count(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call_external(builder, "llvm.ctpop.i64", _BITS, list(arguments))

    return types.int64(types.int64), generate
