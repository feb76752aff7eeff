"""Deciding whether a folder may be replaced by a run. Nothing of the user's is ever deleted."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from creditml.errors import CreditmlError, listing

RECORD = "run.json"
_LEFT_BY_FILE_BROWSERS = {".DS_Store", "Thumbs.db"}


def check_replaceable(folder: Path, inputs: Iterable[Path] = (), record: str = RECORD) -> None:
    """Fail unless the folder is absent, empty, or holds only what an earlier run wrote there."""
    if not folder.exists():
        return
    advice = "Choose another folder with --out."
    if not folder.is_dir():
        raise CreditmlError(f"{folder} is a file, not a folder. {advice}")
    for path in (Path.cwd(), *inputs):
        if path.resolve().is_relative_to(folder.resolve()):
            raise CreditmlError(
                f"A run replaces its folder whole, and {path} is in {folder}. {advice}"
            )
    written = _written_by_run(folder, record)
    present = list(folder.iterdir())
    if written and (folder / "models").is_dir():
        present += (folder / "models").iterdir()
        written.add("models")
    names = {
        path.relative_to(folder).as_posix()
        for path in present
        if path.name not in _LEFT_BY_FILE_BROWSERS
    }
    if others := sorted(names - written):
        raise CreditmlError(
            f"{folder} was not replaced, since it holds more than an earlier run left there: "
            f"{listing(others, 3)}. {advice}"
        )


def _written_by_run(folder: Path, record_name: str) -> set[str]:
    """The files that the folder's record lists, less any that invite editing and were edited."""
    try:
        record = json.loads((folder / record_name).read_bytes())
        edited = {
            name
            for name, digest in record["editable"].items()
            if (folder / name).is_file()
            and hashlib.sha256((folder / name).read_bytes()).hexdigest() != digest
        }
        return set(record["files"]) - edited
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return set()
