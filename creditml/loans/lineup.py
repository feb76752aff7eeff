"""The loans task, and the models that it compares when a scenario lists none."""

from creditml.backtest.task import Task
from creditml.scenario.model_entry import ModelEntry

LOANS = Task("loans", "binary", class_names=("good loans", "bad loans"))


def default_models() -> list[ModelEntry]:
    kinds = ("logistic", "scorecard", "forest", "boosting", "neural_net", "blend")
    return [ModelEntry(kind=kind, name=kind) for kind in kinds]
