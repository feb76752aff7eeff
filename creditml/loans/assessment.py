"""From a backtest of loans to its tables, and to final pipelines that carry their Z."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from creditml.backtest import binary_measures as measures
from creditml.backtest.engine import Results
from creditml.backtest.pipeline import Cutoff, Pipeline
from creditml.backtest.tables import predictions_table
from creditml.data.schema import Schema
from creditml.evaluation.binary import Ranked
from creditml.kernels.arrays import Flags, Floats
from creditml.kernels.threads import parallel_map
from creditml.loans import grades
from creditml.loans.booking import Ledger, confusion_table, cost_ratios_table
from creditml.loans.cutoffs import Policy
from creditml.loans.economics import Economics
from creditml.loans.lending import decide
from creditml.loans.review import Review
from creditml.scenario.loans import LoanScenario


class _OneModel(NamedTuple):
    tables: dict[str, pl.DataFrame]
    pooled: measures.Estimates
    z: Floats | None  # Of each tested loan.
    cutoff: Cutoff | None


def assess(
    scenario: LoanScenario, results: Results, economics: Economics, review: Review
) -> tuple[dict[str, pl.DataFrame], dict[str, Pipeline]]:
    tables, z, cutoffs = _Assessor(scenario, results, economics, review).assess_all()
    # The largest table is made last, when the memory of the others' working is free.
    decided = {name: decide(results.tracks[name].predictions, own) for name, own in z.items()}
    tables["predictions"] = predictions_table(results, decided, scenario.data.weight is not None)
    scale = {} if review.grading.given else {"grades": review.grading.limits.tolist()}
    pipelines = {
        name: replace(_with_cutoff(results, name, cutoffs[name]), record=scale)
        for name in results.models
    }
    return tables, pipelines


class _Assessor:
    """What the models' tables share."""

    def __init__(
        self, scenario: LoanScenario, results: Results, economics: Economics, review: Review
    ) -> None:
        self._scenario, self._results, self._review = scenario, results, review
        self._tested = measures.tested_rows(results)
        self._fit_metrics = measures.fit_metrics(results, self._tested)
        self._policy = policy = Policy.of(scenario)
        self._cutoffs = measures.by_fit(
            results,
            lambda _, fit, __: policy.cutoffs(fit, results.sample, economics) if policy else {},
        )
        self._ledger = Ledger(results, economics, scenario.seed)

    def assess_all(
        self,
    ) -> tuple[dict[str, pl.DataFrame], dict[str, Floats], dict[str, Cutoff | None]]:
        """The tables, and by model the tested loans' Z and the final cut-off."""
        results, champion = self._results, self._review.champion
        names = sorted(results.tracks, key=lambda name: name != champion)  # The longest first.
        assessed = dict(zip(names, parallel_map(self._assess_one, names), strict=True))
        by_model = {name: assessed[name] for name in results.tracks}
        z = {name: one.z for name, one in by_model.items() if one.z is not None}
        tables = measures.stacked({name: one.tables for name, one in by_model.items()})
        if swaps := self._swaps(z):
            tables["swaps"] = pl.concat(swaps)
        pooled = {name: one.pooled for name, one in by_model.items()}
        tables["comparisons"] = measures.comparisons_table(results, pooled)
        tables["interpretability"] = measures.interpretability_table(results, pooled)
        return tables, z, {name: one.cutoff for name, one in by_model.items()}

    def _assess_one(self, name: str) -> _OneModel:
        loans, ledger, policy, review = self._tested[name], self._ledger, self._policy, self._review
        ranked = Ranked(loans)
        tables = {
            "metrics": measures.metrics_table(ranked, self._fit_metrics[name]),
            "roc": measures.roc_table(ranked),
            "grades": grades.grades_table(loans, review.grading, review.settings.correlation),
            "calibration": grades.calibration_table(ranked),
            "profit_curve": ledger.profit_curve(ranked),
            "cost_ratios": cost_ratios_table(ranked),
        }
        z, cutoff = None, None
        if policy is not None:
            *cutoffs, final = self._cutoffs[name]
            tables["decisions"] = ledger.decisions(ranked, policy, cutoffs)
            tables["confusion"] = confusion_table(tables["decisions"], policy.rule)
            booked = tables["decisions"].filter(pl.col("rule") == policy.rule)
            tables["metrics"] = pl.concat([tables["metrics"], *_as_metrics(booked)])
            z = ledger.row_cutoffs([by_rule[policy.rule] for by_rule in cutoffs])
            cutoff = final[policy.rule]
        if name == review.champion:
            tables["z_steps"] = ledger.steps(ranked.ranking, cutoff.z if cutoff else None)
        pooled = measures.estimates(ranked)
        del ranked  # The review needs none of its arrays.
        approved = None if z is None else loans.predictions < z
        tables |= review.tables(name, loans, tables["grades"], approved)
        return _OneModel(tables, pooled, z, cutoff)

    def _swaps(self, z: dict[str, Floats]) -> list[pl.DataFrame]:
        """The model without hindsight against each incumbent, if anything is decided."""
        *_, expected = self._tested

        def approved(name: str) -> Flags:
            return self._tested[name].predictions < z[name]

        return [
            self._ledger.swaps(approved(expected), approved(entry.name)).select(
                pl.lit(expected).alias("model"), pl.lit(entry.name).alias("against"), pl.all()
            )
            for entry in self._scenario.models
            if z and entry.column and entry.name != expected
        ]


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
