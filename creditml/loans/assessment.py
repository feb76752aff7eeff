"""From a backtest of loans to its tables, and to final pipelines that carry their Z."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from creditml.backtest import binary_measures as measures
from creditml.backtest.engine import Results
from creditml.backtest.pipeline import Cutoff, Pipeline
from creditml.backtest.tables import predictions_table
from creditml.data.schema import Schema
from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Flags
from creditml.kernels.threads import parallel_map
from creditml.loans import grades
from creditml.loans.booking import Ledger, confusion_table
from creditml.loans.cutoffs import Policy
from creditml.loans.economics import Economics
from creditml.loans.lending import decide
from creditml.loans.review import Review
from creditml.scenario.loans import LoanScenario


class _OneModel(NamedTuple):
    tables: dict[str, pl.DataFrame]
    pooled: measures.Estimates
    decided: dict[str, pl.Series]
    cutoff: Cutoff | None
    approved: Flags | None


def assess(
    scenario: LoanScenario, results: Results, economics: Economics, review: Review
) -> tuple[dict[str, pl.DataFrame], dict[str, Pipeline]]:
    policy, ledger = Policy.of(scenario), Ledger(results, economics, scenario.seed)
    names = sorted(results.tracks, key=lambda name: name != review.champion)  # The longest first.
    assessed = parallel_map(
        lambda name: _assess_one(name, results, economics, policy, ledger, review), names
    )
    by_model = {name: assessed[names.index(name)] for name in results.tracks}
    *_, (expected, last) = by_model.items()
    swaps = [
        ledger.swaps(last.approved, rival).select(pl.lit(entry.name).alias("against"), pl.all())
        for entry in scenario.models
        if entry.column and entry.name != expected
        if last.approved is not None and (rival := by_model[entry.name].approved) is not None
    ]
    last.tables.update({"swaps": pl.concat(swaps)} if swaps else {})
    frames = defaultdict(list)
    for name, one in by_model.items():
        for title, table in one.tables.items():
            frames[title].append(table.select(pl.lit(name).alias("model"), pl.all()))
    tables = {title: pl.concat(parts) for title, parts in frames.items()}
    pooled = {name: one.pooled for name, one in by_model.items()}
    decided = {name: one.decided for name, one in by_model.items()}
    tables["comparisons"] = measures.comparisons_table(results, pooled)
    tables["interpretability"] = measures.interpretability_table(results, pooled)
    tables["predictions"] = predictions_table(results, decided, scenario.data.weight is not None)
    scale = {} if review.scale.given else {"grades": review.scale.limits.tolist()}
    pipelines = {
        name: replace(_with_cutoff(results, name, by_model[name].cutoff), record=scale)
        for name in results.models
    }
    return tables, pipelines


def _assess_one(
    name: str,
    results: Results,
    economics: Economics,
    policy: Policy | None,
    ledger: Ledger,
    review: Review,
) -> _OneModel:
    track = results.tracks[name]
    predictions, ranking = track.predictions, Ranking(track.predictions)
    measured, correlation = measures.measure(results, track, ranking), review.settings.correlation
    tables = {
        "metrics": measured.table,
        "roc": measures.roc_table(results, ranking),
        "grades": grades.grades_table(
            results, review.parts, review.scale, predictions, correlation
        ),
        "calibration": grades.calibration_table(results, predictions, ranking),
        "profit_curve": ledger.profit_curve(predictions, ranking),
        "cost_ratios": ledger.cost_ratios(ranking),
    }
    decided, cutoff, approved = {}, None, None
    if policy is not None:
        *cutoffs, final = [
            policy.cutoffs(fit, results.sample, economics) for fit in (*track.fits, track.final)
        ]
        tables["decisions"] = ledger.decisions(track, ranking, policy, cutoffs)
        tables["confusion"] = confusion_table(tables["decisions"], policy.rule)
        booked = tables["decisions"].filter(pl.col("rule") == policy.rule)
        tables["metrics"] = pl.concat([measured.table, *_as_metrics(booked)])
        z = ledger.row_cutoffs([by_rule[policy.rule] for by_rule in cutoffs])
        decided, cutoff, approved = decide(predictions, z), final[policy.rule], predictions < z
    if name == review.champion:
        tables["z_steps"] = ledger.steps(ranking, cutoff.z if cutoff else None)
    tables |= review.tables(name, tables["grades"], approved)
    return _OneModel(tables, measured.pooled, decided, cutoff, approved)


def _as_metrics(booked: pl.DataFrame) -> list[pl.DataFrame]:
    """The deciding rule's results, as rows of the metrics table."""

    def limit(name: str) -> pl.Expr:
        return pl.col(name) if name in booked.columns else pl.lit(None, pl.Float64)

    return [
        booked.select(
            "period",
            sample=pl.lit("test"),
            metric=pl.lit(metric),
            value=pl.col(metric),
            low=limit(f"{metric}_low"),
            high=limit(f"{metric}_high"),
        )
        for metric in ("approval_rate", "bad_rate", "profit", "cash")
        if metric in booked.columns
    ]


def _with_cutoff(results: Results, name: str, cutoff: Cutoff | None) -> Pipeline:
    """The final pipeline, with its Z and with any cost columns that the Z reads."""
    pipeline, whole = results.tracks[name].final.pipeline, results.sample.schema
    features = dict(pipeline.schema.features)
    for column in cutoff.columns() if cutoff else []:
        features.setdefault(column, "number")
    schema = Schema(features, whole.derive, whole.operands, whole.date_format).only(features)
    return replace(pipeline, schema=schema, cutoff=cutoff)
