"""What every task's scenario has, with the rules that span its tables."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from creditml.errors import CreditmlError, listing, suggestion
from creditml.scenario.key_types import repeated
from creditml.scenario.model_entry import ModelEntry
from creditml.scenario.sections import Backtest, Data, Outcome, Section

_KEYS_OF_SCHEME = {
    "walk_forward": ("start", "step", "window", "retune"),
    "kfold": ("folds",),
    "holdout": ("test",),
    "bootstrap": ("draws",),
}


class Scenario(Section):
    """Each task subclasses it in the module of its name, as `SCENARIO`."""

    task: str = "loans"
    title: str | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    champion: str | None = None
    data: Data
    derive: dict[str, str] = Field(default_factory=dict)
    target: Outcome
    backtest: Backtest = Field(default_factory=Backtest)
    models: list[ModelEntry] = Field(default_factory=list)

    @property
    def scheme(self) -> str:
        return self.backtest.scheme or ("walk_forward" if self.data.date else "kfold")

    @property
    def point_in_time(self) -> bool:
        return self.scheme == "walk_forward"

    def model_columns(self) -> dict[str, str]:
        """Each column that a model reads, with the key that names it."""
        incumbents = {
            model.column: f"model {model.name!r}" for model in self.models if model.column
        }
        return dict.fromkeys(self.data.features, "data.features") | incumbents

    @property
    def ids_repeat(self) -> bool:
        """Whether an id may come again on another date."""
        return False

    @property
    def target_is_label(self) -> bool:
        """Whether the target's column is read as it is spelled, and never as numbers."""
        return True

    def cost_columns(self) -> dict[str, str]:
        """Columns that no model need read, but that must be known on the row's date, with keys."""
        return {}

    def label_columns(self) -> dict[str, str]:
        """The columns that a row's own label is made from, with their keys."""
        return {self.target.column: "target.column"}

    def outcome_columns(self) -> dict[str, str]:
        """The columns that are known only after the row's date, with their keys."""
        return self.label_columns()

    def timing_columns(self) -> dict[str, str]:
        """The columns that say when a label is known, with their keys."""
        return {self.data.date: "data.date"} if self.data.date else {}

    def date_columns(self) -> list[str]:
        return [self.data.date] if self.data.date else []

    def other_columns(self) -> dict[str, str]:
        """Further columns that a task reads, with their keys."""
        return {}

    def columns(self) -> dict[str, str]:
        """Every column that a key names, with the key."""
        named = {getattr(self.data, key): f"data.{key}" for key in ("id", "group", "weight")}
        named = {name: key for name, key in named.items() if name} | self.other_columns()
        named |= self.timing_columns() | self.cost_columns() | {self.target.column: "target.column"}
        return named | self.outcome_columns() | self.model_columns()

    @model_validator(mode="after")
    def _keys_suit_scheme(self) -> Self:
        if not self.data.date and (self.point_in_time or self.backtest.start):
            raise ValueError("data.date is required with a walk-forward.")
        for scheme, keys in _KEYS_OF_SCHEME.items():
            for key in keys:
                if scheme != self.scheme and getattr(self.backtest, key) is not None:
                    raise ValueError(
                        f'backtest.{key} belongs to scheme = "{scheme}", but the scheme is '
                        f'"{self.scheme}". Set backtest.scheme, or remove the key.'
                    )
        return self

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if twice := repeated(model.name.casefold() for model in self.models):
            raise ValueError(f"Two models are named {listing(twice)}. Give each its own name.")
        if not self.data.features and not (self.models and all(m.column for m in self.models)):
            raise ValueError("data.features is empty. List the columns that the models may use.")
        special = self.data.special if isinstance(self.data.special, dict) else {}
        listed = {
            "categorical": self.data.categorical,
            "ordered": self.data.ordered,
            "special": special,
        }
        features = self.model_columns()
        for key, columns in listed.items():
            for name in columns:
                if name not in features:
                    hint = suggestion(name, features)
                    raise ValueError(f"data.{key} lists {name!r}, which is no feature. {hint}")
        return self

    def with_models(self, default: list[ModelEntry]) -> Self:
        """With `default` if it lists no model, and with every blend's members named."""
        models = self.models or default
        names = [model.name for model in models]
        if self.champion not in (None, *names):
            hint = suggestion(str(self.champion), names)
            raise CreditmlError(f"champion is {self.champion!r}, which names no model. {hint}")
        return self.model_copy(update={"models": [one.with_members(models) for one in models]})
