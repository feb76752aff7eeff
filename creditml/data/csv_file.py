"""Delimited text. Damage is an error with its line, never fewer rows."""

import csv
import io
import mmap
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from creditml.data import layout
from creditml.data.numbers import decimal_mark
from creditml.data.parts import MOST_ROW_BYTES, Note, Options, Part, check_width
from creditml.data.records import Bytes, Records, scan
from creditml.data.text_file import Text, read_text, stream_text, too_long
from creditml.errors import CreditmlError
from creditml.kernels.arrays import Ints

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_HEAD_BYTES = 4 * MOST_ROW_BYTES
_SAMPLE_BYTES = 2**16
_QUOTED = rb'"[^"]*"'


def open_csv(path: Path, options: Options) -> Part:
    return _first_part(path, read_text(path, options.encoding), options)[0]


def stream_csv(path: Path, options: Options) -> Iterator[Part]:
    """A part for each stretch. The first one settles the names, separator and decimal mark."""
    stretches = stream_text(path, options.encoding, quotes=True)
    part, file = _first_part(path, next(stretches), options)
    yield part
    for content, notes, lines_before in stretches:
        if any(skip.what == "second table" for skip in file.skipped):
            return
        file = _File(
            path, _unpadded(content, file.separator), file.separator, options, file, lines_before
        )
        skipped = layout.notes_of(file.head, file.skipped, file.line_of)
        yield file.part(notes + [note for note in skipped if note.first_line])


def _first_part(path: Path, text: Text, options: Options) -> tuple[Part, "_File"]:
    content, notes, _ = text
    separator = options.separator or _find_separator(path, content)
    separator = "\t" if separator in ("tab", "\\t") else separator
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise CreditmlError(f'data.separator is {separator!r}. Give one character, or "tab".')
    if separator != ",":
        notes.append(Note("separator", _SEPARATORS.get(separator, separator)))
    file = _File(path, _unpadded(content, separator), separator, options)
    return file.part(notes + layout.notes_of(file.head, file.skipped, file.line_of)), file


def _find_separator(path: Path, content: Bytes) -> str:
    if declared := re.match(rb'"?sep=(.)"?\r?\n', content[:12]):
        return declared[1].decode()
    lines = re.sub(_QUOTED, b"x", content[:_SAMPLE_BYTES]).decode(errors="ignore").splitlines()
    sample = "\n".join([line for line in lines if line.strip()][:30])
    present = [mark for mark in ",;\t|" if mark in sample]
    if " " in sample and not {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}:
        present += [" "] * (max(map(sample.count, present), default=0) < sample.count("\n"))
    if len(present) < 2:
        return (present or [","])[0]
    from clevercsv.consistency import detect_dialect_consistency

    dialect = detect_dialect_consistency(sample.replace("'", ""), delimiters=present)
    if dialect is None or not dialect.delimiter:
        raise CreditmlError(f"The separator of {path} is not clear. Set data.separator.")
    return str(dialect.delimiter)


def _unpadded(content: Bytes, separator: str) -> Bytes:
    """Without spaces that align columns, or that stand between a separator and a quote."""
    head, mark = content[:_SAMPLE_BYTES], re.escape(separator.encode())
    if separator == " " and re.search(rb"(?m)  |^ | \r?$", re.sub(_QUOTED, b"x", head)):
        padding = rb"(?m)(%s)|^ +| +(?= |\r?$)" % _QUOTED
    elif separator != " " and re.search(mark + rb" +\0", re.sub(_QUOTED, b"\0", head)):
        padding = rb'(%s)|(?<=%s) +(?=")' % (_QUOTED, mark)
    else:
        return content
    return re.sub(padding, rb"\1", content)


class _File:
    """A file whose every record has been checked. Rows count its records, titles included."""

    def __init__(
        self,
        path: Path,
        content: Bytes,
        separator: str,
        options: Options,
        earlier: "_File | None" = None,
        lines_before: int = 0,
    ) -> None:
        """With `earlier`, the content is the stretch of the file that follows that one."""
        self.path, self.content, self.separator = path, content, separator
        self._lines_before = lines_before
        csv.field_size_limit(max(csv.field_size_limit(), _HEAD_BYTES))
        self.head: layout.Head
        try:
            if earlier:
                self.head, self._head_bounds = replace(earlier.head, start=0, skipped=[]), [0]
            else:
                rows, self._head_bounds = self._first_rows()
                check_width(str(path), max(map(len, rows)))
                self.head = layout.read_head(rows, options.header)
            self._start = self._head_bounds[self.head.start]
            self._scan()
        except layout.DamageError as damage:
            raise CreditmlError(
                f"Line {self.line_of(damage.row):,} of {path} has {damage.fields:,} "
                f"field{'s' * (damage.fields != 1)}, but the table has {damage.width:,}. "
                "Mend the line, and put quotes around any value with a separator in it."
            ) from None
        self.sample = self._sample()
        self.decimal: str | None = (earlier or options).decimal or decimal_mark(
            self.sample, None if separator == ";" else "."
        )

    def part(self, notes: list[Note]) -> Part:
        return Part(
            str(self.path),
            self.head.names,
            self.load,
            notes,
            self.decimal,
            lambda row: self.line_of(int(self.kept()[row])),
            "\nIf the file is misread, set data.separator or data.header."
            * (self.head.header is None or len(self.head.names) == 1),
        )

    def _first_rows(self) -> tuple[list[layout.Row], list[int]]:
        """The first records, and the byte at which each starts."""
        stream = io.BytesIO(self.content[:_HEAD_BYTES])
        lines = (re.sub("\r(?!\n)", " ", line.decode(errors="replace")) for line in stream)
        rows, bounds = list[layout.Row](), [0]
        for row in islice(csv.reader(lines, delimiter=self.separator), layout.HEAD_ROWS):
            if stream.tell() - bounds[-1] > MOST_ROW_BYTES:
                raise too_long(self.path, self._line_at(bounds[-1]))
            if stream.tell() == _HEAD_BYTES:
                break
            is_declaration = not rows and "".join(row) == "sep="
            rows.append(["sep="] if is_declaration else [cell.strip() for cell in row] or [""])
            bounds.append(stream.tell())
        return rows, bounds

    def _scan(self) -> None:
        start, width = self.head.start, len(self.head.names)
        self.bounds, self.skipped, self.zero_padded = np.array([self._start]), [], False
        if self._start == len(self.content):
            return
        records = scan(self.content, self._start, self.separator)
        self.bounds, self.zero_padded = records.bounds, records.zero_padded
        if records.stray_quote is not None:
            record = np.searchsorted(self.bounds, records.stray_quote, "right") - 1
            raise CreditmlError(
                f"{self.path} has a stray or unclosed quote in the row from line "
                f"{self._line_at(self.bounds[record]):,}. Close it, or write a quote inside a "
                'quoted field as "".'
            )
        if (long := np.diff(self.bounds) > MOST_ROW_BYTES).any():
            raise too_long(self.path, self._line_at(self.bounds[long.argmax()]))
        suspect = (records.fields != width) | (records.sparse & (width > 1))
        words = [*layout.TOTAL_WORDS, *self._header_starts()]
        suspect[self._starting_like(words, records)] = True
        count = start + len(suspect)
        suspects = (np.flatnonzero(suspect) + start).tolist()
        self.skipped = layout.skipped_rows(self.head, suspects, self._row_at, count)
        last = self._row_at(count - 1)
        is_cut = self.content[-1:] != b"\n" and len(last) == 1 < width and last[0].isalnum()
        if is_cut and [skip.first for skip in self.skipped[-2:]] != [count - 2, count - 1]:
            raise layout.DamageError(count - 1, 1, width)
        if isinstance(self.content, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self.content.madvise(mmap.MADV_DONTNEED)  # Polars maps the file again.

    def _header_starts(self) -> list[str]:
        header = self.head.header or []
        starts = [self.separator.join(header), f'"{self.separator}"'.join(header)]
        return [*starts, "\ufeff"] if header else []

    def _starting_like(self, words: list[str], records: Records) -> Ints:
        """The records that start as one of the words does, in any case and after any quote."""
        data = np.frombuffer(self.content, np.uint8)
        lowered = [np.frombuffer(word.encode()[:12], np.uint8) | 32 for word in words]
        letters, found = records.letters | 32, []
        for word in lowered:
            places = np.flatnonzero(letters == word[0])
            starts = self.bounds[places] + (data[self.bounds[places]] == ord('"'))
            for offset, letter in enumerate(word):
                same = data.take(starts + offset, mode="clip") | 32 == letter
                places, starts = places[same], starts[same]
            found.append(places)
        return np.concatenate(found)

    def _row_at(self, row: int) -> layout.Row:
        low, high = self.bounds[row - self.head.start :][:2]
        line = self.content[low:high].decode().replace("\r", " ").removesuffix("\n").rstrip(" ")
        return [cell.strip() for cell in next(csv.reader([line], delimiter=self.separator))] or [""]

    def kept(self) -> Ints:
        keep = np.ones(self.head.start + len(self.bounds) - 1, bool)
        keep[: self.head.start] = False
        for skip in self.skipped:
            keep[skip.first : skip.last + 1] = False
        return np.flatnonzero(keep)

    def line_of(self, row: int) -> int:
        if (row < len(self._head_bounds) and not hasattr(self, "bounds")) or row < self.head.start:
            return self._line_at(self._head_bounds[row])
        place = int(self.bounds[row - self.head.start])
        return self._line_at(place) + (place == len(self.content) and self.content[-1:] != b"\n")

    def _line_at(self, place: int) -> int:
        return int(np.searchsorted(self._line_ends, place)) + 1 + self._lines_before

    @cached_property
    def _line_ends(self) -> Ints:
        data, step = np.frombuffer(self.content, np.uint8), 2**22
        blocks = range(0, len(data), step)
        return np.concatenate([np.flatnonzero(data[at : at + step] == 10) + at for at in blocks])

    def _spans(self) -> list[tuple[int, int]]:
        """The bytes of each run of data rows."""
        edges = [edge for skip in self.skipped for edge in (skip.first, skip.last + 1)]
        places = self.bounds[np.array(edges, int) - self.head.start].tolist()
        places = [self._start, *places, len(self.content)]
        return [span for span in zip(places[::2], places[1::2], strict=True) if span[0] < span[1]]

    def _sample(self) -> pl.DataFrame:
        """Rows from all through the file, as text."""
        width = len(self.head.names)
        rows = self.kept() - self.head.start if self.skipped else range(len(self.bounds) - 1)
        chosen = rows[:: max(1, len(rows) // max(10, min(500, 10_000 // width)))]
        lines = b"".join(self.content[self.bounds[row] : self.bounds[row + 1]] for row in chosen)
        return self._parse(lines, {}, list(range(width)))

    def load(self, names: list[str], text: Collection[str]) -> pl.DataFrame:
        """Polars parses the columns that look plain. If one is not, all come as text."""
        places = {name: self.head.names.index(name) for name in names}
        spans = self._spans()
        source: Path | bytes = self.path
        if not isinstance(self.content, mmap.mmap) or spans != [(self._start, len(self.content))]:
            view = memoryview(self.content)
            source = b"".join(view[low:high] for low, high in spans)
        types = {place: self._plain_type(place, name in text) for name, place in places.items()}
        frame = None
        with suppress(pl.exceptions.ComputeError):
            frame = self._parse(source, types, sorted(types))
        if frame is None:
            frame = self._parse(source, {}, sorted(types))
        expected = len(self.bounds) - 1 - sum(skip.last + 1 - skip.first for skip in self.skipped)
        if len(frame) != expected:
            raise CreditmlError(
                f"{self.path} has {expected:,} rows, but {len(frame):,} were parsed. "
                "If it was being written, try again."
            )
        return pl.DataFrame([frame[str(place)].alias(name) for name, place in places.items()])

    def _plain_type(self, place: int, as_text: bool) -> type[pl.DataType]:
        cells = self.sample[str(place)].replace("", None).drop_nulls()
        if cells.is_empty() or as_text:
            return pl.String
        if not cells.cast(pl.Int64, strict=False).has_nulls():
            return pl.String if self.zero_padded else pl.Int64
        is_plain = not cells.cast(pl.Float64, strict=False).has_nulls() and self.decimal == "."
        return pl.Float64 if is_plain and cells.str.contains(".", literal=True).any() else pl.String

    def _parse(
        self, source: Path | bytes, types: dict[int, type[pl.DataType]], places: list[int]
    ) -> pl.DataFrame:
        schema = {str(place): types.get(place, pl.String) for place in range(len(self.head.names))}
        if not source:
            return pl.DataFrame(schema=schema)
        if isinstance(source, Path):
            skip = self.content[: self._start].count(b"\n")
        else:  # Polars would unpack bytes that happen to start as a packed file does.
            source, skip = (b"\n" + source, 1) if source[:1] in b"x(\x1f" else (source, 0)
        rows = pl.scan_csv(
            source,
            has_header=False,
            separator=self.separator,
            skip_lines=skip,
            schema=schema,
            glob=False,
        )
        return rows.select(map(str, places)).collect()
