"""Returns, as the run sees them."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from creditml.backtest.domain import Assessment
from creditml.backtest.engine import Results
from creditml.backtest.leakage.audit import Audit
from creditml.backtest.sample import Sample, build_sample
from creditml.backtest.table import Table
from creditml.backtest.tables import predictions_table
from creditml.backtest.task import Task
from creditml.evaluation.metrics import Interval
from creditml.kernels.arrays import Floats
from creditml.returns.accuracy import Accuracy
from creditml.returns.direction import forecast_signs
from creditml.returns.labels import label_returns, may_mean_trading_days
from creditml.returns.leakage import audit_returns, leakage_notes
from creditml.returns.paths import penalty_paths
from creditml.returns.portfolios import sort_stocks
from creditml.returns.timeline import Timeline
from creditml.returns.trading import Market, time_the_market
from creditml.scenario.model_entry import ModelEntry
from creditml.scenario.returns import ReturnScenario, Target

RETURNS = Task("returns", "continuous", inner_by_time=True, measures_training=False)
_CODE_BELOW = -10  # As a share. Not even a log return falls so far.


def default_models() -> list[ModelEntry]:
    """Ranks keep one extreme ratio from setting a forecast, and deep trees would fit noise."""
    entries = [
        {"kind": "ols"},
        *({"kind": kind, "transform": "rank"} for kind in ("ridge", "lasso", "elastic_net")),
        {"kind": "forest", "n_estimators": 100, "search": {"max_depth": [2, 6]}},
        *({"kind": kind} for kind in ("boosting", "neural_net", "blend")),
        {"kind": "logistic", "name": "sign_logit"},
    ]
    return [ModelEntry.model_validate(entry) for entry in entries]


@dataclass(frozen=True)
class ReturnBook:
    scenario: ReturnScenario
    sample: Sample
    audit: Audit
    task: Task

    def assess(self, results: Results, champion: str) -> Assessment:
        scenario = self.scenario
        timeline = Timeline.of(scenario, self.sample, results.tested)
        accuracy = Accuracy(results, timeline)
        parts, figures = _trade(Market(scenario, timeline, accuracy.actual), accuracy.forecasts)
        stacks = defaultdict(list)
        for part in parts + penalty_paths(results):
            for title, frame in part.items():
                stacks[title].append(frame)
        benchmark = pl.Series(accuracy.benchmark)
        extras = {name: {"benchmark": benchmark} for name in results.tracks}
        tables = {title: pl.concat(frames) for title, frames in stacks.items()} | {
            "predictions": predictions_table(results, extras, scenario.data.weight is not None),
            "metrics": accuracy.metrics(figures),
            "benchmark_tests": accuracy.tests(),
            "comparisons": accuracy.comparisons(champion),
            "error_curve": accuracy.error_curve(),
        }
        if scenario.sign_model:
            tables |= forecast_signs(scenario, results, timeline)
        notes = leakage_notes(scenario, self.audit, tables["benchmark_tests"])
        notes += self._notes(timeline)
        record = {
            "observations": {
                "counted": int(timeline.counted.sum()),
                "skipped": int((~timeline.counted).sum()),
                "length": scenario.cross_section,
                "overlap": timeline.overlap,
                "lags": timeline.lags,
            },
            "share_of_rises": float(np.average(accuracy.actual > 0, weights=timeline.weight)),
        }
        counts = {"tested_series": int(np.count_nonzero(np.bincount(timeline.stocks)))}
        pipelines = {name: results.tracks[name].final.pipeline for name in results.models}
        return Assessment(tables, pipelines, notes, counts, record)

    def _notes(self, timeline: Timeline) -> Iterator[str]:
        scenario = self.scenario
        if skipped := int((~timeline.counted).sum()):
            yield (
                f"{skipped:,} of {len(timeline.counted):,} cross-sections have fewer than "
                f"{scenario.trading.least_stocks} stocks (trading.least_stocks), so the tests and "
                "the portfolios skip them."
            )
        if repeated := len(timeline.place) - len(timeline.firsts):
            yield (
                f"{repeated:,} tested rows repeat a stock within its cross-section. Rank "
                "correlations and portfolios use the first."
            )
        target, returns = scenario.target, self.sample.target
        if may_mean_trading_days(target, pl.Series(self.sample.dates).cast(pl.Date)):
            yield (
                f"The rows fall on weekdays, but target.horizon = {target.horizon!r} counts "
                "calendar days. Training waited as if it meant trading days. If it does, yearly "
                'figures are too large: write "1w" for 5, "1mo" for 21 and "1y" for 252.'
            )
        if target.percent:
            return
        if looks_like_percent(returns, target):
            yield (
                "The returns look like per cent, but are read as shares, so the trading figures "
                "would be 100 times too large. If they are, set target.percent = true."
            )
        elif codes := np.count_nonzero(returns < _CODE_BELOW):
            yield (
                f"Returns go as low as {returns.min():g}, and {codes:,} of them are below "
                f"{_CODE_BELOW}. No loss is so large, yet every figure here includes them. If they "
                "are codes for a missing return, blank them with NULLIF in [derive]."
            )


def looks_like_percent(returns: Floats, target: Target) -> bool:
    """As shares, half of them would be moves of over 50% a month, or 9% a day."""
    return bool(np.median(np.abs(returns)) > 0.5 * math.sqrt(target.months))


def prepare(scenario: ReturnScenario, table: Table) -> ReturnBook:
    sample = build_sample(scenario, table, label_returns(scenario, table), by_time=True)
    task = replace(RETURNS, reads_inner=len(scenario.models) > 1)
    return ReturnBook(scenario, sample, audit_returns(scenario, table, sample), task)


def _trade(
    market: Market, forecasts: dict[str, Floats]
) -> tuple[list[dict[str, pl.DataFrame]], dict[str, dict[str, Interval]]]:
    if not market.scenario.data.group:
        return time_the_market(market, forecasts), {}
    return sort_stocks(market, forecasts) if len(market.rows) else ([], {})
