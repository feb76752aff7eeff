"""Ranking a panel's stocks in each cross-section: rank correlation, and quantile portfolios."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.evaluation.forecasts import newey_west
from creditml.evaluation.metrics import Interval
from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Floats
from creditml.kernels.ranks import rank_in_sections
from creditml.kernels.threads import parallel_map
from creditml.returns.trading import Market


class _Ranks(NamedTuple):
    """The stretch of its cross-section, from 0 to 1, that each stock shares with its ties."""

    low: Floats
    high: Floats

    def centred(self) -> Floats:
        return (self.low + self.high - 1) / 2

    def share_below(self, cut: float) -> Floats:
        return np.clip((cut - self.low) / (self.high - self.low), 0, 1)


def sort_stocks(
    market: Market, forecasts: dict[str, Floats]
) -> tuple[list[dict[str, pl.DataFrame]], dict[str, dict[str, Interval]]]:
    """Each model's tables, and its mean rank correlation.

    Quantiles are equally weighted. A stock on a border, or tied across one, is split between the
    two, so that the order of the rows decides nothing.
    """
    count, lags = market.scenario.trading.quantiles, market.timeline.lags
    sizes = np.bincount(market.place)
    everyone, outcome = 1 / sizes[market.place], _rank(market, market.returns).centred()
    stake = everyone * count  # Of a stock that lies wholly in a quantile.

    def sort(name: str) -> tuple[dict[str, pl.DataFrame], Interval]:
        ranks = _rank(market, forecasts[name][market.rows])
        correlations = _correlations(market, ranks.centred(), outcome)
        below = (ranks.share_below(cut / count) for cut in range(count + 1))
        held = [(upper - lower) * stake for lower, upper in pairwise(below)]
        tables = market.book(name, "long_short", (held[-1] - held[0]).round(15))
        tables["quantiles"] = _quantiles(market, name, held)
        tables["rank_correlations"] = pl.DataFrame(
            {"model": name, "date": market.dates, "stocks": sizes, "correlation": correlations}
        )
        return tables, Interval(*newey_west(correlations, lags)[:3])

    tables, means = zip(*parallel_map(sort, forecasts), strict=True)
    figures = {name: {"rank_correlation": one} for name, one in zip(forecasts, means, strict=True)}
    return [*tables, market.book("benchmark", "equal_weight", everyone)], figures


def _rank(market: Market, values: Floats) -> _Ranks:
    ranking, low, high = Ranking(values), np.empty(len(values)), np.empty(len(values))
    sizes = np.diff(market.starts, append=len(values))
    rank_in_sections(ranking.order, ranking.ends, market.place, np.zeros_like(sizes), low, high)
    whole = sizes[market.place]
    return _Ranks(low / whole, high / whole)


def _correlations(market: Market, first: Floats, second: Floats) -> Floats:
    """Spearman's, from centred ranks. A forecast that ties every stock scores 0."""
    scale = np.sqrt(market.sums(first**2) * market.sums(second**2))
    return market.sums(first * second) / np.where(scale > 0, scale, 1)


def _quantiles(market: Market, name: str, held: list[Floats]) -> pl.DataFrame:
    yearly, rows = market.horizons_in_year, []
    for number, positions in enumerate(held, 1):
        test = newey_west(market.sums(positions * market.returns) * yearly, market.timeline.lags)
        rows.append((name, number, *test[:3], market.traded(positions).mean() * yearly))
    figures = dict.fromkeys(["gross_return", "low", "high", "turnover"], pl.Float64)
    return pl.DataFrame(rows, {"model": pl.String, "quantile": pl.Int64, **figures}, orient="row")
