"""A classifier of the return's sign, run through the same periods as the forecasts."""

from dataclasses import replace

import numpy as np
import polars as pl

from creditml.backtest.engine import Results, run_backtest
from creditml.backtest.recipe import Recipe
from creditml.backtest.tables import model_tables
from creditml.returns.timeline import Timeline
from creditml.scenario.returns import ReturnScenario


def forecast_signs(
    scenario: ReturnScenario, results: Results, timeline: Timeline
) -> dict[str, pl.DataFrame]:
    """Its tables. A period with too few rises or falls to fit on gets the share that rose."""
    entry, inner = scenario.sign_model, scenario.backtest.inner
    assert entry
    task = replace(
        results.task, outcome="binary", class_names=("falls", "rises"), reads_inner=False
    )
    sample = replace(results.sample, target=(results.sample.target > 0).astype(np.float64))
    periods = [p._replace(skipped=task.shortage(sample, p.train, inner)) for p in results.periods]
    skipped = {period.name for period in periods if period.skipped}
    periods = [p._replace(tuned_in=None) if p.tuned_in in skipped else p for p in periods]
    shares = [np.average(sample.target[p.train], weights=sample.weight[p.train]) for p in periods]
    chances, tables = np.array(shares)[results.period_of_tested], {}
    if len(skipped) < len(periods):
        recipe = Recipe.of(entry, task, scenario.data, sample.schema, scenario.seed)
        signs = run_backtest(sample, periods, [recipe], inner, lambda done: None)
        fitted = np.array([not period.skipped for period in periods])[results.period_of_tested]
        chances[fitted] = signs.tracks[entry.name].predictions
        tables = {f"sign_{title}": table for title, table in model_tables(signs).items()}

    rose = sample.target[results.tested]
    hits = ((chances >= 0.5) == rose).astype(np.float64)
    test = timeline.test(hits - rose)
    figures = {
        "hit_rate": np.average(hits, weights=timeline.weight),
        "always_rise": np.average(rose, weights=timeline.weight),
        "t": test.t,
        "p_value": test.p_above,
    }
    summary = pl.DataFrame([figures], dict.fromkeys(figures, pl.Float64))
    return tables | {
        "direction": summary.insert_column(0, pl.Series("model", [entry.name])),
        "sign_predictions": pl.DataFrame(
            {"row": sample.row[results.tested], "rose": rose.astype(np.int64), "p_rise": chances}
        ),
    }
