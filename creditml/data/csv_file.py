"""Delimited text, parsed by Polars once its rows have been checked."""

import mmap
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from creditml.data import layout
from creditml.data.csv_rows import CheckedRows
from creditml.data.dialect import SEPARATORS, separator_of, unpadded
from creditml.data.numbers import decimal_mark
from creditml.data.parts import Note, Options, Part
from creditml.data.text_file import Text, read_text, stream_text
from creditml.data.values import BLANK_SPELLINGS
from creditml.errors import CreditmlError

_SAMPLE_CELLS = 10_000


class _Plain(NamedTuple):
    """How Polars is to parse a column."""

    dtype: type[pl.DataType] = pl.String
    blank: str = ""  # Such as NA, in a column of numbers.


def open_csv(path: Path, options: Options) -> Part:
    return _first_part(path, read_text(path, options.encoding), options)[0]


def stream_csv(path: Path, options: Options) -> Iterator[Part]:
    """A part for each stretch. The first one settles the names, separator and decimal mark."""
    stretches = stream_text(path, options.encoding, quotes=True)
    first, rows = _first_part(path, next(stretches), options)
    yield first
    for text in stretches:
        if any(skip.what == "second table" for skip in rows.skipped):
            return
        rows = _checked(path, text, rows.separator, rows.head)
        skipped = layout.notes_of(rows.head, rows.skipped, rows.line_of)
        yield _part(rows, text.notes + [note for note in skipped if note.first_line], first.decimal)


def _first_part(path: Path, text: Text, options: Options) -> tuple[Part, CheckedRows]:
    separator = separator_of(path, text.content, options.separator)
    rows = _checked(path, text, separator, options.header)
    notes = text.notes + [Note("separator", SEPARATORS.get(separator, separator))] * (
        separator != ","
    )
    notes += layout.notes_of(rows.head, rows.skipped, rows.line_of)
    return _part(rows, notes, options.decimal), rows


def _checked(
    path: Path, text: Text, separator: str, header: layout.Head | int | None
) -> CheckedRows:
    text = text._replace(content=unpadded(text.content, separator))
    rows = CheckedRows(path, text, separator, header)
    if isinstance(text.content, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        text.content.madvise(mmap.MADV_DONTNEED)  # Polars maps the file again.
    return rows


def _part(rows: CheckedRows, notes: list[Note], decimal: str | None) -> Part:
    names = rows.head.names
    lines = rows.sample(max(10, min(500, _SAMPLE_CELLS // len(names))))
    sample = _parse(rows, lines, dict.fromkeys(range(len(names)), _Plain()))
    decimal = decimal or decimal_mark(sample, None if rows.separator == ";" else ".")

    def load(wanted: list[str], text: Collection[str]) -> pl.DataFrame:
        places = {name: names.index(name) for name in wanted}
        plains = {
            place: _Plain()
            if name in text
            else _plain(sample.to_series(place), decimal, rows.zero_padded[place])
            for name, place in places.items()
        }
        frame = _load(rows, plains)
        return pl.DataFrame([frame[str(place)].alias(name) for name, place in places.items()])

    advice = "\nIf the file is misread, set data.separator or data.header."
    return Part(
        str(rows.path),
        names,
        load,
        notes,
        decimal,
        lambda row: rows.line_of(int(rows.kept()[row])),
        advice * (rows.head.header is None or len(names) == 1),
    )


def _plain(sample: pl.Series, decimal: str | None, zero_padded: bool) -> _Plain:
    """A type of numbers, if the sample has some, and all else in it is one spelling of a blank."""
    cells = set(sample.to_list()) - {None, ""}
    blanks = cells.intersection(BLANK_SPELLINGS)
    filled = pl.Series(list(cells - blanks), dtype=pl.String)
    if len(blanks) > 1 or filled.is_empty() or filled.cast(pl.Float64, strict=False).has_nulls():
        return _Plain()
    if not filled.cast(pl.Int64, strict=False).has_nulls():
        return _Plain() if zero_padded else _Plain(pl.Int64, "".join(blanks))
    has_point = decimal == "." and any("." in cell for cell in cells - blanks)
    return _Plain(pl.Float64, "".join(blanks)) if has_point else _Plain()


def _load(rows: CheckedRows, plains: dict[int, _Plain]) -> pl.DataFrame:
    """If a column is not as plain as it looked, all come as text."""
    source: Path | bytes = rows.path
    spans = rows.spans()
    if not isinstance(rows.content, mmap.mmap) or spans != [(rows.start, len(rows.content))]:
        view = memoryview(rows.content)
        is_whole = spans == [(0, len(view))]
        source = rows.content[:] if is_whole else b"".join(view[low:high] for low, high in spans)
    frame = None
    with suppress(pl.exceptions.ComputeError):
        frame = _parse(rows, source, plains)
    if frame is None:
        frame = _parse(rows, source, dict.fromkeys(plains, _Plain()))
    if len(frame) != len(rows):
        raise CreditmlError(
            f"{rows.path} has {len(rows):,} rows, but {len(frame):,} were parsed. "
            "If it was being written, try again."
        )
    return frame


def _parse(rows: CheckedRows, source: Path | bytes, plains: dict[int, _Plain]) -> pl.DataFrame:
    """The columns at the places in `plains`, each named by its place."""
    places = range(len(rows.head.names))
    schema = {str(place): plains.get(place, _Plain()).dtype for place in places}
    if not source:
        return pl.DataFrame(schema=schema)
    if isinstance(source, Path):
        skip = rows.content[: rows.start].count(b"\n")
    else:  # Polars would unpack bytes that happen to start as a packed file does.
        source, skip = (b"\n" + source, 1) if source[:1] in b"x(\x1f" else (source, 0)
    table = pl.scan_csv(
        source,
        has_header=False,
        separator=rows.separator,
        skip_lines=skip,
        schema=schema,
        null_values={str(place): one.blank for place, one in plains.items() if one.blank} or None,
        glob=False,
    )
    return (
        table if len(plains) == len(places) else table.select(map(str, sorted(plains)))
    ).collect()
