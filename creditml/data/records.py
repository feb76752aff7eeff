"""Where each record of delimited text ends, and how many fields it has.

Polars pads a short row and, when it reads some of the columns, accepts a long one. So the bytes are
checked first, as bit masks of 64 bytes to a word, which costs a small part of parsing them.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from mmap import mmap
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from creditml.kernels.arrays import Flags, Ints

Bits = NDArray[np.uint64]
Bytes = bytes | mmap
_BLOCK = 2**21
_ONE, _LAST = np.uint64(1), np.uint64(63)
_QUOTE, _NEWLINE, _RETURN, _ZERO = b'"\n\r0'


class Records(NamedTuple):
    bounds: Ints  # Record i is the bytes from bounds[i] up to bounds[i + 1].
    fields: NDArray[np.int32]
    sparse: Flags  # Where at most one field holds anything.
    letters: NDArray[np.uint8]  # The first byte of each, or the second after a quote.
    stray_quote: int | None  # The place of the first quote that is not around a field.
    zero_padded: bool  # Whether any field may start like 007.


class _Block(NamedTuple):
    ends: Ints
    separators: NDArray[np.int32]  # For each record that ends here, then for the remainder.
    filled: NDArray[np.int32]
    letters: NDArray[np.uint8]  # For each record that starts here.
    stray_quote: int | None
    zero_padded: bool


def scan(content: Bytes, start: int, separator: str) -> Records:
    """The records from byte `start`, which begins a line."""
    data = np.frombuffer(content, np.uint8)
    cuts = [start]
    while cuts[-1] < len(data):  # Blocks end at line ends, so only a quote can span two.
        cuts.append(content.find(b"\n", cuts[-1] + _BLOCK) + 1 or len(data))
    blocks = [data[low:high] for low, high in pairwise(cuts)]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        quotes = np.zeros(len(blocks), int)
        if content.find(b'"', start) >= 0:
            quotes[:] = [*pool.map(lambda block: np.count_nonzero(block == _QUOTE), blocks)]
        quoted = (np.cumsum(quotes) - quotes) % 2 == 1
        found = [*pool.map(_scan, blocks, cuts, [ord(separator)] * len(blocks), quotes, quoted)]
    for block, following in pairwise(found):
        following.separators[0] += block.separators[-1]
        following.filled[0] += block.filled[-1]
    strays = [block.stray_quote for block in found if block.stray_quote is not None]
    bounds = np.concatenate([[start], *(block.ends for block in found)])
    bounds[-1] = min(bounds[-1], len(data))
    if quotes.sum() % 2:
        strays.append(int(bounds[-1]))
    return Records(
        bounds,
        np.concatenate([block.separators[:-1] for block in found]) + 1,
        np.concatenate([block.filled[:-1] <= 1 for block in found]),
        np.concatenate([block.letters for block in found]),
        min(strays, default=None),
        any(block.zero_padded for block in found),
    )


def _scan(data: NDArray[np.uint8], start: int, separator: int, quotes: int, quoted: bool) -> _Block:
    if data[-1] != _NEWLINE:
        data = np.append(data, np.uint8(_NEWLINE))
    flags = np.empty(len(data), bool)  # One buffer serves every comparison, and stays in cache.

    def where(byte: int) -> Bits:
        return _bits(np.equal(data, byte, out=flags))

    separators, newlines = where(separator), where(_NEWLINE)
    ends, stray = np.flatnonzero(flags), None
    breaks = separators | newlines
    if (data[ends - 1] == _RETURN).any():
        breaks |= where(_RETURN)
    structure = breaks
    if quotes or quoted:
        marks = where(_QUOTE)
        inside = _between(marks, quoted)
        separators, breaks = separators & ~inside, breaks & ~inside
        ends = ends[(inside[ends >> 6] >> (ends & 63).astype(np.uint64)) & _ONE == 0]
        structure = breaks | marks
        opens_late = marks & inside & ~_after(structure, first=True)
        closes_early = _after(marks & ~inside, first=False) & ~structure
        if (wrong := opens_late | closes_early).any():
            stray = start + int(np.unpackbits(wrong.view(np.uint8), bitorder="little").argmax())
    starts = _after(structure, first=True) & ~structure
    zeros = _after(starts & where(_ZERO), first=False)
    zero_padded = bool((zeros & _bits(np.greater_equal(data, _ZERO, out=flags)) & ~structure).any())
    places = np.append(ends, len(data))
    firsts = np.append(-1, ends)[int(quoted) :] + 1
    firsts = firsts[firsts < len(data)]
    letters = data[firsts + (data[firsts] == _QUOTE)] if quotes else data[firsts]
    counts = _counts(separators, places), _counts(starts, places)
    return _Block(ends + (start + 1), *counts, letters, stray, zero_padded)


def _bits(flags: Flags) -> Bits:
    words = np.zeros(len(flags) // 64 + 1, "<u8")
    packed = np.packbits(flags, bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    return words


def _after(bits: Bits, first: bool) -> Bits:
    """The places that follow a set one. `first` says whether the block's first place does."""
    moved = bits << _ONE
    moved[1:] |= bits[:-1] >> _LAST
    moved[0] |= np.uint64(first)
    return moved


def _between(marks: Bits, quoted: bool) -> Bits:
    """The places from an opening quote up to its closing one: a running exclusive or."""
    inside = marks.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << np.uint64(shift)
    odd = inside >> _LAST
    return inside ^ -((np.cumsum(odd) - odd + np.uint64(quoted)) & _ONE)


def _counts(bits: Bits, places: Ints) -> NDArray[np.int32]:
    """How many bits are set before each of the ascending places, and after the one before it."""
    words = places >> 6
    through = np.cumsum(np.bitwise_count(bits), dtype=np.int32)[words]
    before = through - np.bitwise_count(bits[words] >> (places & 63).astype(np.uint64))
    before[1:] -= before[:-1].copy()
    return before
