"""Opening what holds the rows: files, folders, and Polars, pandas or Arrow frames."""

import csv
import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import polars as pl

from creditml.data import database
from creditml.data.csv_file import open_csv, stream_csv
from creditml.data.parts import Options, Part, arrow_stretches, frame_part
from creditml.data.text_file import PACKINGS, Text, read_text, stream_text
from creditml.errors import CreditmlError
from creditml.kernels.threads import parallel_map

_PARQUET = (".parquet", ".pq")
_ARROW = (".arrow", ".arrows", ".feather", ".ipc")
_JSON = (".jsonl", ".ndjson", ".json")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_IN_FOLDERS = (*_PARQUET, *_ARROW, *_JSON[:2], *_WORKBOOKS, ".csv", ".tsv", ".data", ".dat")
_NOT_JSON = re.compile(rb'("(?:[^"\\]|\\.)*")|NaN|-?Infinity')
_UNREADABLE = (
    pl.exceptions.PolarsError, csv.Error, lzma.LZMAError, zipfile.BadZipFile, zlib.error, EOFError,
    NotImplementedError, OSError, OverflowError, TypeError, ValueError,
)  # fmt: skip


def is_address(data: Any) -> bool:
    """A connection string with a password counts, so that it is refused and never quoted."""
    return isinstance(data, str) and bool(re.search(r"(?i)://|[ ;](password|pwd) *=", " " + data))


def files_of(path: Path) -> list[Path]:
    """The file itself, or the data files below a folder, in order of name."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise CreditmlError(f"There is no data file at {path}.")
    files = [file for file in folder_content(path) if _suffix(file) in _IN_FOLDERS]
    files = files or [file for file in folder_content(path) if _suffix(file) in (".txt", "")]
    if not files:
        raise CreditmlError(f"The folder {path} holds no data file.")
    return files


def folder_content(folder: Path) -> list[Path]:
    """Its files, less those that programs leave behind, such as _SUCCESS and ~$book.xlsx."""
    return [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and not any(part.startswith((".", "_", "~$")) for part in file.relative_to(folder).parts)
    ]


def open_file(path: Path, options: Options) -> Part:
    name = str(path)
    with reading(name):
        match _container(path, options):
            case "sqlite":
                return database.open_sqlite(path, options.query)
            case "parquet":
                return _scanned(name, pl.scan_parquet(path, glob=False, hive_partitioning=False))
            case "arrow":
                return _scanned(name, pl.scan_ipc(path, glob=False))
            case "arrow stream":
                return frame_part(name, pl.read_ipc_stream(path))
            case "json":
                return _json_part(path, read_text(path, options.encoding))
            case "workbook":
                from creditml.data.workbook import open_workbook

                return open_workbook(path, options)
        return open_csv(path, options)


def stream_file(path: Path, options: Options) -> Iterator[Part]:
    """The file as one part or more, of which none holds much of it in memory.

    A workbook and a JSON array have to be read whole.
    """
    with reading(path):
        match _container(path, options):
            case "text":
                yield from stream_csv(path, options)
            case "json":
                yield from _stream_json(path, options)
            case "sqlite":
                yield from database.stream_sqlite(path, options.query)
            case "arrow stream":
                import pyarrow.ipc

                with path.open("rb") as file:
                    for table in arrow_stretches(pyarrow.ipc.open_stream(file)):
                        yield frame_part(str(path), pl.DataFrame(table))
            case _:
                yield open_file(path, options)


def _container(path: Path, options: Options) -> str:
    suffix = _suffix(path)
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"SQLite format 3"):
        return "sqlite"
    if options.query:
        raise CreditmlError(f"data.query is set, but {path} is not a SQLite database.")
    if suffix in _PARQUET or start.startswith(b"PAR1"):
        return "parquet"
    if suffix in _ARROW:
        return "arrow" if start.startswith(b"ARROW1") else "arrow stream"
    if suffix in _JSON:
        return "json"
    # Some systems give the name .xls to delimited text.
    return "workbook" if suffix in _WORKBOOKS and start.startswith((b"PK", b"\xd0\xcf")) else "text"


def _scanned(name: str, rows: pl.LazyFrame) -> Part:
    return replace(frame_part(name, rows), scan=rows)


def open_frame(data: Any) -> Part:
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return frame_part("The frame", data)
    if type(data).__module__.startswith("pandas") and hasattr(data, "columns"):
        return _open_pandas(data)
    if hasattr(data, "__arrow_c_stream__"):
        with reading("The frame"):
            return frame_part("The frame", pl.DataFrame(data))
    raise CreditmlError(
        f"The data is a {type(data).__name__}. Pass a path, or a Polars, pandas or Arrow table."
    )


@contextmanager
def reading(name: str | os.PathLike[str]) -> Iterator[None]:
    """Turn a library's complaint about the data into a message."""
    try:
        yield
    except CreditmlError:
        raise
    except _UNREADABLE as error:
        cause = str(error).partition("\n")[0][:200]
        raise CreditmlError(f"{name} cannot be read: {cause}") from None


def _suffix(path: Path) -> str:
    """That of the file inside, if it is packed."""
    is_packed = path.suffix.lower() in PACKINGS
    return (Path(path.stem).suffix if is_packed else path.suffix).lower()


def _stream_json(path: Path, options: Options) -> Iterator[Part]:
    """A key of the first lines that later ones lack is blank there."""
    columns: list[str] = []
    for stretch in stream_text(path, options.encoding, quotes=False):
        if not columns and stretch.content[:4096].lstrip().startswith(b"["):
            yield open_file(path, options)
            return
        if stretch.content[:].strip():
            yield (part := _json_part(path, stretch, columns))
            columns = columns or part.columns


def _json_part(path: Path, stretch: Text, columns: Collection[str] = ()) -> Part:
    text, notes, lines_before = stretch
    content = text[:].strip()
    if b"NaN" in content or b"Infinity" in content:  # Python writes these, though JSON has neither.
        content = _NOT_JSON.sub(lambda found: found[1] or b"null", content)
    if content.startswith(b"["):
        frame = pl.read_json(content, infer_schema_length=None)
        return replace(frame_part(str(path), frame), notes=notes)

    def lines() -> list[tuple[int, bytes]]:
        return [
            pair for pair in enumerate(text[:].split(b"\n"), 1 + lines_before) if pair[1].strip()
        ]

    try:
        frame = pl.read_ndjson(content, infer_schema_length=None)
    except pl.exceptions.PolarsError:
        for number, line in lines():  # Polars does not say where.
            try:
                dict.keys(json.loads(line))
            except (TypeError, ValueError, RecursionError):
                raise CreditmlError(f"Line {number:,} of {path} is not a JSON object.") from None
        raise
    absent = [pl.lit(None).alias(name) for name in columns if name not in frame]
    part = frame_part(str(path), frame.with_columns(absent))
    return replace(part, notes=notes, line_of=lambda row: lines()[row][0])


def _open_pandas(frame: Any) -> Part:
    import pyarrow

    labels = {str(label): label for label in frame}

    def convert(named: tuple[str, Any]) -> pl.Series:
        name, column = named
        with reading(f"Column {name!r} of the frame"):
            try:
                cells = pyarrow.array(column, from_pandas=True)
            except OverflowError:  # Whole numbers too long for 64 bits are text, as in a file.
                if not all(isinstance(cell, Real | str) for cell in column.dropna()):
                    raise
                cells = pyarrow.array(column.astype(object).astype("string"))
            return pl.Series(name, cells)

    def load(names: list[str], _: Collection[str]) -> pl.DataFrame:
        return pl.DataFrame(parallel_map(convert, [(name, frame[labels[name]]) for name in names]))

    return Part("The frame", [str(label) for label in frame], load)
