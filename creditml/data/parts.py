"""What all containers share: options, raw columns, and notes on how they were read."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from creditml.errors import CreditmlError

MOST_COLUMNS = 10_000
MOST_ROW_BYTES = 2**20
STRETCH_BYTES = 2**23  # About how much of a long input is held at once, when it is streamed.
_MOST_PACKING, _ALWAYS_UNPACKED = 200, 2**28


@dataclass(frozen=True)
class Options:
    """The keys of [data] that say how to read. What is None is worked out from the file."""

    sheet: str | int | None = None  # A name, or a place counted from 1.
    header: int | None = None  # The line of the names, counted from 1. With 0 there is none.
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    dash: str | None = None  # What a lone dash among numbers means: "zero" or "blank".
    date_format: str | None = None
    query: str | None = None


class Note(NamedTuple):
    """A choice that the reader made, or a run of lines that it skipped."""

    what: str
    text: str = ""
    first_line: int | None = None
    last_line: int | None = None


@dataclass(frozen=True)
class Part:
    """One file, sheet, frame or query result."""

    name: str  # For messages.
    columns: list[str]
    # Columns by name. Those in the second argument stay as spelled, if the container holds text.
    load: Callable[[list[str], Collection[str]], pl.DataFrame]
    notes: list[Note] = field(default_factory=list)
    decimal: str | None = "."  # The mark that its other numbers suggest, for such as 1,234.
    line_of: Callable[[int], int] | None = None  # From a data row, counted from 0.
    advice: str = ""  # For when a column is missing.
    scan: pl.LazyFrame | None = None  # Of a file whose rows can be read a slice at a time.


def frame_part(name: str, frame: pl.DataFrame | pl.LazyFrame) -> Part:
    def load(names: list[str], _: Collection[str]) -> pl.DataFrame:
        if isinstance(frame, pl.DataFrame):
            return pl.DataFrame([*map(frame.get_column, names)])
        return frame.select(pl.selectors.by_name(names)).collect(engine="in-memory")

    is_read = isinstance(frame, pl.DataFrame)
    return Part(name, frame.columns if is_read else frame.collect_schema().names(), load)


def arrow_stretches(reader: Any) -> Iterator[Any]:
    """An Arrow stream's batches, gathered into at least one table."""
    import pyarrow

    batches, size = list[Any](), 0
    for batch in reader:
        if size >= STRETCH_BYTES:
            yield pyarrow.Table.from_batches(batches)
            batches, size = [], 0
        batches.append(batch)
        size += batch.nbytes
    yield pyarrow.Table.from_batches(batches, reader.schema)


def check_width(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise CreditmlError(
            f"{name} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Export fewer."
        )


def check_packing(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED, _MOST_PACKING * packed):
        raise CreditmlError(
            f"{name} unpacks to more than the limit of {_MOST_PACKING} times its size. "
            "If it is sound, unpack it first or save it as CSV."
        )
