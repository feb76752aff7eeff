"""Loans, as the run sees them."""

from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from creditml.backtest.domain import Assessment
from creditml.backtest.engine import Results
from creditml.backtest.leakage.audit import Audit
from creditml.backtest.sample import Sample, build_sample
from creditml.backtest.table import Table
from creditml.backtest.task import Task
from creditml.kernels.arrays import Ints
from creditml.loans.assessment import assess
from creditml.loans.economics import Economics, read_economics
from creditml.loans.labels import label_loans
from creditml.loans.leakage import audit_loans, leakage_notes
from creditml.loans.review import Breakdowns, Review
from creditml.loans.vintages import vintages_table
from creditml.scenario.loans import LoanScenario, Validation
from creditml.scenario.model_entry import ModelEntry
from creditml.scenario.sections import Inner

_LEAST_GIVEN = 10
LOANS = Task("loans", "binary", class_names=("good loans", "bad loans"))


class _GivenPds(Task):
    """Nothing is fitted, so a book with few defaults or none can be tested."""

    def shortage(self, sample: Sample, rows: Ints, inner: Inner) -> str | None:
        return None if len(rows) >= _LEAST_GIVEN else super().shortage(sample, rows, inner)


def default_models() -> list[ModelEntry]:
    kinds = ("logistic", "scorecard", "forest", "boosting", "neural_net", "blend")
    return [ModelEntry(kind=kind, name=kind) for kind in kinds]


@dataclass(frozen=True)
class LoanBook:
    scenario: LoanScenario
    sample: Sample
    audit: Audit
    economics: Economics
    breakdowns: Breakdowns
    vintages: pl.DataFrame | None
    task: Task = LOANS

    def assess(self, results: Results, champion: str) -> Assessment:
        review = Review(self.scenario, results, self.breakdowns, champion)
        tables, pipelines = assess(self.scenario, results, self.economics, review)
        if self.vintages is not None:
            tables["vintages"] = self.vintages
        tested = results.tested_once
        counts = {
            "tested_events": int(np.count_nonzero(self.sample.target[tested])),
            "tested_with_cash": int(np.count_nonzero(self.economics.has_cash[tested])),
        }
        cutoffs = {name: one.cutoff and asdict(one.cutoff) for name, one in pipelines.items()}
        notes = leakage_notes(self.scenario, self.audit, tables["metrics"])
        facts = {
            "cutoffs": cutoffs,
            "validation": review.settings.model_dump(),
            "pds_are_given": self.scenario.pds_are_given,
        }
        return Assessment(tables, pipelines, notes, counts, facts)


def prepare(scenario: LoanScenario, table: Table) -> LoanBook:
    labels = label_loans(scenario, table)
    named = pl.DataFrame(
        [table.frame[name] for name in scenario.other_columns()]
    )  # Features leave.
    sample = build_sample(scenario, table, labels.labels)
    economics = read_economics(scenario.costs, table.frame, sample, labels)
    breakdowns = Breakdowns.of(scenario.validation or Validation(), named, sample)
    vintages = None
    if scenario.target.default_date:
        vintages = vintages_table(scenario.target, table, sample, economics.bad_later)
    audit = audit_loans(scenario, table, sample, labels)
    task = _GivenPds(**asdict(LOANS)) if scenario.pds_are_given else LOANS
    return LoanBook(scenario, sample, audit, economics, breakdowns, vintages, task)
