"""A sheet of an .xlsx, .xls, .xlsb or .ods workbook."""

import re
import zipfile
from collections.abc import Collection
from functools import partial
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
    written = [
        column.head(200).set(number.head(200).is_not_null(), None)
        for column, number in zip(text, numbers, strict=True)
    ]
    decimal = options.decimal or decimal_mark(pl.DataFrame(written), ".")
    if decimal != ".":  # Text such as 1.234 has passed for a number. Only true ones cast to this.
        real = _load(path, sheet, "boolean").to_polars()[rows]
        pairs = zip(numbers, real, strict=True)
        numbers = pl.DataFrame([number.set(flag.is_null(), None) for number, flag in pairs])

    def load(names: list[str], _: Collection[str]) -> pl.DataFrame:
        places = {name: head.names.index(name) for name in names}
        return pl.DataFrame(
            _column(text[:, place], numbers[:, place], decimal).alias(name)
            for name, place in places.items()
        )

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
    as_text, as_numbers = parallel_map(partial(_load, path, sheet), ["string", "float"])
    cells, faults = as_text.to_arrow_with_errors()
    if cells.num_rows == 0:
        return pl.DataFrame(), pl.DataFrame()
    text, numbers = pl.DataFrame(cells).get_columns(), as_numbers.to_polars().get_columns()
    errors: dict[int, dict[int, str]] = {}  # A formula's error would otherwise pass for a blank.
    for fault in faults.errors if faults else []:
        if kind := re.search(r"Error\((\w+)\)", fault.detail):
            row, column = fault.offset_position
            errors.setdefault(column, {})[row] = _ERRORS.get(kind[1], f"#{kind[1].upper()}!")
    for column, found in errors.items():
        text[column].scatter(list(found), list(found.values()))
    # True, false and text such as 007 cast to floats too, but are no numbers.
    is_number = r"^-?(0|[1-9]\d{0,14})(\.\d*[1-9])?$"
    numbers = [
        number.set(~cells.str.contains(is_number).fill_null(False), None)
        for cells, number in zip(text, numbers, strict=True)
    ]
    return pl.DataFrame(text), pl.DataFrame(numbers)


def _suspects(text: pl.DataFrame, head: layout.Head) -> list[int]:
    """The rows that may be layout: nearly empty, or starting as totals or the header do."""
    cells = pl.all().str.strip_chars().replace("", None)
    first = pl.coalesce(cells)
    named = next(filter(None, head.header or []), "")
    is_total = first.str.contains(f"(?i)^({'|'.join(layout.TOTAL_WORDS)})")
    odd = (pl.sum_horizontal(cells.is_not_null()) <= 1) | is_total | (first == named)
    return text.select(odd).to_series().arg_true().to_list()


def _column(text: pl.Series, numbers: pl.Series, decimal: str | None) -> pl.Series:
    """Numbers if every cell is one or is blank. Otherwise text, with the numbers in full."""
    whole = ((numbers == numbers.floor()) & (numbers.abs() < 2**53)).all()
    numbers = numbers.cast(pl.Int64) if whole else numbers
    if numbers.count() and not values.trimmed(text.filter(numbers.is_null())).count():
        return numbers
    spelled = numbers.cast(pl.String).str.replace(r"\.0$", "")
    spelled = spelled.str.replace(".", decimal or ".", literal=True)
    return spelled.fill_null(text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))
