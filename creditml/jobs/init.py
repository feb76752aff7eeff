"""`creditml init`: profile a data set, and write a scenario that runs as it is."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from creditml.data.containers import is_address
from creditml.data.database import check_address
from creditml.data.parts import Options
from creditml.data.sources import Source, open_source
from creditml.errors import CreditmlError, suggestion
from creditml.files import replacing
from creditml.jobs.drafting.draft import Draft
from creditml.tasks import TASKS, task_module

_READING_KEYS = [key.name for key in fields(Options)]
_DATA_KEYS = ["id", "group", "date", *_READING_KEYS]


def init(
    data: Any,
    target: str,
    *,
    out: str | os.PathLike[str] | None = None,
    task: str = "loans",
    force: bool = False,
    **keys: Any,
) -> Draft:
    """Propose a scenario for any data that `run` takes, whose column `target` holds the outcome.

    `keys` are `id`, `group`, `date`, those of `[data]` that say how to read, and those of
    `[target]`, where `default_date` may be an expression. The file is written only if `out` is
    given, and replaces another only with `force`. The result's `scenario` can go to `run`.
    """
    if task not in TASKS:
        raise CreditmlError(f"There is no task {task!r}. {suggestion(task, TASKS)}")
    section = task_module("scenario.{}", task).SCENARIO.model_fields["target"].annotation
    target_keys = [key for key in section.model_fields if key != "column"]
    given = {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in keys.items()
        if value not in (None, (), [])
    }
    for key in sorted(given.keys() - {*_DATA_KEYS, *target_keys}):
        hint = suggestion(key, _DATA_KEYS + target_keys)
        raise CreditmlError(f"init has no key {key!r} for {task}. {hint}")

    def among(names: list[str]) -> dict[str, Any]:
        return {key: given[key] for key in names if key in given}

    path = None if out is None else Path(out)
    scenario = {
        "task": task,
        "data": _location(data, path) | among(_DATA_KEYS),
        "derive": {},
        "target": {"column": target} | among(target_keys),
    }
    draft = Draft(scenario, path=path)
    with _keys_as_options(target_keys):
        source = replace(open_source(data, **among(_READING_KEYS)), memory={})
        if path is not None:
            _check_free(path, source, force)
        with source.locating():
            getattr(task_module("jobs.drafting.{}", task), f"draft_{task}")(draft, source)
    if path is not None:
        with replacing(path) as new:
            new.write_text(draft.text(), encoding="utf-8")
    return draft


def _check_free(path: Path, source: Source, force: bool) -> None:
    if path.is_dir() or (path.exists() and any(map(path.samefile, source.files))):
        what = "a folder" if path.is_dir() else "the data"
        raise CreditmlError(f"--out is {path}, which is {what}. Name a new .toml file.")
    if path.exists() and not force:
        raise CreditmlError(f"{path} exists. Choose another file with --out, or pass --force.")


def _location(data: Any, out: Path | None) -> dict[str, Any]:
    """The key `data.path`, relative to the scenario. A frame has none."""
    if is_address(data):
        check_address(data)
        return {"path": data}
    listed = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(one, str | os.PathLike) for one in listed):
        return {}
    home = Path.cwd() if out is None else out.parent.resolve()
    paths = [_relative(Path(one), home) for one in listed]
    return {"path": paths[0] if len(paths) == 1 else paths}


def _relative(data: Path, home: Path) -> str:
    data = data.parent.resolve() / data.name
    path = Path(os.path.relpath(data, home)) if data.drive == home.drive else data
    return path.as_posix()


@contextmanager
def _keys_as_options(target_keys: list[str]) -> Iterator[None]:
    """There is no scenario to edit yet, so a message names the option that sets a key."""

    def option(found: re.Match[str]) -> str:
        return "--target" if found[1] == "column" else "--" + found[1].replace("_", "-")

    keys = "|".join(["column", *_DATA_KEYS, *target_keys])
    try:
        yield
    except CreditmlError as error:
        message = re.sub(rf"(?<![\w/])(?:data|target)\.({keys})\b", option, str(error))
        raise CreditmlError(message) from None
