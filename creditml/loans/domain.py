"""Loans, as the run sees them."""

from dataclasses import asdict, dataclass

import numpy as np

from creditml.backtest.domain import Assessment
from creditml.backtest.engine import Results
from creditml.backtest.leakage.audit import Audit
from creditml.backtest.sample import Sample, build_sample
from creditml.backtest.table import Table
from creditml.backtest.task import Task
from creditml.loans.assessment import assess
from creditml.loans.economics import Economics, read_economics
from creditml.loans.labels import label_loans
from creditml.loans.leakage import audit_loans, leakage_notes
from creditml.scenario.loans import LoanScenario
from creditml.scenario.model_entry import ModelEntry

LOANS = Task("loans", "binary", class_names=("good loans", "bad loans"))


def default_models() -> list[ModelEntry]:
    kinds = ("logistic", "scorecard", "forest", "boosting", "neural_net", "blend")
    return [ModelEntry(kind=kind, name=kind) for kind in kinds]


@dataclass(frozen=True)
class LoanBook:
    scenario: LoanScenario
    sample: Sample
    audit: Audit
    economics: Economics
    task: Task = LOANS

    def assess(self, results: Results, champion: str) -> Assessment:
        tables, pipelines = assess(self.scenario, results, self.economics)
        tested = results.tested_once
        counts = {
            "tested_events": int(np.count_nonzero(self.sample.target[tested])),
            "tested_with_cash": int(np.count_nonzero(self.economics.has_cash[tested])),
        }
        cutoffs = {name: one.cutoff and asdict(one.cutoff) for name, one in pipelines.items()}
        notes = leakage_notes(self.scenario, self.audit, tables["metrics"])
        return Assessment(tables, pipelines, notes, counts, {"cutoffs": cutoffs})


def prepare(scenario: LoanScenario, table: Table) -> LoanBook:
    labels = label_loans(scenario, table)
    sample = build_sample(scenario, table, labels.labels)
    economics = read_economics(scenario.costs, table.frame, sample, labels)
    return LoanBook(scenario, sample, audit_loans(scenario, table, sample, labels), economics)
