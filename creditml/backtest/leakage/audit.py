"""The audit of a run's columns. It can stop a run, and never changes what the run reads."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import polars as pl

from creditml.backtest.leakage.evidence import Outcome, Search
from creditml.backtest.leakage.origins import find_label_input, find_later_dates, origins
from creditml.backtest.leakage.signs import Sign
from creditml.backtest.sample import Sample
from creditml.backtest.table import Table
from creditml.data import values
from creditml.errors import CreditmlError, listing, suggestion
from creditml.features.encoder import Column
from creditml.scenario.scenario import Scenario
from creditml.scenario.writing import to_toml

Vocabulary = Callable[[str], str | None]  # What a column's name says that it holds, if an outcome.
_STRONG_AUC = 0.9
_MOST_SHOWN = 20


@dataclass(frozen=True)
class Audit:
    keys: Mapping[str, str]  # Each column examined, with the scenario key that names it.
    aucs: Mapping[str, float]  # Of each column alone, for the first outcome.
    suspects: Mapping[str, Sign]
    strong: Collection[str]  # Those that come close to being suspects for their power.
    allowed: Sequence[str]

    def enforce(self) -> "Audit":
        """Fail if any suspect is not cleared."""
        names = [name for name in self.suspects if name not in self.allowed]
        if not names:
            return self
        lines = [f"  {name!r}: {self.suspects[name].evidence}." for name in names[:_MOST_SHOWN]]
        if len(names) > _MOST_SHOWN:
            lines.append(f"  And {listing(names[_MOST_SHOWN:], len(names))}.")
        count = "1 column looks" if len(names) == 1 else f"{len(names)} columns look"
        keys = " and ".join(dict.fromkeys(self.keys[name] for name in names))
        advice = (
            f"A backtest on a leak is worthless, so remove each from {keys}. If you know that one "
            f"was recorded by the row's date, clear it under [data]: allow = "
            f"{to_toml([*self.allowed, names[0]])}"
        )
        raise CreditmlError("\n".join([f"{count} recorded after the outcome:", *lines, advice]))

    def table(self) -> pl.DataFrame:
        signs = {name: self.suspects.get(name, (None, None)) for name in self.keys}
        rows = [
            (name, key, self.aucs.get(name), self._verdict(name), *signs[name])
            for name, key in self.keys.items()
        ]
        names = ["column", "key", "auc", "verdict", "check", "evidence"]
        schema = {name: pl.Float64 if name == "auc" else pl.String for name in names}
        return pl.DataFrame(rows, schema, orient="row")

    def notes(self) -> list[str]:
        """The suspects that were cleared, and the columns that come close to being suspects."""
        cleared = [
            f"{name!r} looks recorded after the outcome, and data.allow clears it: {sign.evidence}."
            for name, sign in self.suspects.items()
        ]
        return cleared + [
            f"{name!r} alone has {self.strength(name)}, which few honest columns reach. Check "
            "that it was not updated after the row's date. data.allow silences this note."
            for name in self.keys
            if self._verdict(name) == "strong" and name not in self.allowed
        ]

    def strength(self, name: str) -> str:
        return f"AUC {self.aucs[name]:.3f}"

    def strongest(self, count: int = 3) -> str:
        names = sorted(self.aucs, key=lambda name: -self.aucs[name])[:count]
        return ", ".join(f"{name!r} (AUC {self.aucs[name]:.3f})" for name in names)

    def _verdict(self, name: str) -> str:
        if name in self.suspects:
            return "cleared" if name in self.allowed else "suspect"
        return "strong" if name in self.strong else "passed"


def audit_columns(
    scenario: Scenario,
    table: Table,
    sample: Sample,
    outcomes: Sequence[Outcome],
    vocabulary: Vocabulary,
) -> Audit:
    """Examine what the models read, and the cost columns that a decision reads.

    The first of `outcomes` is the label. Later ones are searched first, as they show leaks better.
    """
    keys = scenario.model_columns()
    keys |= {name: key for name, key in scenario.cost_columns().items() if name not in keys}
    for name in scenario.data.allow:
        if name not in keys:
            raise CreditmlError(
                f"data.allow lists {name!r}, which is no feature or cost column. "
                + suggestion(name, keys)
            )
    columns = {name: _column(name, table, sample) for name in keys}
    searches = [Search(columns, outcome, sample.groups) for outcome in outcomes]
    searches = [search for search in searches if search.has_both_classes]
    found = {name: sign for name in keys if (sign := _by_origin(name, scenario, table, sample))}
    hints = {name: hint for name in keys if (hint := _hint(name, scenario, vocabulary))}
    _add_evidence(found, list(keys), searches[::-1], hints)
    tallies = searches[0].tallies if searches else {}
    aucs = {name: tally.auc for name, tally in tallies.items()}
    strong = {name for name, tally in tallies.items() if tally.auc_is_clearly_over(_STRONG_AUC)}
    suspects = {name: found[name] for name in keys if name in found}
    return Audit(keys, aucs, suspects, strong, scenario.data.allow)


def _add_evidence(
    found: dict[str, Sign], names: list[str], searches: list[Search], hints: Mapping[str, str]
) -> None:
    """Add to `found` what the searches show, from the firmest kind of evidence to the weakest."""
    for search, name in product(searches, names):
        if name not in found and (sign := search.alone(name)):
            found[name] = sign
    for search in searches:
        found |= search.in_pairs(found, hints)
    for search in searches[:1]:
        found |= search.in_sums(found)
        found |= search.in_shadows(found)
    # A name is no proof. It lowers the evidence needed to a clear link with the outcome.
    for search, name in product(searches, hints):
        if name not in found and (link := search.link(name)):
            found[name] = Sign("name", f"{hints[name]}, and {link}")


def _column(name: str, table: Table, sample: Sample) -> Column:
    if name in sample.columns:
        return sample.columns[name]
    return values.to_numbers(table.frame[name].gather(sample.row), sample.row)


def _by_origin(name: str, scenario: Scenario, table: Table, sample: Sample) -> Sign | None:
    if sign := find_label_input(name, scenario):
        return sign
    if sample.dates is None:
        return None
    for origin in origins(name, scenario)[1:]:
        if table.schema.operands.get(origin) == "date" and origin in table.frame:
            dates = values.parse_dates(
                table.frame[origin].gather(sample.row), table.schema.date_format
            )
            own = pl.Series(scenario.data.date, sample.dates).cast(pl.Date)
            if sign := find_later_dates(dates, own, f"its source {origin!r}"):
                return sign
    return None


def _hint(name: str, scenario: Scenario, vocabulary: Vocabulary) -> str | None:
    for origin in origins(name, scenario):
        if meaning := vocabulary(origin):
            subject = "its name" if origin == name else f"its source {origin!r}"
            return f"{subject} suggests {meaning}"
    return None
