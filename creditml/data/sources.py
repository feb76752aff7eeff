"""Where rows come from: a Parquet or CSV file, or a Polars, pandas or Arrow frame."""

import csv
import hashlib
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from creditml.errors import CreditmlError, suggestion


@dataclass(frozen=True)
class Source:
    name: str  # For messages.
    columns: list[str]
    path: Path | None
    _load: Callable[[list[str], Collection[str]], pl.DataFrame]
    advice: str = ""  # For when a column is missing.

    def require(self, column: str, purpose: str, also: Collection[str] = ()) -> None:
        """Fail unless the source has the column once. `also` are other names worth suggesting."""
        if column not in self.columns:
            hint = suggestion(column, [*self.columns, *also]) + self.advice
            raise CreditmlError(f"{self.name} has no column {column!r}, which {purpose}. {hint}")
        if self.columns.count(column) > 1:
            raise CreditmlError(f"{self.name} has two columns named {column!r}. Rename one.")

    def read(self, columns: list[str], text: Collection[str] = ()) -> pl.DataFrame:
        """The named columns. In a CSV file, those in `text` keep their spelling."""
        with _reading(self.name):
            return self._load(columns, text)

    def sha256(self, table: pl.DataFrame) -> str:
        """The hash of the file, or for a frame, of the names and values that were read."""
        if self.path is not None:
            with self.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        return hashlib.sha256(
            repr(table.schema).encode() + table.hash_rows().to_numpy().data
        ).hexdigest()


def open_source(data: Any) -> Source:
    """Look at a path or a frame, without reading its rows."""
    if isinstance(data, str | os.PathLike):
        return _open_file(Path(data))
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return _lazy_source("The frame", None, data.lazy())
    if type(data).__module__.startswith("pandas") and hasattr(data, "columns"):
        return _pandas_source(data.rename(columns=str))
    if hasattr(data, "__arrow_c_stream__"):
        with _reading("The frame"):
            return _lazy_source("The frame", None, pl.DataFrame(data).lazy())
    raise CreditmlError(
        f"The data is a {type(data).__name__}. Pass a path, or a Polars, pandas or Arrow table."
    )


def _open_file(path: Path) -> Source:
    if not path.is_file():
        raise CreditmlError(f"There is no data file at {path}.")
    with _reading(str(path)):
        if path.suffix.lower() in (".parquet", ".pq"):
            return _lazy_source(str(path), path, pl.scan_parquet(path, glob=False))
        if path.name.lower().endswith((".csv", ".csv.gz")):
            return _csv_source(path)
    raise CreditmlError(f"{path} is not a .parquet, .csv or .csv.gz file. Save it as one of them.")


def _lazy_source(name: str, path: Path | None, frame: pl.LazyFrame) -> Source:
    def load(names: list[str], _: Collection[str]) -> pl.DataFrame:
        return frame.select(pl.selectors.by_name(names)).collect(engine="in-memory")

    return Source(name, frame.collect_schema().names(), path, load)


def _csv_source(path: Path) -> Source:
    from creditml.data import csv_file  # Importing Arrow takes time.

    header = csv_file.read_header(path)
    looks_odd = len(header) == 1 or "" in header[1:]
    advice = "\nThe first line must name the columns, with commas between them." * looks_odd
    return Source(str(path), header, path, partial(csv_file.read_rows, path, header), advice)


def _pandas_source(frame: Any) -> Source:
    def convert(name: str) -> pl.Series:
        with _reading(f"Column {name!r} of the frame"):
            return pl.from_pandas(frame[[name]]).to_series()

    return Source(
        "The frame", list(frame), None, lambda names, _: pl.DataFrame([*map(convert, names)])
    )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except CreditmlError:
        raise
    except (
        pl.exceptions.PolarsError,
        csv.Error,
        NotImplementedError,
        OSError,
        TypeError,
        ValueError,
    ) as error:
        cause = str(error).partition("\n")[0][:200]
        raise CreditmlError(f"{name} cannot be read: {cause}") from None
