"""Reading a comma-separated file. Damage is an error, never fewer rows.

Arrow's parser types a column from all its rows, and refuses a row of the wrong length. Polars' own
pads a short row and, when it reads some of the columns, accepts a long one.
"""

import csv
import io
from collections.abc import Collection
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow
from pyarrow import csv as arrow_csv

from creditml.data import values
from creditml.errors import CreditmlError

_BYTES_AT_ONCE = 2**22
# A time with an offset stays text. Arrow would move it to UTC, which can change its date.
_LOCAL_TIMES = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"]


def read_header(path: Path) -> list[str]:
    """Python's parser, since Arrow's reads ahead on a thread that can abort a quick exit."""
    with _open_text(path) as lines:
        header = next(filter(None, csv.reader(lines)), [])
    if not header:
        raise CreditmlError(f"{path} is empty.")
    if "\N{REPLACEMENT CHARACTER}" in "".join(header):
        raise CreditmlError(f"{path} is not UTF-8. Save the file as UTF-8.")
    return header


def read_rows(
    path: Path, header: list[str], columns: list[str], text: Collection[str]
) -> pl.DataFrame:
    """The named columns. Those in `text` keep their spelling."""
    read = partial(
        arrow_csv.read_csv,
        path,
        # With one column, an empty line is a row whose value is blank.
        parse_options=arrow_csv.ParseOptions(
            newlines_in_values=True, ignore_empty_lines=len(header) > 1
        ),
        convert_options=arrow_csv.ConvertOptions(
            include_columns=columns,
            column_types=dict.fromkeys(text, pyarrow.string()),
            null_values=values.BLANK_SPELLINGS,
            timestamp_parsers=_LOCAL_TIMES,
        ),
    )
    try:
        table = pl.DataFrame(read())
    except pyarrow.ArrowInvalid:  # Only a serial read can say which row is at fault.
        table = pl.DataFrame(read(arrow_csv.ReadOptions(use_threads=False)))
    if not _has_a_line_for_each_row(path, len(table)):
        _check_quotes(path)
    for name, dtype in table.schema.items():
        if dtype == pl.Binary:
            raise CreditmlError(f"Column {name!r} of {path} is not UTF-8. Save the file as UTF-8.")
    return table.with_columns(
        _as_written(column) if column.name in text else _numbers_if_padded(column)
        for column in table
        if column.dtype == pl.String
    )


def _open_text(path: Path) -> io.TextIOWrapper:
    return io.TextIOWrapper(pyarrow.input_stream(path), "utf-8-sig", "replace", newline="")


def _has_a_line_for_each_row(path: Path, rows: int) -> bool:
    """Whether quotes are paired, and no field runs over a line end."""
    ends, quotes, last = 0, 0, b""
    with pyarrow.input_stream(path) as stream:
        while block := stream.read(_BYTES_AT_ONCE):
            ends, quotes, last = ends + block.count(b"\n"), quotes + block.count(b'"'), block
    return ends + (not last.endswith(b"\n")) == rows + 1 and quotes % 2 == 0


def _check_quotes(path: Path) -> None:
    """Arrow lets a stray quote swallow the rows after it. Python's slower parser does not."""
    with _open_text(path) as lines:
        reader, whole = csv.reader(lines, strict=True), 0
        try:
            for _ in reader:
                whole = reader.line_num
        except csv.Error as error:
            raise CreditmlError(
                f"{path} has a stray or unclosed quote in the row from line {whole + 1:,} "
                f'({error}). Close it, or write a quote inside a quoted field as "".'
            ) from None


def _as_written(text: pl.Series) -> pl.Series:
    """Text becomes integers only if each one prints back unchanged: 7 does, and 007 does not."""
    text = text.replace("", None)
    whole = text.cast(pl.Int64, strict=False)
    return whole if whole.cast(pl.String).equals(text) else text


def _numbers_if_padded(text: pl.Series) -> pl.Series:
    """Arrow takes a column of numbers for text if one of its blanks has a space in it."""
    distinct = values.trimmed(text.unique()).drop_nulls()
    if distinct.cast(pl.Float64, strict=False).has_nulls():
        return text
    return values.trimmed(text).cast(pl.Float64)
