"""The result tables that every task has."""

import json
import warnings
from collections import defaultdict

import numpy as np
import polars as pl

from creditml.backtest.diagnosis import diagnose
from creditml.backtest.engine import Results
from creditml.backtest.pipeline import naming_model
from creditml.errors import FitWarning
from creditml.scenario.model_entry import SELECTED


def predictions_table(
    results: Results, extras: dict[str, dict[str, pl.Series]], weighted: bool
) -> pl.DataFrame:
    """One row for each model and tested row. `extras` has a domain's own columns, by model."""
    sample, tested = results.sample, results.tested
    binary = results.task.outcome == "binary"
    shared = {
        "row": sample.row[tested],
        "id": None if sample.ids is None else sample.ids.gather(tested),
        "model": None,
        "period": pl.Series([period.name for period in results.periods])[results.period_of_tested],
        "actual": sample.target[tested].astype(np.int64 if binary else np.float64),
        "prediction": None,
        "weight": sample.weight[tested] if weighted else None,
    }
    frames = []
    for name, track in results.tracks.items():
        own = {"model": pl.repeat(name, len(tested), eager=True), "prediction": track.predictions}
        columns = shared | own | extras.get(name, {})
        frames.append(
            pl.DataFrame({key: data for key, data in columns.items() if data is not None})
        )
    return pl.concat(frames)


def periods_table(results: Results) -> pl.DataFrame:
    """Each period's size, the model that `selected` chose, and the reason if it was skipped."""
    track = results.tracks.get(SELECTED) or results.tracks[results.models[0]]
    chosen = dict(zip((period.name for period in results.periods), track.fits, strict=True))
    target = results.sample.target
    rows = []
    for period in results.planned:
        row: dict[str, object] = {"period": period.name}
        for side, members in (("train", period.train), ("test", period.test)):
            row[f"{side}_rows"] = len(members)
            if results.task.outcome == "binary":
                row[f"{side}_events"] = int(np.count_nonzero(target[members]))
        selected = None if period.skipped else chosen[period.name].pipeline.name
        rows.append(row | {"selected": selected, "skipped": period.skipped})
    return pl.DataFrame(rows, schema_overrides={"selected": pl.String, "skipped": pl.String})


def tuning_table(results: Results) -> pl.DataFrame:
    """Every setting that was tried, with its loss on the inner predictions."""
    periods = [*(period.name for period in results.periods), "final"]
    return pl.DataFrame(
        {
            "model": name,
            "period": period,
            "parameters": json.dumps(trial.parameters),
            "inner_loss": trial.loss,
            "chosen": place == fit.chosen,
        }
        for name in results.models
        for period, fit in zip(
            periods, [*results.tracks[name].fits, results.tracks[name].final], strict=True
        )
        for place, trial in enumerate(fit.trials)
    ).fill_nan(None)


def model_tables(results: Results) -> dict[str, pl.DataFrame]:
    """What the final fits say about themselves: coefficients, importances and the like."""
    tables = defaultdict(list)
    for name in results.models:
        fit = results.tracks[name].final
        explained = fit.pipeline.estimator.explain(fit.pipeline.labels())
        frames = {title: pl.DataFrame(own, nan_to_null=True) for title, own in explained.items()}
        if fit.recipe.entry.diagnostics:
            with naming_model(name), warnings.catch_warnings(action="ignore", category=FitWarning):
                frames |= diagnose(fit, results.sample)
        for title, frame in frames.items():
            tables[title].append(frame.select(pl.lit(name).alias("model"), pl.all()))
    return {title: pl.concat(frames, how="diagonal_relaxed") for title, frames in tables.items()}


def account_table(results: Results, exclusions: pl.DataFrame) -> pl.DataFrame:
    """What became of the input's rows. The counts add up to the rows read."""
    tested = len(results.tested_once)
    used = {
        "fate": ["tested", "trained on only"],
        "rows": [tested, len(results.sample.row) - tested],
    }
    left_out = exclusions.group_by(fate="reason").agg(rows=pl.len().cast(pl.Int64)).sort("fate")
    return pl.concat(
        [pl.DataFrame(used).with_columns(used=True), left_out.with_columns(used=False)]
    )
