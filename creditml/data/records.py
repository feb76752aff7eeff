"""Where each record of delimited text ends, and how many fields it has.

Polars pads a short row and, when it reads some of the columns, accepts a long one. So the bytes are
checked first, which costs a small part of parsing them.
"""

from itertools import pairwise
from mmap import mmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from creditml.kernels.arrays import Flags, Ints
from creditml.kernels.records import WORD, Found, find_records
from creditml.kernels.threads import parallel_map

Bytes = bytes | mmap
_BLOCK = 2**21


class Records(NamedTuple):
    bounds: Ints  # Record i is the bytes from bounds[i] up to bounds[i + 1].
    fields: NDArray[np.int32]
    sparse: Flags  # Where at most one field holds anything.
    letters: NDArray[np.uint8]  # The first byte of each, or the second after a quote.
    stray_quote: bool  # Whether they stop short, at a record with a quote that is around no field.
    zero_padded: Flags  # For each column, whether a field may start like 007.


class _Block(NamedTuple):
    found: Found
    stray_quote: bool
    zero_padded: Flags


def scan(content: Bytes, start: int, separator: str, width: int) -> Records:
    """The records from byte `start`, which begins a line, in a table of `width` columns."""
    data = np.frombuffer(content, np.uint8)
    tail = np.frombuffer(content[-WORD:].rjust(WORD) + b"\n" * (WORD + 1), np.uint8)

    def scan_block(span: tuple[int, int]) -> _Block:
        room = Found._make(np.empty(span[1] - span[0], kind) for kind in ("i8", "i4", "?", "u1"))
        padded = np.zeros(width, bool)
        count, stray = find_records(data, tail, span, ord(separator), room, padded)
        return _Block(Found._make(one[:count].copy() for one in room), stray, padded)

    cuts = [start]
    while cuts[-1] < len(data):
        cuts.append(content.find(b"\n", cuts[-1] + _BLOCK) + 1 or len(data))
    spans, blocks, reached = list(pairwise(cuts)), [], start
    for (low, high), guess in zip(spans, parallel_map(scan_block, spans), strict=True):
        if reached < high:  # A block that was cut inside quotes is done again, from the true place.
            blocks.append(guess if reached == low else scan_block((reached, high)))
            if blocks[-1].stray_quote:
                break
            reached = int(blocks[-1].found.ends[-1])
    ends, *others = zip(*(block.found for block in blocks), strict=True)
    fields, sparse, letters = map(np.concatenate, others)
    padded = np.logical_or.reduce([block.zero_padded for block in blocks])
    bounds = np.concatenate([[start], *ends])
    return Records(bounds, fields, sparse, letters, blocks[-1].stray_quote, padded)
