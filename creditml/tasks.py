"""The three jobs. Each has a package of its name, and a module of its name in other layers."""

from importlib import import_module
from typing import Any

from creditml.errors import CreditmlError, suggestion

TASKS = ("loans", "returns", "ratings")


def task_module(pattern: str, task: Any) -> Any:
    """A task's module, such as "report.{}". Only the task in hand is ever imported."""
    if task not in TASKS:
        raise CreditmlError(f"task: {task!r} is not a choice. {suggestion(str(task), TASKS)}")
    return import_module(f"creditml.{pattern.format(task)}")
