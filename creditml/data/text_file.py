"""From a file, packed or not, to UTF-8 bytes with \\n at the end of each line."""

import bz2
import codecs
import gzip
import lzma
import mmap
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from creditml.data.parts import MOST_ROW_BYTES, Note, check_packing
from creditml.data.records import Bytes
from creditml.errors import CreditmlError, listing

_SAMPLE, _BLOCK = 2**16, 2**22
# Among more code pages, a file with a few accents is too often taken for the wrong one.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


class Text(NamedTuple):
    content: Bytes  # A map of the file itself, unless something had to change.
    notes: list[Note]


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
    content, notes = _unpack(path), []
    _check_first_line(path, content[: 2 * MOST_ROW_BYTES])
    if (start := _first_beyond_ascii(content)) is not None or encoding:
        encoding = encoding or _detect(path, content[start : (start or 0) + _SAMPLE])
        content, name = _as_utf8(path, content, encoding)
        notes += [Note("encoding", name)] * (not name.startswith("utf-8"))
    head = content[: 2 * MOST_ROW_BYTES]
    if head.count(b"\r") > 2 * head.count(b"\n") + 1 or (b"\r" in head and b"\n" not in head):
        content = content[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not head.strip():
        raise CreditmlError(f"{path} is empty.")
    return Text(content, notes)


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
    blocks: list[bytes] = []
    with path.open("rb") as file, PACKINGS[path.suffix.lower()](file) as stream:
        while block := stream.read(_BLOCK):
            blocks.append(block)
            _check_first_line(path, blocks[0])
            check_packing(str(path), file.tell(), len(blocks) * _BLOCK)
    return b"".join(blocks)


def _first_beyond_ascii(content: Bytes) -> int | None:
    """Where the first line starts that tells encodings apart, if any does."""
    if b"\0" in content[:64]:
        return 0
    data = np.frombuffer(content, np.uint8)
    for start in range(0, len(data), _BLOCK):
        if (block := data[start : start + _BLOCK]).max() > 127:
            place = start + int((block > 127).argmax())
            return max(content.rfind(b"\n", 0, place) + 1, place - 1000)
    return None


def _detect(path: Path, sample: bytes) -> str:
    import chardet

    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise CreditmlError(f"{path} does not look like text. If it is, set data.encoding.")
    return encoding


def _as_utf8(path: Path, content: Bytes, encoding: str) -> tuple[Bytes, str]:
    try:
        name = codecs.lookup(encoding).name
        text = str(content, name)
    except LookupError:
        raise CreditmlError(
            f'data.encoding = {encoding!r} is not known. Give a name such as "cp1252".'
        ) from None
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise CreditmlError(
            f"Line {line:,} of {path} is not {encoding}. Set data.encoding, or save it as UTF-8."
        ) from None
    if name == "utf-8" and not text.startswith("\ufeff"):
        return content, name
    return text.removeprefix("\ufeff").encode(), name
