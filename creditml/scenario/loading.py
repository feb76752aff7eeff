"""From a TOML file or a dictionary to a Scenario, with errors that name the key."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from creditml.errors import CreditmlError, suggestion
from creditml.scenario.scenario import Scenario
from creditml.scenario.sections import UnknownKeyError
from creditml.tasks import task_module

_MOST_PROBLEMS = 4
_NOT_KEYS = re.compile(r"str|bool|int|float|none|\[key\]|function-.*")  # Pydantic's own steps.


def load_scenario(source: str | os.PathLike[str] | Mapping[str, Any]) -> Scenario:
    if isinstance(source, Mapping):
        return _validate(dict(source), "The scenario")
    if not isinstance(source, str | os.PathLike):
        raise CreditmlError(
            f"The scenario is a {type(source).__name__}. Pass a TOML file's path or a dictionary."
        )
    path = Path(source)
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise CreditmlError(f"There is no scenario file at {path}.") from None
    except (OSError, ValueError) as error:
        raise CreditmlError(f"{path} cannot be read as TOML: {error}") from None
    return _validate(content, str(path))


def _validate(content: dict[str, Any], name: str) -> Scenario:
    module = task_module("scenario.{}", content.get("task", "loans"))
    try:
        return module.SCENARIO.model_validate(content)
    except ValidationError as failure:
        problems: dict[str, str] = {}
        for error in failure.errors():
            problems.setdefault(*_describe(error))
        lines = [f"{key}: {text}" if key else text for key, text in problems.items()]
        raise CreditmlError("\n".join([f"{name} is not valid.", *lines[:_MOST_PROBLEMS]])) from None


def _describe(error: Any) -> tuple[str, str]:
    """The key at fault, and what is wrong with it."""
    steps = list(error["loc"])
    steps[2:] = [step for step in steps[2:] if not _NOT_KEYS.fullmatch(str(step))]
    cause, given = error.get("ctx", {}).get("error"), error["input"]
    if isinstance(cause, UnknownKeyError):
        steps.append(cause.key)
    key = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]
    if cause is not None:
        return key, str(cause)
    if error["type"] == "missing":
        return key, "this key is required."
    if error["type"] == "literal_error":
        choices = re.findall(r"'(.*?)'", error["ctx"]["expected"])
        return key, f"{given!r} is not a choice. {suggestion(str(given), choices)}"
    if error["type"] == "model_type":
        return key, "it must be a table of keys."
    if key == "models":
        return key, "it must be a list. Start each model with [[models]], in double brackets."
    return key, f"{error['msg'].replace('Input should', 'it must')}, not {given!r:.60}."
