"""The one reader: from files, a query or a frame to typed columns, and an account of it."""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from creditml.data import containers, conversion, database, inference, names
from creditml.data.formats import Format, Hints, Typed
from creditml.data.parts import Note, Options, Part, check_width
from creditml.data.values import RowError
from creditml.errors import CreditmlError, suggestion
from creditml.kernels.threads import parallel_map

FileNote = tuple[str, str, str, int | None, int | None]  # A file, then a Note.
_NOTES = {
    "file": pl.String, "what": pl.String, "text": pl.String,
    "first_line": pl.Int64, "last_line": pl.Int64,
}  # fmt: skip
_VALUES = {
    "column": pl.String, "source_name": pl.String, "type": pl.String, "format": pl.String,
    "blanks": pl.Int64, "reformatted": pl.Int64,
}  # fmt: skip


@dataclass(frozen=True)
class Reading:
    frame: pl.DataFrame
    formats: dict[str, Format]
    # Columns that stayed text, though they look like numbers or dates; and why.
    doubts: dict[str, CreditmlError]
    tables: dict[str, pl.DataFrame]  # The account: "reading" and "values".


@dataclass(frozen=True)
class Source:
    name: str  # For messages.
    parts: list[Part]
    files: list[Path]
    path: Path | None
    options: Options
    unread: list[Path] = field(default_factory=list)  # A folder's other files.
    # If given, it keeps each column that is loaded, for a caller that will ask again.
    memory: dict[tuple[str, Format | None, bool], Typed] | None = None
    _heights: list[int] = field(default_factory=list)  # Of the parts, once they are loaded.

    @property
    def columns(self) -> list[str]:
        return self.parts[0].columns

    @property
    def hints(self) -> Hints:
        marks = {part.decimal for part in self.parts}
        decimal = self.options.decimal or (marks.pop() if len(marks) == 1 else None)
        return Hints(
            decimal, bool(self.options.decimal), self.options.date_format, self.options.dash
        )

    def has(self, column: str) -> bool:
        return all(names.find(column, part.columns, part.name) is not None for part in self.parts)

    def require(self, column: str, purpose: str, also: Collection[str] = ()) -> str:
        """The source's own spelling of a column. `also` are other names worth suggesting."""
        found = []
        for part in self.parts:
            if (name := names.find(column, part.columns, part.name)) is None:
                hint = suggestion(column, [*part.columns, *also]) + part.advice
                raise CreditmlError(
                    f"{part.name} has no column {column!r}, which {purpose}. {hint}"
                )
            found.append(name)
        return found[0]

    def read(self, columns: list[str], text: Collection[str] = ()) -> pl.DataFrame:
        """The named columns as numbers, dates, booleans or text. `text` keep their spelling."""
        return self.load(columns, text).frame

    def load(
        self,
        columns: list[str],
        text: Collection[str] = (),
        *,
        dates: Collection[str] = (),
        known: Mapping[str, Format] | None = None,
        needed: Collection[str] = (),
    ) -> Reading:
        """Read as `read` does, and say how. The frame's columns are named as they were asked for.

        `dates` are known to be dates, and `known` gives formats in place of working them out. A
        column in `needed` is an error if it is ambiguous. If it is damaged, its sound values are
        spelled plainly, so that only the rows that are used need to be sound.
        """
        known = dict.fromkeys(text, Format("key")) | dict(known or {})
        spellings = {column: self.require(column, "was asked for") for column in columns}
        hints = self.hints

        def convert(column: pl.Series) -> Typed:
            if column.name in known:
                return conversion.apply(column, known[column.name], hints)
            typed = inference.infer(column, hints, column.name in dates)
            if typed.format == Format("number", shares=typed.format.shares) and self._is_text():
                typed = typed._replace(format=replace(typed.format, decimal=hints.decimal))
            if typed.doubt and column.name in needed:
                if typed.guess is None:
                    raise typed.doubt
                mended = conversion.salvage(column, typed.guess)
                changed = int((mended != typed.column).sum())
                return Typed(mended, typed.guess, typed.blanks, changed, typed.doubt)
            return typed

        memory = {} if self.memory is None else self.memory
        keys = {name: (name, known.get(name), name in dates) for name in columns}
        if new := [name for name, key in keys.items() if key not in memory or memory[key].doubt]:
            with self.locating():
                loaded = parallel_map(convert, self.raw(new, known))
            memory.update(zip(map(keys.__getitem__, new), loaded, strict=True))
        typed = {name: memory[key] for name, key in keys.items()}
        counts = [
            (name, spellings[name], one.format.kind, one.format.describe(), *one[2:4])
            for name, one in typed.items()
        ]
        return Reading(
            pl.DataFrame([one.column.alias(name) for name, one in typed.items()]),
            {name: one.format for name, one in typed.items()},
            {name: one.doubt for name, one in typed.items() if one.doubt},
            {
                "reading": notes_table(self.notes()),
                "values": pl.DataFrame(counts, _VALUES, orient="row"),
            },
        )

    def notes(self) -> list[FileNote]:
        """The sheet, encoding and separator that were used, and each run of skipped lines."""
        files = [file.name for file in self.files] or [""]
        rows = [
            (file, *note)
            for file, part in zip(files, self.parts, strict=True)
            for note in part.notes
        ]
        unread = Note("file not read", "it is no data file")
        return rows + [(file.name, *unread) for file in self.unread]

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Add the file and the line to an error about one of the rows that were read."""
        try:
            yield
        except RowError as error:
            row = error.fault.row
            for part, height in zip(self.parts, self._heights, strict=False):
                if row < height and (part.line_of or len(self.parts) > 1):
                    place = f"line {part.line_of(row):,}" if part.line_of else f"row {row + 1:,}"
                    raise CreditmlError(f"{error}\nThat is {place} of {part.name}.") from None
                if (row := row - height) < 0:
                    break
            raise

    def sha256(self, table: pl.DataFrame) -> str:
        """The hash of the files, or for a frame or a query, of the names and values read."""
        if not self.files or self.options.query:
            content = repr(table.schema).encode() + table.hash_rows().to_numpy().data
            return hashlib.sha256(content).hexdigest()
        digest = hashlib.sha256()
        for path in self.files:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()

    def _is_text(self) -> bool:
        return all(part.line_of for part in self.parts)

    def raw(self, columns: list[str], known: Mapping[str, Format]) -> list[pl.Series]:
        """The parts' columns end to end, as text where their types differ."""
        loaded = []
        text = [
            name
            for name, form in known.items()
            if form.kind != "number" or form.unit == "%" or form.decimal == ","
        ]
        for part in self.parts:
            own = {name: str(names.find(name, part.columns, part.name)) for name in columns}
            with containers.reading(part.name):
                wanted = list(dict.fromkeys(own.values()))
                frame = part.load(wanted, [own[name] for name in text if name in own])
            loaded.append([frame[own[name]].alias(name) for name in columns])
        self._heights[:] = [len(part[0]) if part else 0 for part in loaded]
        with containers.reading(self.name):
            return [_joined(list(pieces)) for pieces in zip(*loaded, strict=True)]


def notes_table(notes: list[FileNote]) -> pl.DataFrame:
    return pl.DataFrame(notes, _NOTES, orient="row")


def _joined(pieces: list[pl.Series]) -> pl.Series:
    if len(pieces) == 1:
        return pieces[0]
    types = {piece.dtype for piece in pieces if piece.count()}
    common: Any = pl.String
    if len(types) == 1:
        common = types.pop()
    elif all(dtype.is_numeric() for dtype in types):
        common = pl.Int64 if all(dtype.is_integer() for dtype in types) else pl.Float64
    return pl.concat([piece.cast(common) for piece in pieces])


def is_paths(listed: Collection[Any]) -> bool:
    return all(isinstance(one, str | os.PathLike) for one in listed)


def files_in(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """The data files at or below the paths, and the folders' other files."""
    files = [file for path in paths for file in containers.files_of(path)]
    inside = [file for path in paths if path.is_dir() for file in containers.folder_content(path)]
    return files, sorted(set(inside) - set(files))


def open_source(data: Any, **options: Any) -> Source:
    """Open a file, a folder, a list of them, a postgresql:// address or a frame.

    The options are the fields of `Options`: sheet, header, encoding, separator, decimal, dash,
    date_format and query.
    """
    given = Options(**options)
    listed = data if isinstance(data, list | tuple) and data else [data]
    if len(listed) == 1 and containers.is_address(listed[0]):
        part = database.open_postgresql(listed[0], given.query)
        return Source(part.name, [part], [], None, given)
    if is_paths(listed):
        if any(map(containers.is_address, listed)):
            raise CreditmlError("A database's address must stand alone, not in a list of files.")
        paths = [Path(one) for one in listed]
        files, unread = files_in(paths)
        parts = [containers.open_file(file, given) for file in files]
        name = parts[0].name if len(parts) == 1 else ", ".join(map(str, paths))
        source = Source(name, parts, files, paths[0], given, unread)
    else:
        source = Source("The frame", [containers.open_frame(data)], [], None, given)
    for part in source.parts:
        check_width(part.name, len(part.columns))
    return source
