"""A sheet of an .xlsx, .xls, .xlsb or .ods workbook."""

import operator
import re
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from creditml.data import layout, values
from creditml.data.header import HEAD_ROWS, read_head
from creditml.data.names import find
from creditml.data.numbers import decimal_mark
from creditml.data.parts import Note, Options, Part, check_packing, check_width
from creditml.errors import CreditmlError, listing
from creditml.kernels.threads import parallel_map

_MOST_CELLS = 100_000_000
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"
_ERRORS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Null": "#NULL!", "Num": "#NUM!"}


def open_workbook(path: Path, options: Options) -> Part:
    _check_size(path)
    try:
        sheets = fastexcel.read_excel(path).sheet_names
        sheet = _sheet(path, sheets, options.sheet)
        text, numbers = _cells(path, sheet)
    except fastexcel.FastExcelError as error:
        raise ValueError(str(error)) from None
    name, others = f"{path}, sheet {sheet!r}", [one for one in sheets if one != sheet]
    advice = f"\nSet data.sheet to read another sheet: {listing(others)}." * bool(others)
    if text.is_empty():
        raise CreditmlError(f"{name} is empty.{advice}")
    check_width(name, text.width)

    def row_at(row: int) -> layout.Row:
        return [(cell or "").strip() for cell in text.row(row)]

    head = read_head([*map(row_at, range(min(len(text), HEAD_ROWS)))], options.header)
    skipped = layout.skipped_rows(head, _suspects(text, head), row_at, len(text))
    keep = np.arange(len(text)) >= head.start
    for skip in skipped:
        keep[skip.first : skip.last + 1] = False
    rows = np.flatnonzero(keep)
    text, numbers = text[rows], numbers[rows]
    written = _only(text.head(200), numbers.head(200), pl.all().is_null())
    decimal = options.decimal or decimal_mark(written, ".")
    if decimal != ".":  # Text such as 1.234 has passed for a number. Only true ones cast to this.
        real = _load(path, sheet, "boolean").to_polars()[rows]
        numbers = _only(numbers, real, pl.all().is_not_null())

    def load(names: list[str], _: Collection[str]) -> pl.DataFrame:
        places = {name: head.names.index(name) for name in names}
        columns = [
            _column(text[:, place], numbers[:, place], decimal).alias(name)
            for name, place in places.items()
        ]
        return pl.DataFrame(columns)

    notes = [Note("sheet", sheet), *layout.notes_of(head, skipped, lambda row: row + 1)]
    return Part(name, head.names, load, notes, decimal, lambda row: int(rows[row]) + 1, advice)


def _check_size(path: Path) -> None:
    """A sheet is loaded whole, with room for every cell up to its last one."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        check_packing(str(path), path.stat().st_size, sum(entry.file_size for entry in entries))
        for entry in (entry for entry in entries if "worksheets/" in entry.filename):
            with archive.open(entry) as sheet:
                last = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            letters = reversed(last[1]) if last else b""
            width = sum((letter - 64) * 26**place for place, letter in enumerate(letters))
            if last and width * int(last[2]) > _MOST_CELLS:
                raise CreditmlError(
                    f"A sheet of {path} runs to cell {(last[1] + last[2]).decode()}, and the limit "
                    f"is {_MOST_CELLS:,} cells. Delete the stray cells, or save it as CSV."
                )


def _sheet(path: Path, names: list[str], wanted: str | int | None) -> str:
    if wanted is None:
        return names[0]
    if found := find(str(wanted), names, str(path)):
        return found
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise CreditmlError(f"{path} has no sheet {wanted!r}. Choose from {listing(names)}.")


def _load(path: Path, sheet: str, dtype: Any) -> Any:
    return fastexcel.read_excel(path).load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)


def _cells(path: Path, sheet: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every cell as text; and the cells that are numbers, since their text is rounded."""
    text, numbers = parallel_map(
        operator.call,
        [lambda: _text(path, sheet), lambda: _load(path, sheet, "float").to_polars()],
    )
    if text.is_empty():
        return text, numbers
    # True, false and text such as 007 cast to floats too, but are no numbers.
    is_number = r"^-?(0|[1-9]\d{0,14})(\.\d*[1-9])?$"
    return text, _only(numbers, text, pl.all().str.contains(is_number))


def _text(path: Path, sheet: str) -> pl.DataFrame:
    cells, faults = _load(path, sheet, "string").to_arrow_with_errors()
    if cells.num_rows == 0:
        return pl.DataFrame()
    text = pl.DataFrame(cells).get_columns()
    errors: dict[int, dict[int, str]] = {}  # A formula's error would otherwise pass for a blank.
    for fault in faults.errors if faults else []:
        if kind := re.search(r"Error\((\w+)\)", fault.detail):
            row, column = fault.offset_position
            errors.setdefault(column, {})[row] = _ERRORS.get(kind[1], f"#{kind[1].upper()}!")
    for column, found in errors.items():
        text[column].scatter(list(found), list(found.values()))
    return pl.DataFrame(text)


def _only(cells: pl.DataFrame, others: pl.DataFrame, test: pl.Expr) -> pl.DataFrame:
    """The cells, with null where the same cell of `others` does not pass the test."""
    return cells.select(
        pl.when(flags).then(pl.nth(place)) for place, flags in enumerate(others.select(test))
    )


def _suspects(text: pl.DataFrame, head: layout.Head) -> list[int]:
    """The rows that may be layout: nearly empty, or starting as totals or the header do."""
    text = text.select(pl.all().str.strip_chars())
    is_filled = pl.all() != ""
    first = pl.coalesce(pl.when(is_filled).then(pl.all()))
    named = next(filter(None, head.header or []), "")
    is_total = first.str.contains(f"(?i)^({'|'.join(layout.TOTAL_WORDS)})")
    odd = (pl.sum_horizontal(is_filled) <= 1) | is_total | (first == named)
    return text.select(odd).to_series().arg_true().to_list()


def _column(text: pl.Series, numbers: pl.Series, decimal: str | None) -> pl.Series:
    """Numbers if every cell is one or is blank. Otherwise text, with the numbers in full."""
    if not numbers.count():
        return text.str.replace(_MIDNIGHT, "$1")
    floats = numbers.to_numpy()
    if not ((floats > np.floor(floats)) | (np.abs(floats) >= 2**53)).any():
        numbers = numbers.cast(pl.Int64)
    if (
        numbers.count() == text.count()
        or not values.trimmed(text.filter(numbers.is_null())).count()
    ):
        return numbers
    spelled = numbers.cast(pl.String).str.replace(r"\.0$", "")
    spelled = spelled.str.replace(".", decimal or ".", literal=True)
    return spelled.fill_null(text.str.replace(_MIDNIGHT, "$1"))
