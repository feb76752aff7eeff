"""From a file, packed or not, to UTF-8 bytes with \\n at the end of each line."""

import bz2
import codecs
import gzip
import lzma
import mmap
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from creditml.data import parts
from creditml.data.parts import MOST_ROW_BYTES, Note, check_packing
from creditml.data.records import Bytes
from creditml.errors import CreditmlError, listing
from creditml.kernels.threads import parallel_map, spans

_SAMPLE, _BLOCK = 2**16, 2**22
# Among more code pages, a file with a few accents is too often taken for the wrong one.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


class Text(NamedTuple):
    content: Bytes  # A map of the file itself, unless something had to change.
    notes: list[Note]
    lines_before: int = 0  # If it is a later stretch of the file.


def _only_member(file: IO[bytes]) -> IO[bytes]:
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        names = [name for name in names if not name.endswith("/")]
        if len(names) != 1:
            raise CreditmlError(
                f"{file.name} must hold one file, but has {listing(names)}. Unpack it."
            )
        return archive.open(names[0])


PACKINGS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def read_text(path: Path, encoding: str | None) -> Text:
    content, notes = _unpack(path), list[Note]()
    _check_first_line(path, content[: 2 * MOST_ROW_BYTES])
    if encoding or _first_beyond_ascii(content) is not None:
        recoded = b"".join(filter(None, _recoded(path, iter([content[:]]), encoding, notes)))
        content = recoded if notes or len(recoded) != len(content) else content
    head = content[: 2 * MOST_ROW_BYTES]
    if _ends_lines_with_returns(head):
        content = _with_newlines(content[:])
    if not head.strip():
        raise CreditmlError(f"{path} is empty.")
    return Text(content, notes)


def stream_text(path: Path, encoding: str | None, quotes: bool) -> Iterator[Text]:
    """What `read_text` gives, in stretches of whole rows. With `quotes`, a row may span lines."""
    blocks = _blocks(path, parts.STRETCH_BYTES)
    first = list(islice(blocks, 2))
    if len(first) < 2:
        blocks.close()
        yield read_text(path, encoding)
        return
    rest, lines, notes, returns = b"", 0, list[Note](), None
    for block in _recoded(path, chain(first, blocks), encoding, notes):
        rest += block
        returns = _ends_lines_with_returns(rest) if returns is None else returns
        if returns:  # A last \r may be half of \r\n.
            rest = _with_newlines(rest.removesuffix(b"\r")) + b"\r" * rest.endswith(b"\r")
        if end := _end_of_rows(rest, quotes):
            yield Text(rest[:end], notes[:], lines)
            lines, rest = lines + _count(rest, "\n", end), rest[end:]
            notes.clear()
        if len(rest) > MOST_ROW_BYTES:
            raise too_long(path, lines + 1)
    if rest:
        yield Text(_with_newlines(rest) if returns else rest, notes, lines)


def _end_of_rows(content: bytes, quotes: bool) -> int:
    """Where to cut: after the last line that ends outside quotes."""
    end = content.rfind(b"\n") + 1
    open_quotes = quotes and b'"' in content and _count(content, '"', end) % 2
    while open_quotes and end:
        start = content.rfind(b"\n", 0, end - 1) + 1
        open_quotes, end = open_quotes ^ content.count(b'"', start, end) % 2, start
    return end


def _count(content: bytes, letter: str, end: int) -> int:
    return int(np.count_nonzero(np.frombuffer(content, np.uint8, end) == ord(letter)))


def _recoded(
    path: Path, blocks: Iterator[bytes], encoding: str | None, notes: list[Note]
) -> Iterator[bytes]:
    """The blocks as UTF-8. Another encoding is added to `notes` when it is found."""
    decoder, lines = None, 0
    for number, block in enumerate(chain(blocks, [b""])):
        if not decoder and ((start := _first_beyond_ascii(block)) is not None or encoding):
            encoding = encoding or _detect(path, block[start : (start or 0) + _SAMPLE])
            name = _codec(encoding)
            decoder = codecs.getincrementaldecoder(name)()
            notes += [Note("encoding", name)] * (not name.startswith("utf-8"))
        if decoder:
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeDecodeError as error:
                line = lines + error.object[: error.start].count(b"\n") + 1
                raise CreditmlError(
                    f"Line {line:,} of {path} is not {encoding}. Set data.encoding, or save it as "
                    "UTF-8."
                ) from None
            block = (text if number else text.removeprefix("\ufeff")).encode()
        lines += _count(block, "\n", len(block))
        yield block


def _ends_lines_with_returns(head: bytes) -> bool:
    return head.count(b"\r") > 2 * head.count(b"\n") + 1 or (b"\r" in head and b"\n" not in head)


def _with_newlines(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def too_long(path: Path, line: int) -> CreditmlError:
    return CreditmlError(
        f"The row from line {line:,} of {path} is longer than the limit of {MOST_ROW_BYTES:,} "
        "bytes. Look for a quote that is not closed, or leave the long column out."
    )


def _check_first_line(path: Path, head: bytes) -> None:
    is_one_line = b"\n" not in head and b"\r" not in head
    if len(head) > MOST_ROW_BYTES and is_one_line and not head.startswith(b"["):  # Or JSON.
        raise too_long(path, 1)


def _unpack(path: Path) -> Bytes:
    if path.stat().st_size == 0:
        return b""
    if path.suffix.lower() not in PACKINGS:
        with path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return b"".join(_blocks(path, _BLOCK))


def _blocks(path: Path, size: int) -> Generator[bytes, None, None]:
    """The file's bytes, unpacked, in blocks that end with a line where they can."""
    unpack, done = PACKINGS.get(path.suffix.lower(), nullcontext), 0
    with path.open("rb") as file, unpack(file) as stream:
        while block := stream.read(size) + stream.readline(MOST_ROW_BYTES):
            if not done:
                _check_first_line(path, block)
            check_packing(str(path), file.tell(), done := done + len(block))
            yield block


def _first_beyond_ascii(content: Bytes) -> int | None:
    """Where the first line starts that tells encodings apart, if any does."""
    if b"\0" in content[:64]:
        return 0
    data = np.frombuffer(content, np.uint8)
    blocks = spans(len(data), _BLOCK)
    highest = parallel_map(lambda span: data[slice(*span)].max(), blocks)
    for (start, stop), byte in zip(blocks, highest, strict=True):
        if byte > 127:
            place = start + int((data[start:stop] > 127).argmax())
            return max(content.rfind(b"\n", 0, place) + 1, place - 1000)
    return None


def _detect(path: Path, sample: bytes) -> str:
    import chardet

    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise CreditmlError(f"{path} does not look like text. If it is, set data.encoding.")
    return encoding


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)  # Unlike a look-up, this refuses such codecs as hex.
        return codecs.lookup(encoding).name
    except LookupError:
        raise CreditmlError(
            f'data.encoding = {encoding!r} is not known. Give a name such as "cp1252".'
        ) from None
