"""The whole scenario, with the rules that span its tables."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from creditml.errors import CreditmlError, listing, suggestion
from creditml.scenario.durations import is_duration
from creditml.scenario.model_entry import ModelEntry
from creditml.scenario.sections import (
    AS_OF_HELP,
    TIMING_HELP,
    Backtest,
    Costs,
    Data,
    Section,
    Target,
    Threshold,
)

_KEYS_OF_SCHEME = {
    "walk_forward": ("start", "step", "window"),
    "kfold": ("folds",),
    "holdout": ("test",),
    "bootstrap": ("draws",),
}


class Scenario(Section):
    task: Literal["loans"] = "loans"
    title: str | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    champion: str | None = None
    data: Data
    derive: dict[str, str] = Field(default_factory=dict)
    target: Target
    backtest: Backtest = Field(default_factory=Backtest)
    costs: Costs | None = None
    threshold: Threshold | None = None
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

    def cost_columns(self) -> dict[str, str]:
        """The cost columns that must be known on the loan's date, with their keys."""
        costs = {key: getattr(self.costs, key, None) for key in ("exposure", "lgd", "margin")}
        return {name: f"costs.{key}" for key, name in costs.items() if isinstance(name, str)}

    def outcome_columns(self) -> dict[str, str]:
        """The columns that tell how a loan ended, with their keys."""
        named = {
            "target.column": self.target.column,
            "target.default_date": self.target.default_date,
            "costs.realised": self.costs and self.costs.realised,
        }
        return {name: key for key, name in named.items() if name}

    def columns(self) -> dict[str, str]:
        """Every column that a key names, with the key."""
        data, term = self.data, self.target.final_after
        named = {f"data.{key}": getattr(data, key) for key in ("date", "id", "group", "weight")}
        named["target.final_after"] = None if term is None or is_duration(term) else term
        others = {name: key for key, name in named.items() if name}
        return others | self.cost_columns() | self.outcome_columns() | self.model_columns()

    @model_validator(mode="after")
    def _timing_is_complete(self) -> Self:
        target, data = self.target, self.data
        if not data.date and (target.timed or self.point_in_time or target.as_of):
            raise ValueError(
                "data.date is required with a walk-forward, or with timing in [target]."
            )
        if self.point_in_time and not target.timed:
            raise ValueError(
                f"A walk-forward must know when each outcome was known.\n{TIMING_HELP}\n"
                'Or set backtest.scheme = "kfold", which is not point in time.'
            )
        if target.open and data.date and not target.as_of:
            raise ValueError(f"target.open needs target.as_of. {AS_OF_HELP}")
        if target.panel and not data.group:
            raise ValueError("target.panel needs data.group, the column that names the account.")
        return self

    @model_validator(mode="after")
    def _keys_suit_scheme(self) -> Self:
        for scheme, keys in _KEYS_OF_SCHEME.items():
            for key in keys:
                if scheme != self.scheme and getattr(self.backtest, key) is not None:
                    raise ValueError(
                        f'backtest.{key} belongs to scheme = "{scheme}", but the scheme is '
                        f'"{self.scheme}". Set backtest.scheme, or remove the key.'
                    )
        return self

    @model_validator(mode="after")
    def _rule_has_its_costs(self) -> Self:
        costs, rule = self.costs, (self.threshold or Threshold()).rule
        if costs and costs.realised and self.target.panel:
            raise ValueError(
                "costs.realised would count a loan once a month in a panel. Remove it."
            )
        if not (costs or self.threshold) or rule not in ("profit", "break_even"):
            return self
        if costs is None or (costs.lgd is None and (rule == "break_even" or self.point_in_time)):
            late = " Realised cash is known too late to set Z in a walk-forward." if costs else ""
            raise ValueError(f"threshold.rule = {rule!r} needs costs.lgd and costs.margin.{late}")
        return self

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        names = [model.name.casefold() for model in self.models]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"Two models are named {listing(repeated)}. Give each its own name.")
        if not self.data.features and not (self.models and all(m.column for m in self.models)):
            raise ValueError("data.features is empty. List the columns that the models may use.")
        special = self.data.special if isinstance(self.data.special, dict) else {}
        listed = {
            "categorical": self.data.categorical,
            "ordered": self.data.ordered,
            "special": special,
        }
        for key, columns in listed.items():
            for name in columns:
                if name not in self.model_columns():
                    hint = suggestion(name, self.model_columns())
                    raise ValueError(f"data.{key} lists {name!r}, which is no feature. {hint}")
        return self

    def with_models(self, default: list[ModelEntry]) -> Self:
        """With `default` if it lists no model, and with every blend's members named."""
        models = self.models or default
        names = [model.name for model in models]
        if self.champion not in (None, *names):
            hint = suggestion(str(self.champion), names)
            raise CreditmlError(f"champion is {self.champion!r}, which names no model. {hint}")
        return self.model_copy(update={"models": [one.among(models) for one in models]})
