"""Telling the rows of a table from its headings and totals, in delimited text or on a sheet.

A row is a list of trimmed cells. Whatever is skipped is noted, and any other odd row is an error.
"""

import heapq
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from creditml.data.dates import LOOKS_LIKE_DATE
from creditml.data.parts import Note
from creditml.data.values import BLANK_SPELLINGS

Row = list[str]
TOTAL_WORDS = ("total", "grand total", "subtotal", "sub-total", "sub total", "sum", "gesamt")
TOTAL = re.compile(rf"(?i)({'|'.join(TOTAL_WORDS)})(s|me)?\b:?")
_NUMBER = re.compile(
    r"(?i)[-+\u2212($€£¥ ]*[.,]?\d[\d.,'\s]*(e[-+]?\d+)?([-%$€£) ]*| [a-z]+)|true|false"
)
DATE = re.compile(LOOKS_LIKE_DATE)
BLANKS = frozenset([*BLANK_SPELLINGS, "-", "\u2013", "\u2014", "$-", "$ -"])
_NO_HEADER = "no header"


@dataclass(frozen=True)
class Head:
    names: list[str]
    start: int  # The first row after the header.
    skipped: list["Skip"]
    typed: list[int]  # The columns that hold numbers or dates.
    header: Row | None
    dated: bool  # Whether the first column holds dates.


class Skip(NamedTuple):
    first: int
    last: int
    what: str
    text: str = ""


class DamageError(Exception):
    """A row has the wrong number of fields. The caller knows its line."""

    def __init__(self, row: int, fields: int, width: int) -> None:
        self.row, self.fields, self.width = row, fields, width


def skipped_rows(
    head: Head, suspects: Iterable[int], row_at: Callable[[int], Row], count: int
) -> list[Skip]:
    """Which of the suspect rows below the header are layout. Rows after one are looked at too."""
    width, skipped, seen = len(head.names), list[Skip](), head.start - 1
    if width == 1:  # With one column, an empty line is a row whose value is blank.
        waiting = [place for place in suspects if len(row_at(place)) > 1]
    else:
        waiting = [*suspects, *range(max(count - 3, 0), count)]
    heapq.heapify(waiting)
    while waiting:
        if not seen < (place := heapq.heappop(waiting)) < count:
            continue
        row, seen = row_at(place), place
        after_gap = bool(skipped) and skipped[-1].last == place - 1 and place > head.start + 1
        following = row_at(place + 1) if after_gap and place + 1 < count else []
        if after_gap and _starts_table(head, row, following):
            return [*skipped, Skip(place, count - 1, "second table")]
        if what := _kind_of_layout(head, row):
            skipped.append(as_skip(place, row, what))
            heapq.heappush(waiting, place + 1)
        elif len(row) != width:
            raise DamageError(place, len(row), width)
    return skipped


def notes_of(head: Head, skipped: list[Skip], line_of: Callable[[int], int]) -> list[Note]:
    """Each run of skipped rows, by its lines."""
    runs: list[Skip] = []
    for skip in [*head.skipped, *skipped]:
        if runs and skip.what == runs[-1].what == "blank" and skip.first == runs[-1].last + 1:
            runs[-1] = runs[-1]._replace(last=skip.last)
        else:
            runs.append(skip)
    notes = [
        Note(run.what, run.text, line_of(run.first), line_of(run.last + 1) - 1) for run in runs
    ]
    if head.header is None:
        notes.insert(0, Note(_NO_HEADER, f"the columns are column_1 to column_{len(head.names)}"))
    return notes


def is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or DATE.match(cell))


def is_word(cell: str) -> bool:
    return cell not in BLANKS and not is_value(cell)


def filled(row: Row) -> Row:
    return list(filter(None, row))


def as_skip(place: int, row: Row, what: str) -> Skip:
    cells = filled(row)[: 1 if what == "totals" else None]
    return Skip(place, place, what if cells else "blank", " ".join(cells)[:80])


def _kind_of_layout(head: Head, row: Row) -> str | None:
    cells, width = filled(row), len(head.names)
    if not cells:
        return "blank"
    if [cell.lstrip("\ufeff") for cell in row] == head.header:
        return "repeated header"
    in_typed_column = row.index(cells[0]) in head.typed
    if len(cells) == 1 and is_word(cells[0]):
        is_phrase = " " in cells[0] and width > 3
        if len(row) == 1 or (row[0] and (in_typed_column or is_phrase)):
            return "heading"
    is_total = (TOTAL.match if in_typed_column else TOTAL.fullmatch)(cells[0])
    return "totals" if is_total and not any(map(is_word, cells[1:])) else None


def _starts_table(head: Head, row: Row, following: Row) -> bool:
    """Whether a row after a gap names the columns of another table."""
    cells = filled(row)
    if len(cells) < 2 or not all(map(is_word, cells)):
        return False
    if row == head.header:  # The same names go on with the table, unless its dates stop.
        return head.dated and any(following) and not DATE.match(following[0])
    if len(row) != len(head.names):
        return len(following) != len(head.names)
    words = sum(bool(row[column]) for column in head.typed)
    return words > 1 or (words == 1 and (len(head.typed) == 1 or not row[-1]))
