"""Which records of delimited text are the table's rows. Damage is an error with its line."""

import csv
import io
import re
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from creditml.data import layout
from creditml.data.header import HEAD_ROWS, read_head
from creditml.data.parts import MOST_ROW_BYTES, check_width
from creditml.data.records import Bytes, Records, scan
from creditml.data.text_file import Text, too_long
from creditml.errors import CreditmlError
from creditml.kernels.arrays import Ints

_HEAD_BYTES = 4 * MOST_ROW_BYTES


class CheckedRows:
    """A file whose every record has been checked. Rows count its records, titles included."""

    def __init__(
        self, path: Path, text: Text, separator: str, header: layout.Head | int | None
    ) -> None:
        """`header` is the setting, or the head of the file if this is a later stretch of it."""
        self.path, self.separator = path, separator
        self.content: Bytes = text.content
        self._lines_before = text.lines_before
        csv.field_size_limit(max(csv.field_size_limit(), _HEAD_BYTES))
        try:
            if isinstance(header, layout.Head):
                self.head, self._head_bounds = replace(header, start=0, skipped=[]), [0]
            else:
                rows, self._head_bounds = self._first_rows()
                check_width(str(path), max(map(len, rows)))
                self.head = read_head(rows, header)
            self.start = self._head_bounds[self.head.start]  # The first byte after the header.
            self._scan()
        except layout.DamageError as damage:
            raise CreditmlError(
                f"Line {self.line_of(damage.row):,} of {path} has {damage.fields:,} "
                f"field{'s' * (damage.fields != 1)}, but the table has {damage.width:,}. "
                "Mend the line, and put quotes around any value with a separator in it."
            ) from None

    def __len__(self) -> int:
        """How many rows hold data."""
        return len(self.bounds) - 1 - sum(skip.last + 1 - skip.first for skip in self.skipped)

    def _first_rows(self) -> tuple[list[layout.Row], list[int]]:
        """The first records, and the byte at which each starts."""
        stream = io.BytesIO(self.content[:_HEAD_BYTES])
        lines = (re.sub("\r(?!\n)", " ", line.decode(errors="replace")) for line in stream)
        rows, bounds = list[layout.Row](), [0]
        for row in islice(csv.reader(lines, delimiter=self.separator), HEAD_ROWS):
            if stream.tell() - bounds[-1] > MOST_ROW_BYTES:
                raise too_long(self.path, self._line_at(bounds[-1]))
            if stream.tell() == _HEAD_BYTES:
                break
            is_declaration = not rows and "".join(row) == "sep="
            rows.append(["sep="] if is_declaration else [*map(str.strip, row)] or [""])
            bounds.append(stream.tell())
        return rows, bounds

    def _scan(self) -> None:
        start, width = self.head.start, len(self.head.names)
        self.bounds, self.skipped = np.array([self.start]), list[layout.Skip]()
        self.zero_padded = np.zeros(width, bool)
        if self.start == len(self.content):
            return
        records = scan(self.content, self.start, self.separator, width)
        self.bounds, self.zero_padded = records.bounds, records.zero_padded
        if records.stray_quote:
            raise CreditmlError(
                f"{self.path} has a stray or unclosed quote in the row from line "
                f"{self._line_at(self.bounds[-1]):,}. Close it, or write a quote inside a "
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

    def _header_starts(self) -> list[str]:
        header = self.head.header or []
        starts = [self.separator.join(header), f'"{self.separator}"'.join(header)]
        return [*starts, "\ufeff"] if header else []

    def _starting_like(self, words: list[str], records: Records) -> Ints:
        """The records that start as one of the words does, in any case and after any quote."""
        data = np.frombuffer(self.content, np.uint8)
        lowered = [np.frombuffer(word.encode()[:12], np.uint8) | 32 for word in words]
        letters, found = records.letters | 32, []
        least = min(word[0] for word in lowered)  # Most files' rows start with a digit.
        letters = letters[candidates := np.flatnonzero(letters >= least)]
        for word in lowered:
            places = candidates[letters == word[0]]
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

    def spans(self) -> list[tuple[int, int]]:
        """The bytes of each run of data rows."""
        edges = [edge for skip in self.skipped for edge in (skip.first, skip.last + 1)]
        places = self.bounds[np.array(edges, int) - self.head.start].tolist()
        places = [self.start, *places, len(self.content)]
        return [span for span in zip(places[::2], places[1::2], strict=True) if span[0] < span[1]]

    def sample(self, count: int) -> bytes:
        """About so many rows, from all through the file."""
        rows = self.kept() - self.head.start if self.skipped else range(len(self))
        chosen = np.array(rows[:: max(1, len(rows) // count)], int)
        spans = zip(self.bounds[chosen].tolist(), self.bounds[chosen + 1].tolist(), strict=True)
        return b"".join(self.content[low:high] for low, high in spans)
