"""The loans task, and the models that it compares when a scenario lists none."""

from creditml.backtest.task import Task
from creditml.scenario.model_entry import ModelEntry

LOANS = Task("loans", "binary", class_names=("good loans", "bad loans"))


def default_models() -> list[ModelEntry]:
    return [ModelEntry(kind=kind, name=kind) for kind in ("logistic", "boosting")]
