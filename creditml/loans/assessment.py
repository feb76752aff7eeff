"""From a backtest of loans to its tables, and to final pipelines that carry their Z."""

from dataclasses import replace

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

_Tables = dict[str, pl.DataFrame]


def assess(
    scenario: LoanScenario, results: Results, economics: Economics, review: Review
) -> tuple[_Tables, dict[str, Pipeline]]:
    assessor = _Assessor(scenario, results, economics, review)
    tables, z, cutoffs = assessor.tables(), assessor.z, assessor.final_cutoffs
    del assessor  # Its memory then serves the largest table.
    decided = {name: decide(results.tracks[name].predictions, own) for name, own in z.items()}
    tables["predictions"] = predictions_table(results, decided, scenario.data.weight is not None)
    scale = {} if review.grading.given else {"grades": review.grading.limits.tolist()}
    pipelines = {
        name: replace(_with_cutoff(results, name, cutoffs.get(name)), record=scale)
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
        self._policy, self._ledger = Policy.of(scenario), Ledger(results, economics, scenario.seed)
        self._pooled: dict[str, measures.Estimates] = {name: {} for name in results.tracks}
        self._cutoffs: dict[str, list[dict[str, Cutoff]]] = {}  # By model, period and rule.
        self.z: dict[str, Floats] = {}  # Of each tested loan, if anything is decided.
        self.final_cutoffs: dict[str, Cutoff] = {}
        if policy := self._policy:
            by_model = measures.by_fit(
                results, lambda _, fit, __: policy.cutoffs(fit, results.sample, economics)
            )
            for name, (*by_period, final) in by_model.items():
                self._cutoffs[name], self.final_cutoffs[name] = by_period, final[policy.rule]
                self.z[name] = self._ledger.row_cutoffs([own[policy.rule] for own in by_period])

    def tables(self) -> _Tables:
        results, champion = self._results, self._review.champion
        names = sorted(results.tracks, key=lambda name: name != champion)  # The longest first.
        jobs = [(name, work) for name in names for work in (self._ranked, self._graded)]
        done = parallel_map(lambda job: job[1](job[0]), jobs)
        by_model: dict[str, _Tables] = {name: {} for name in results.tracks}
        for (name, _), own in zip(jobs, done, strict=True):
            by_model[name] |= own
        tables = measures.stacked(by_model)
        if swaps := self._swaps():
            tables["swaps"] = pl.concat(swaps)
        tables["comparisons"] = measures.comparisons_table(results, self._pooled)
        tables["interpretability"] = measures.interpretability_table(results, self._pooled)
        return tables

    def _ranked(self, name: str) -> _Tables:
        """The tables that need the loans in order of PD. It keeps what models are compared on."""
        loans, ledger, policy = Ranked(self._tested[name]), self._ledger, self._policy
        self._pooled[name] = measures.estimates(loans)
        tables = {
            "metrics": measures.metrics_table(loans, self._fit_metrics[name]),
            "roc": measures.roc_table(loans),
            "calibration": grades.calibration_table(loans),
            "profit_curve": ledger.profit_curve(loans),
            "cost_ratios": cost_ratios_table(loans),
        }
        if policy:
            tables["decisions"] = ledger.decisions(loans, policy, self._cutoffs[name])
            tables["confusion"] = confusion_table(tables["decisions"], policy.rule)
            booked = tables["decisions"].filter(pl.col("rule") == policy.rule)
            tables["metrics"] = pl.concat([tables["metrics"], *_as_metrics(booked)])
        if name == self._review.champion:
            z = self.final_cutoffs[name].z if policy else None
            tables["z_steps"] = ledger.steps(loans.ranking, z)
        return tables

    def _graded(self, name: str) -> _Tables:
        loans, review = self._tested[name], self._review
        table = grades.grades_table(loans, review.grading, review.settings.correlation)
        approved = self._approved(name) if self.z else None
        return {"grades": table} | review.tables(name, loans, table, approved)

    def _approved(self, name: str) -> Flags:
        return self._tested[name].predictions < self.z[name]

    def _swaps(self) -> list[pl.DataFrame]:
        """The model without hindsight against each incumbent, if anything is decided."""
        *_, expected = self._tested
        return [
            self._ledger.swaps(self._approved(expected), self._approved(entry.name)).select(
                pl.lit(expected).alias("model"), pl.lit(entry.name).alias("against"), pl.all()
            )
            for entry in self._scenario.models
            if self.z and entry.column and entry.name != expected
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
