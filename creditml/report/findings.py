"""Look-ups in a run's tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

Row = dict[str, Any]
BASIS_NAMES = {"cash": "realised cash", "profit": "assumed profit"}
COLOURS = 7  # The style sheet's, from `model-0`.


@dataclass(frozen=True)
class Findings:
    tables: Mapping[str, pl.DataFrame]
    record: Mapping[str, Any]
    _indexes: dict[tuple[str, ...], dict[tuple[Any, ...], list[Row]]] = field(default_factory=dict)

    @property
    def scenario(self) -> Mapping[str, Any]:
        scenario: Mapping[str, Any] = self.record["scenario"]
        return scenario

    @property
    def champion(self) -> str:
        return str(self.record["champion"])

    @cached_property
    def models(self) -> list[str]:
        """Every model, then `selected` if there are several."""
        return self.tables["metrics"]["model"].unique(maintain_order=True).to_list()

    @property
    def expected(self) -> str:
        """The model whose results involve no hindsight."""
        return self.models[-1]

    @property
    def incumbents(self) -> list[str]:
        return [model["name"] for model in self.scenario["models"] if "column" in model]

    @property
    def point_in_time(self) -> bool:
        return bool(self.scenario["backtest"]["scheme"] == "walk_forward")

    @property
    def period_word(self) -> str:
        words = {"walk_forward": "period", "bootstrap": "draw"}
        return words.get(self.scenario["backtest"]["scheme"], "fold")

    @property
    def rule(self) -> str | None:
        """The rule that decides, if any does."""
        cutoff = self.record["cutoffs"][self.champion]
        return str(cutoff["rule"]) if cutoff else None

    @property
    def bases(self) -> list[str]:
        """The kinds of money that were booked, the real one first."""
        return [basis for basis in BASIS_NAMES if basis in self.tables["profit_curve"].columns]

    def style(self, model: str) -> str:
        """A model's CSS class, the same in every chart. Past the last colour, lines are dashed."""
        place = self.models.index(model)
        if place and model == self.expected:
            return "selected"
        return f"model-{place % COLOURS}" + " selected" * (place >= COLOURS)

    def rows(self, table: str, **equal: Any) -> list[Row]:
        """The rows with these values. A page asks hundreds of times, so tables are indexed."""
        if (index := self._indexes.get(key := (table, *equal))) is None:
            index = self._indexes[key] = {}
            for row in self.rows(table) if equal else self.tables[table].to_dicts():
                index.setdefault(tuple(row[name] for name in equal), []).append(row)
        return list(index.get(tuple(equal.values()), ()))

    def rows_if_any(self, table: str, **equal: Any) -> list[Row]:
        """For a table that only some runs have."""
        return self.rows(table, **equal) if table in self.tables else []

    def ties(self) -> list[str]:
        """The models whose log loss cannot be told from the champion's."""
        rivals = [name for name in self.models[:-1] if name != self.champion]
        return [name for name in rivals if is_tie(self.difference(self.champion, name, "log_loss"))]

    def metric(self, model: str, metric: str, sample: str = "test") -> Row:
        return self.rows("metrics", model=model, period="all", metric=metric, sample=sample)[0]

    def booked(self, model: str, rule: str | None = None) -> Row:
        return self.rows("decisions", model=model, period="all", rule=rule or self.rule)[0]

    def difference(self, model: str, against: str, metric: str) -> Row:
        return self.rows("comparisons", model=model, against=against, metric=metric)[0]


def limits(row: Row, show: Callable[[float], str], prefix: str = "") -> str:
    """A row's interval in words, or nothing if it has none."""
    low, high = row[f"{prefix}low"], row[f"{prefix}high"]
    return "" if low is None else f"{show(low)} to {show(high)}"


def is_clear(row: Row, prefix: str = "") -> bool:
    """Whether a row's interval leaves out zero."""
    low, high = row[f"{prefix}low"], row[f"{prefix}high"]
    return low is not None and (low > 0 or high < 0)


def is_tie(comparison: Row) -> bool:
    """Whether a gap between two models is within the noise, after Holm's correction."""
    return comparison["holm_p"] is None or comparison["holm_p"] > 0.05
