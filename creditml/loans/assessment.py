"""From a backtest of loans to its tables, and to final pipelines that carry their Z."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from creditml.backtest import binary_measures as measures
from creditml.backtest.engine import Results
from creditml.backtest.pipeline import Cutoff, Pipeline
from creditml.backtest.tables import predictions_table
from creditml.data.schema import Schema
from creditml.evaluation.ranking import Ranking
from creditml.kernels.threads import parallel_map
from creditml.loans import grades
from creditml.loans.booking import Ledger
from creditml.loans.cutoffs import Policy
from creditml.loans.economics import Economics
from creditml.loans.lending import decide
from creditml.scenario.loans import LoanScenario


class _OneModel(NamedTuple):
    tables: dict[str, pl.DataFrame]
    pooled: measures.Estimates
    decided: dict[str, pl.Series]
    cutoff: Cutoff | None


def assess(
    scenario: LoanScenario, results: Results, economics: Economics
) -> tuple[dict[str, pl.DataFrame], dict[str, Pipeline]]:
    policy, ledger = Policy.of(scenario), Ledger(results, economics, scenario.seed)
    assessed = parallel_map(
        lambda name: _assess_one(name, results, economics, policy, ledger), results.tracks
    )
    by_model = dict(zip(results.tracks, assessed, strict=True))
    tables = {
        title: pl.concat(
            one.tables[title].with_columns(model=pl.lit(name)).select("model", pl.exclude("model"))
            for name, one in by_model.items()
        )
        for title in assessed[0].tables
    }
    pooled = {name: one.pooled for name, one in by_model.items()}
    decided = {name: one.decided for name, one in by_model.items()}
    tables["comparisons"] = measures.comparisons_table(results, pooled)
    tables["predictions"] = predictions_table(results, decided, scenario.data.weight is not None)
    pipelines = {
        name: _with_cutoff(results, name, by_model[name].cutoff) for name in results.models
    }
    return tables, pipelines


def _assess_one(
    name: str, results: Results, economics: Economics, policy: Policy | None, ledger: Ledger
) -> _OneModel:
    track = results.tracks[name]
    predictions, ranking = track.predictions, Ranking(track.predictions)
    measured = measures.measure(results, track, ranking)
    tables = {
        "metrics": measured.table,
        "roc": measures.roc_table(results, ranking),
        "grades": grades.grades_table(results, predictions),
        "calibration": grades.calibration_table(results, predictions, ranking),
        "profit_curve": ledger.profit_curve(predictions, ranking),
        "cost_ratios": ledger.cost_ratios(ranking),
    }
    if policy is None:
        return _OneModel(tables, measured.pooled, {}, None)
    *cutoffs, final = [
        policy.cutoffs(fit, results.sample, economics) for fit in (*track.fits, track.final)
    ]
    tables["decisions"] = ledger.decisions(track, ranking, policy, cutoffs)
    booked = tables["decisions"].filter(pl.col("rule") == policy.rule)
    tables["metrics"] = pl.concat([measured.table, *_as_metrics(booked)])
    z = ledger.row_cutoffs([by_rule[policy.rule] for by_rule in cutoffs])
    return _OneModel(tables, measured.pooled, decide(predictions, z), final[policy.rule])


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
