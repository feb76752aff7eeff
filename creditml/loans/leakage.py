"""The leakage audit of a loan book."""

import numpy as np
import polars as pl

from creditml.backtest.leakage.audit import Audit, audit_columns
from creditml.backtest.leakage.evidence import Outcome
from creditml.backtest.leakage.signs import Words
from creditml.backtest.sample import Sample
from creditml.backtest.table import Table
from creditml.kernels.arrays import Flags
from creditml.loans.labels import LoanLabels
from creditml.loans.vocabulary import outcome_named
from creditml.scenario.loans import LoanScenario

_DAYS_IN_ARREARS = 75  # From the last snapshot before a default: it, and two monthly ones more.
_IMPLAUSIBLE_AUC, _IMPLAUSIBLE_AUC_OF_PANEL = 0.97, 0.995
_UNUSUAL_AUC = 0.9  # Several moderate leaks can pass the audit and reach this together.


def audit_loans(scenario: LoanScenario, table: Table, sample: Sample, labels: LoanLabels) -> Audit:
    """Search for what columns know of the label, and of defaults after the horizon too.

    A recovery marks every default, so it is plainest when later defaults are not counted as good.
    """
    bad, later = sample.target > 0, labels.bad_later[sample.row]
    panel = scenario.target.panel
    rows, counted = ("snapshots", ~_about_to_default(sample)) if panel else ("loans", None)
    outcomes = [Outcome(Words(rows, "went bad"), bad, counted)]
    if later.any():
        outcomes.append(Outcome(Words(rows, "went bad at some time"), bad | later, counted))
    # In a panel, payments and balances are those of the snapshot's own date.
    vocabulary = (lambda _: None) if panel else outcome_named
    return audit_columns(scenario, table, sample, outcomes, vocabulary)


def leakage_notes(scenario: LoanScenario, audit: Audit, metrics: pl.DataFrame) -> list[str]:
    """The audit's notes, led by a warning if the columns together did too well to believe."""
    limit = _IMPLAUSIBLE_AUC_OF_PANEL if scenario.target.panel else _IMPLAUSIBLE_AUC
    pooled = metrics.filter(period="all", sample="test", metric="auc")
    beyond = pooled.filter(pl.col("value") >= limit, pl.col("low").fill_null(1) >= limit - 0.02)
    if beyond.is_empty():
        high = pooled.filter(pl.col("low") >= _UNUSUAL_AUC)
        if high.is_empty() or scenario.target.panel:
            return audit.notes()
        unusual = (
            f"A test AUC above {_UNUSUAL_AUC} is unusual for loans. Check that every feature was "
            f"known on the loan's date, starting with {audit.strongest()}."
        )
        return [unusual, *audit.notes()]
    best = beyond.sort("value", descending=True, maintain_order=True).row(0, named=True)
    cause = (
        "The likely cause is a suspect that data.allow clears."
        if audit.suspects
        else "No column or pair gives the outcome away, so several may do so together, or a "
        f"borrower's rows may be both trained and tested on. Start with {audit.strongest()}."
    )
    warning = (
        f"This result is implausible: {best['model']} has a test AUC of {best['value']:.3f}, and "
        f"what a lender knows in advance rarely gives {limit}. Suspect a leak. {cause}"
    )
    return [warning, *audit.notes()]


def _about_to_default(sample: Sample) -> Flags:
    """The last snapshots before each default, when an account's arrears honestly foretell it."""
    assert sample.groups is not None and sample.dates is not None
    keys = (sample.groups << 32) + sample.dates
    order = np.argsort(keys)
    bad, account = sample.target[order] > 0, sample.groups[order]
    goes_on = np.append(bad[1:] & (account[1:] == account[:-1]), False)
    lasts = np.append(keys[order][bad & ~goes_on], keys.max() + _DAYS_IN_ARREARS)
    return lasts[np.searchsorted(lasts, keys)] - keys < _DAYS_IN_ARREARS
