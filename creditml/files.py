"""Writing a file or a folder whole or not at all."""

import io
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from creditml.errors import CreditmlError

_HIDDEN = ".creditml-"
_ABANDONED_AFTER = 24 * 3600  # Seconds.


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
        _clear_abandoned(path.parent)
        workshop = Path(tempfile.mkdtemp(prefix=_HIDDEN, dir=path.parent))
        new, old = workshop / "new", workshop / "old"
        try:
            yield new
            if new.is_file():  # Or a power cut could leave the new name on an empty file.
                with new.open("rb+") as file:
                    os.fsync(file.fileno())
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


def _clear_abandoned(folder: Path) -> None:
    """Remove the unfinished files of jobs that were killed outright, a day or more ago."""
    for workshop in folder.glob(f"{_HIDDEN}*"):
        with suppress(OSError):
            last = new if (new := workshop / "new").is_file() else workshop
            if time.time() - last.stat().st_mtime > _ABANDONED_AFTER:
                new.unlink(missing_ok=True)  # A folder stays, since `old` may be the only copy.
                workshop.rmdir()
