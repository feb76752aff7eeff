"""The result of a query on SQLite or PostgreSQL, through ADBC. The database is only read.

A password comes from the environment alone, so nothing that is recorded can hold one.
"""

import os
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from creditml.data.parts import Part, arrow_stretches, check_width, frame_part
from creditml.errors import CreditmlError

_PASSWORD = "PGPASSWORD"


def check_address(url: str) -> None:
    if re.search(r"(?i)://[^@]*:[^@]*@|password|pwd *=", unquote(url)):
        raise CreditmlError(
            f"The database's address holds a password. Remove it, and set {_PASSWORD} in the "
            "environment."
        )
    if not re.match("postgres(ql)?://", url):
        raise CreditmlError(
            f"{url.partition('://')[0]}:// addresses cannot be read. Give a file, or a "
            "postgresql:// address."
        )


def open_postgresql(url: str, query: str | None) -> Part:
    [part] = stream_postgresql(url, query, whole=True)
    return part


def stream_postgresql(url: str, query: str | None, whole: bool = False) -> Iterator[Part]:
    check_address(url)
    driver, name = _driver("postgresql"), "The PostgreSQL source"
    query = _bare(name, query)
    try:
        with driver.connect(url) as link, link.cursor() as cursor:
            cursor.execute("SET TRANSACTION READ ONLY")
            yield from _parts(name, cursor, query, whole)
    except (driver.Error, OSError) as error:
        cause = " ".join(str(error).split())
        if password := os.environ.get(_PASSWORD):
            cause = cause.replace(password, "***")
        hint = f"\nThe password comes from {_PASSWORD}." * ("password" in cause)
        raise CreditmlError(f"{name} failed: {cause[:300]}{hint}") from None


def open_sqlite(path: Path, query: str | None) -> Part:
    [part] = stream_sqlite(path, query, whole=True)
    return part


def stream_sqlite(path: Path, query: str | None, whole: bool = False) -> Iterator[Part]:
    """SQLite types each value, so a first pass finds the type that holds all of a column."""
    driver, name = _driver("sqlite"), f"The query on {path}"
    rows = f"FROM ({_bare(str(path), query)}\n)"
    try:
        with driver.connect(f"{path.resolve().as_uri()}?mode=ro") as link, link.cursor() as cursor:
            names = _fetch(cursor, f"SELECT * {rows} LIMIT 0").column_names
            quoted = ['"' + one.replace('"', '""') + '"' for one in names]
            # The names of the types sort as integer, real, text.
            widest = ", ".join(f"max(nullif(typeof({one}), 'null'))" for one in quoted)
            types = [
                one[0].as_py() or "integer" for one in _fetch(cursor, f"SELECT {widest} {rows}")
            ]
            pairs = list(zip(quoted, types, strict=True))
            # The driver types a column from its first batch, so a row of zeros leads the way.
            zeros = ", ".join(f"CAST(0 AS {kind}) AS {one}" for one, kind in pairs)
            cast = ", ".join(f"CAST({one} AS {kind})" for one, kind in pairs)
            typed = f"SELECT {zeros} UNION ALL SELECT {cast} {rows}"
            yield from _parts(name, cursor, typed, whole, skip=1)
    except (driver.Error, OSError) as error:
        raise CreditmlError(f"{name} failed: {' '.join(str(error).split())[:300]}") from None


def _driver(database: str) -> Any:
    try:
        return import_module(f"adbc_driver_{database}.dbapi")
    except ImportError:
        raise CreditmlError(
            'Queries need the database drivers: pip install "creditml[databases]".'
        ) from None


def _bare(name: str, query: str | None) -> str:
    if not query:
        raise CreditmlError(f'{name} needs data.query, such as "SELECT * FROM loans".')
    return query.strip().rstrip(";")


def _fetch(cursor: Any, query: str) -> Any:
    cursor.execute(query)
    return cursor.fetch_arrow_table()


def _parts(name: str, cursor: Any, query: str, whole: bool, skip: int = 0) -> Iterator[Part]:
    cursor.execute(query)
    tables = [cursor.fetch_arrow_table()] if whole else arrow_stretches(cursor.fetch_record_batch())
    for table in tables:
        yield _part(name, table.slice(skip))
        skip = 0


def _part(name: str, table: Any) -> Part:
    import pyarrow

    check_width(name, table.num_columns)
    if repeated := [one for one in table.column_names if table.column_names.count(one) > 1]:
        raise CreditmlError(f"{name} has two columns named {repeated[0]!r}. Rename one with AS.")
    # NUMERIC comes as text in a wrapper.
    plain = [column.cast(getattr(column.type, "storage_type", column.type)) for column in table]
    return frame_part(name, pl.DataFrame(pyarrow.table(plain, table.column_names)))
