"""The leakage audit of returns.

Honest predictors of returns are weak, so the evidence is a correlation that none reaches: with
the rows' own returns, or in a panel with the market's. Overlapping returns count as one piece of
evidence, since a slow predictor can follow a few swings by chance.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.leakage.audit import Audit, audit_columns
from creditml.backtest.leakage.origins import origins
from creditml.backtest.leakage.signs import Sign
from creditml.backtest.sample import Sample
from creditml.backtest.table import Table
from creditml.data.words import mentions
from creditml.features.categories import Categories
from creditml.features.encoder import Column
from creditml.kernels.arrays import Floats, Ints
from creditml.returns.accuracy import LEVEL
from creditml.returns.timeline import Timeline
from creditml.scenario.returns import ReturnScenario

_SAMPLED = 30_000
_IMPLAUSIBLE, _STRONG, _LINKED = 0.8, 0.3, 0.1  # Correlations.
_ERRORS = 3
_ROWS_IN_LEVEL, _WIDE = 50, 10
_MONTHLY_R2, _ANY_R2 = 0.03, 0.3  # Too good to believe.


class _Link(NamedTuple):
    correlation: float
    independent: float  # How many observations stand behind it.
    wording: str

    def is_clearly_over(self, bound: float) -> bool:
        if self.independent <= 3:
            return False
        fisher = math.atanh(min(abs(self.correlation), 1 - 1e-12))
        return fisher - _ERRORS / math.sqrt(self.independent - 3) > math.atanh(bound)

    def __str__(self) -> str:
        return self.wording.format(self.correlation)


@dataclass(frozen=True)
class ReturnAudit(Audit):
    links: Mapping[str, list[_Link]]  # With the row's return, then in a panel with the market's.

    def table(self) -> pl.DataFrame:
        own = [links[0].correlation for links in self.links.values()]
        market = [links[1].correlation if links[1:] else None for links in self.links.values()]
        return (
            super()
            .table()
            .drop("auc")
            .insert_column(2, pl.Series("correlation", own, pl.Float64))
            .insert_column(3, pl.Series("market_correlation", market, pl.Float64))
        )

    def strength(self, name: str) -> str:
        return f"a rank correlation of {self.links[name][0].correlation:.2f} with the return"

    def strongest(self, count: int = 3) -> str:
        sizes = {name: abs(links[0].correlation) for name, links in self.links.items()}
        return ", ".join(map(repr, sorted(sizes, key=lambda name: -sizes[name])[:count]))


def audit_returns(scenario: ReturnScenario, table: Table, sample: Sample) -> ReturnAudit:
    by_origin = audit_columns(scenario, table, sample, [], lambda name: None)
    count = len(sample.row)
    rows = np.sort(np.random.default_rng(0).choice(count, min(count, _SAMPLED), replace=False))
    timeline = Timeline.of(scenario, sample, rows)
    links = {name: _links(sample.columns[name], sample, rows, timeline) for name in by_origin.keys}
    suspects = {
        name: sign
        for name in links
        if (sign := by_origin.suspects.get(name) or _sign(links[name], origins(name, scenario)))
    }
    strong = {name for name in links if links[name][0].is_clearly_over(_STRONG)}
    return ReturnAudit(by_origin.keys, {}, suspects, strong, by_origin.allowed, links)


def leakage_notes(scenario: ReturnScenario, audit: Audit, tests: pl.DataFrame) -> list[str]:
    """The audit's notes, led by a warning if the columns together did too well to believe."""
    limit = min(_MONTHLY_R2 * max(scenario.target.months, 1), _ANY_R2)
    beyond = tests.filter(pl.col("r2_oos") >= limit, pl.col("holm_p").fill_null(0) <= LEVEL)
    if beyond.is_empty():
        return audit.notes()
    best = beyond.sort("r2_oos", descending=True, maintain_order=True).row(0, named=True)
    advice = (
        "" if scenario.target.lead else " If the return ends on its row's date, set target.lead."
    )
    warning = (
        f"This result is too good to believe, and is likely a leak: {best['model']} has an "
        f"out-of-sample R2 of {best['r2_oos']:.1%}, and honest forecasts over "
        f"{scenario.target.horizon} rarely reach {limit:.0%}. Check when each feature was known, "
        f"starting with {audit.strongest()}.{advice}"
    )
    return [warning, *audit.notes()]


def _sign(links: list[_Link], names: list[str]) -> Sign | None:
    for link in links:
        if abs(link.correlation) >= _IMPLAUSIBLE and link.is_clearly_over(0):
            return Sign("power", str(link))
    # A name is no proof. It lowers the evidence needed to a clear link with the return.
    if any(map(_looks_ahead, names)):
        for link in links:
            if link.is_clearly_over(_LINKED):
                return Sign("name", f"its name suggests a later return, and {link}")
    return None


def _looks_ahead(name: str) -> bool:
    later = mentions(name, "fwd|forward|future|next|lead|ahead")
    return later and mentions(name, "ret|returns?|change|chg|gain")


def _links(column: Column, sample: Sample, rows: Ints, timeline: Timeline) -> list[_Link]:
    target = sample.target[rows]
    numbers = _as_numbers(column, rows, target)
    filled, repeats = ~np.isnan(numbers), timeline.overlap + 1
    ranks = [pl.Series(one[filled]).rank().to_numpy() for one in (numbers, target)]
    words = "it has a rank correlation of {:.2f} with the return"
    links = [_Link(_correlation(*ranks), filled.sum() / repeats, words)]
    if sample.groups is not None and filled.any():
        links.append(_market_link(numbers[filled], target[filled], timeline.place[filled], repeats))
    return links


def _market_link(numbers: Floats, target: Floats, place: Ints, repeats: int) -> _Link:
    """Of the cross-sections' means, with Bartlett's count of the independent ones."""
    sizes = np.bincount(place)
    wide = sizes >= _WIDE
    own, market = (
        np.bincount(place, one.clip(*np.quantile(one, [0.01, 0.99])))[wide] / sizes[wide]
        for one in (numbers, target)
    )
    shared = sum(
        (1 - lag / repeats) * max(_correlation(own[lag:], own[:-lag]), 0)
        for lag in range(1, min(repeats, len(own)))
    )
    words = "across time, its mean has a correlation of {:.2f} with the stocks' mean return"
    return _Link(_correlation(own, market), len(own) / (1 + 2 * shared), words)


def _as_numbers(column: Column, rows: Ints, target: Floats) -> Floats:
    """A category stands for its mean return, unless it is so rare that it would be its own."""
    if not isinstance(column, Categories):
        return column[rows]
    codes = column.codes[rows]
    sizes = np.bincount(codes)
    means = np.bincount(codes, target) / np.where(sizes >= _ROWS_IN_LEVEL, sizes, np.nan)
    return means[codes]


def _correlation(first: Floats, second: Floats) -> float:
    if len(first) < 3 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])
