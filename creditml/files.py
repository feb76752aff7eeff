"""Writing a file or a folder whole or not at all."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from creditml.errors import CreditmlError


def as_parquet(table: pl.DataFrame) -> bytes:
    """A Parquet file's content. Given a path, Polars reports a full disk as its own failure."""
    table.write_parquet(content := io.BytesIO())
    return content.getvalue()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden place to write. If the block succeeds, what is there takes over `path`."""
    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        workshop = Path(tempfile.mkdtemp(prefix=".creditml-", dir=path.parent))
        new, old = workshop / "new", workshop / "old"
        try:
            yield new
            if path.exists():
                shutil.copymode(path, new)
            if new.is_dir() and path.exists():  # A folder cannot be renamed over another.
                path.rename(old)
            new.replace(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)
            shutil.rmtree(workshop, ignore_errors=True)
    except OSError as error:
        raise CreditmlError(f"{path} cannot be written: {error.strerror or error}.") from None
