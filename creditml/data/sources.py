"""Where rows come from: a Parquet or CSV file, or a Polars, pandas or Arrow frame."""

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

_CSV_BLANKS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", ".", "?"]


@dataclass(frozen=True)
class Source:
    name: str  # For messages.
    columns: list[str]
    path: Path | None
    _load: Callable[[list[str], Collection[str]], pl.DataFrame]

    def require(self, column: str, purpose: str, also: Collection[str] = ()) -> None:
        """Fail unless the source has the column once. `also` are other names worth suggesting."""
        if column not in self.columns:
            hint = suggestion(column, [*self.columns, *also])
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
        frame = data.rename(columns=str)
        return Source("The frame", list(frame), None, lambda names, _: pl.from_pandas(frame[names]))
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
            return Source(str(path), _csv_header(path), path, partial(_read_csv, path))
    raise CreditmlError(f"{path} is not a .parquet, .csv or .csv.gz file. Save it as one of them.")


def _lazy_source(name: str, path: Path | None, frame: pl.LazyFrame) -> Source:
    def load(names: list[str], _: Collection[str]) -> pl.DataFrame:
        return frame.select(pl.selectors.by_name(names)).collect(engine="in-memory")

    return Source(name, frame.collect_schema().names(), path, load)


def _csv_header(path: Path) -> list[str]:
    from pyarrow import csv

    options = csv.ParseOptions(newlines_in_values=True, invalid_row_handler=lambda row: "skip")
    with csv.open_csv(path, csv.ReadOptions(use_threads=False), options) as reader:
        return list(reader.schema.names)


def _read_csv(path: Path, columns: list[str], text: Collection[str]) -> pl.DataFrame:
    """Arrow's parser types a column from all its rows, and refuses a row of the wrong length.

    Polars' own pads a short row and, when it reads some of the columns, accepts a long one.
    """
    import pyarrow
    from pyarrow import csv

    read = partial(
        csv.read_csv,
        path,
        parse_options=csv.ParseOptions(newlines_in_values=True),
        convert_options=csv.ConvertOptions(
            include_columns=columns,
            column_types=dict.fromkeys(text, pyarrow.string()),
            null_values=_CSV_BLANKS,
        ),
    )
    try:
        table = pl.DataFrame(read())
    except pyarrow.ArrowInvalid:  # Only a serial read can say which row is at fault.
        table = pl.DataFrame(read(csv.ReadOptions(use_threads=False)))
    for name, dtype in table.schema.items():
        if dtype == pl.Binary:
            raise CreditmlError(f"Column {name!r} of {path} is not UTF-8. Save the file as UTF-8.")
    return table.with_columns(_as_written(table[name]) for name in text if name in columns)


def _as_written(text: pl.Series) -> pl.Series:
    """Text becomes integers only if each one prints back unchanged: 7 does, and 007 does not."""
    text = text.replace("", None)
    whole = text.cast(pl.Int64, strict=False)
    return whole if whole.cast(pl.String).equals(text) else text


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except CreditmlError:
        raise
    except (pl.exceptions.PolarsError, OSError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise CreditmlError(f"{name} cannot be read: {cause}") from None
