"""Writing scores as they come, to Parquet or CSV."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from creditml.data import values
from creditml.scoring.stream import as_text

SUFFIXES = (".parquet", ".csv")
_FORMULA = r"^[\s]*[=+\-@]|^[\t\r]"


class MixedIdsError(Exception):
    """The ids of a later batch have another type than those already written."""


def summary_path(scores: Path) -> Path:
    return scores.with_name(f"{scores.name}.json")


def write_scores(batches: Iterable[pl.DataFrame], path: Path, suffix: str) -> str:
    """Write at least one batch, and return the file's SHA-256."""
    with path.open("wb") as file:
        sink = _Hashing(file)
        (_write_parquet if suffix == ".parquet" else _write_csv)(iter(batches), sink)
        return sink.digest.hexdigest()


class _Hashing(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.digest = file, hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self.digest.update(content)
        return self.file.write(content)


def _write_parquet(batches: Iterator[pl.DataFrame], sink: _Hashing) -> None:
    import pyarrow
    import pyarrow.parquet

    first = next(batches)
    text = [name for name, dtype in as_text(first).schema.items() if dtype == pl.String]
    labels = [name for name in text if name != first.columns[0]]
    coded = pyarrow.dictionary(pyarrow.int32(), pyarrow.large_string())
    fields = first.clear().to_arrow().schema
    schema = pyarrow.schema(one.with_type(coded) if one.name in labels else one for one in fields)
    schema = pyarrow.schema(one.remove_metadata() for one in schema)
    with pyarrow.parquet.ParquetWriter(
        sink,
        schema,
        store_schema=False,  # Or readers would take the coded text for categories.
        use_dictionary=labels,
        write_statistics=[first.columns[0], "score_date"],
    ) as writer:
        for batch in chain([first], batches):
            if batch.dtypes[0] != first.dtypes[0]:
                raise MixedIdsError
            writer.write_table(batch.to_arrow().cast(schema))


def _write_csv(batches: Iterator[pl.DataFrame], sink: _Hashing) -> None:
    for number, batch in enumerate(batches):
        content = io.BytesIO()  # Given a file, Polars reports a full disk as its own failure.
        _as_text_in_a_spreadsheet(batch).write_csv(content, include_header=not number)
        sink.write(content.getbuffer())


def _as_text_in_a_spreadsheet(scores: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""

    def quoted(text: pl.Series) -> pl.Series:
        return text.cast(pl.String).str.replace(_FORMULA, "'$0")

    def is_risky(column: pl.Series) -> bool:
        if isinstance(column.dtype, pl.Enum):
            return column.dtype.categories.str.contains(_FORMULA).any()
        return values.is_text(column)

    names = quoted(pl.Series(scores.columns))
    columns = (quoted(column) if is_risky(column) else column for column in scores)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))
