"""Any input as a run of small tables, so that memory does not grow with its length."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from creditml.data import containers, database, inference
from creditml.data.formats import Format, Hints
from creditml.data.parts import Options, Part, check_width, frame_part
from creditml.data.sources import FileNote, Source, files_in, is_paths, open_source
from creditml.errors import CreditmlError, listing

MOST_ROWS, _MOST_CELLS = 2**17, 2**21


class Piece(NamedTuple):
    raw: pl.DataFrame  # The columns as the container holds them.
    formats: dict[str, Format]  # How to read each.
    hints: Hints


class Origin(NamedTuple):
    """Where a piece came from."""

    notes: list[FileNote]  # What `Source.notes` gives, unless an earlier piece had them.
    place: Callable[[int], str]  # From a row of the piece to such as "line 7 of a.csv", or "".


def read_pieces(
    data: Any, choose: Callable[[Source], dict[str, Format]], **options: Any
) -> Iterator[tuple[Piece, Origin]]:
    """The rows in order, in at least one piece. `choose` says which columns to read, and how.

    `data` and the options are those of `open_source`. A date format that is neither known nor given
    is settled on the first rows of each file that show it.
    """
    first: dict[str, Format] | None = None
    for stretches in _inputs(data, Options(**options)):
        known, done = None, 0
        for source in stretches:
            known = known or choose(source)
            first = first or known
            if odd := first.keys() ^ known.keys():
                raise CreditmlError(
                    f"{source.name} and the first file do not both have {listing(sorted(odd))}. "
                    "Give them the same columns, or score them apart."
                )
            notes, start = source.notes(), 0
            for raw in _tables(source, known):
                with source.locating():
                    known = {name: _settled(raw[name], known[name], source.hints) for name in known}
                place = partial(_place, source, start, done)
                yield Piece(raw, known, source.hints), Origin(notes, place)
                notes, start = [], start + len(raw)
            done += start


def _inputs(data: Any, options: Options) -> Iterator[Iterator[Source]]:
    """For each file, query or frame, its stretches."""
    listed = data if isinstance(data, list | tuple) and data else [data]
    for one in listed:
        if containers.is_address(one):
            yield _sources(database.stream_postgresql(one, options.query), [], options, [])
        elif is_paths([one]):
            files, unread = files_in([Path(one)])
            for file in files:
                parts = containers.stream_file(file, options)
                yield _sources(parts, [file], options, unread if file == files[-1] else [])
        else:
            yield iter([open_source(one, **vars(options))])


def _sources(
    parts: Iterator[Part], files: list[Path], options: Options, unread: list[Path]
) -> Iterator[Source]:
    for part in parts:
        check_width(part.name, len(part.columns))
        yield Source(part.name, [part], files, None, options, unread)
        unread = []


def _tables(source: Source, known: Mapping[str, Format]) -> Iterator[pl.DataFrame]:
    part, size = source.parts[0], max(1, min(MOST_ROWS, _MOST_CELLS // len(known)))
    if part.scan is None:
        whole = pl.DataFrame(source.raw(list(known), known))
        yield from whole.iter_slices(size) if len(whole) > size else [whole]
        return
    with containers.reading(part.name):
        count = part.scan.select(pl.len()).collect().item()
    for start in range(0, max(count, 1), size):
        some = replace(source, parts=[frame_part(part.name, part.scan.slice(start, size))])
        yield pl.DataFrame(some.raw(list(known), known))


def _settled(column: pl.Series, form: Format, hints: Hints) -> Format:
    if form.kind != "date" or form.date_format or hints.date_format or column.dtype.is_temporal():
        return form
    found = inference.infer(column, hints, is_date=True)
    if found.doubt and not found.guess:
        raise found.doubt
    return replace(form, date_format=(found.guess or found.format).date_format)


def _place(source: Source, start: int, before: int, row: int) -> str:
    if line_of := source.parts[0].line_of:
        return f"line {line_of(start + row):,} of {source.name}"
    return f"row {before + start + row + 1:,} of {source.name}" if source.files else ""
