"""Setting Z by each rule, from one fit's inner predictions."""

from dataclasses import dataclass

import numpy as np

from creditml.backtest.pipeline import Cutoff
from creditml.backtest.sample import Sample
from creditml.backtest.training import Fit
from creditml.evaluation import thresholds
from creditml.evaluation.ranking import Ranking
from creditml.loans.economics import Economics
from creditml.scenario.loans import Costs, LoanScenario, Threshold

# For the rules that are booked only for comparison, when the scenario gives them no value.
_SHARE_APPROVED = 0.8
_SHARE_OF_BAD_RATE = 0.75


@dataclass(frozen=True)
class Policy:
    """The rule that decides, and what it and the others need."""

    rule: str
    values: dict[str, float]
    costs: Costs | None
    basis: str | None  # The earnings that the profit rule maximises.

    @classmethod
    def of(cls, scenario: LoanScenario) -> "Policy | None":
        """None when the scenario has neither costs nor a rule: then nothing is decided."""
        costs, threshold = scenario.costs, scenario.threshold or Threshold()
        if costs is None and scenario.threshold is None:
            return None
        values = {str(rule): value for rule, value in threshold.compare.items()}
        if threshold.value is not None:
            values[threshold.rule] = threshold.value
        basis = "profit" if costs and costs.lgd is not None else None
        if costs and costs.realised and not scenario.point_in_time:
            basis = "cash"
        return cls(threshold.rule, values, costs, basis)

    def cutoffs(self, fit: Fit, sample: Sample, economics: Economics) -> dict[str, Cutoff]:
        """Every rule that can be set, the deciding one first."""
        rows, ranking = fit.inner_rows, Ranking(fit.inner_predictions)
        target, weight = sample.target[rows], sample.weight[rows]
        rules = []
        if self.basis:
            earnings = economics.earnings[self.basis][rows]
            rules.append(Cutoff("profit", thresholds.most_profitable(ranking, earnings)))
        if self.costs and self.costs.margin is not None and self.costs.lgd is not None:
            rules.append(_break_even(self.costs.margin, self.costs.lgd))
        if "fixed" in self.values:
            rules.append(Cutoff("fixed", self.values["fixed"]))
        share = self.values.get("approval_rate", _SHARE_APPROVED)
        rules.append(Cutoff("approval_rate", thresholds.approving_share(ranking, weight, share)))
        cap = self.values.get("bad_rate", _SHARE_OF_BAD_RATE * np.average(target, weights=weight))
        rules.append(Cutoff("bad_rate", thresholds.capping_bad_rate(ranking, target, weight, cap)))
        return {cutoff.rule: cutoff for cutoff in sorted(rules, key=lambda c: c.rule != self.rule)}

    def describe(self, rule: str) -> str:
        """A rule in a few words, with its value."""
        value = self.values.get(rule)
        if rule == "profit":
            return (
                "Most cash in training"
                if self.basis == "cash"
                else "Most assumed profit in training"
            )
        if rule == "approval_rate":
            return f"Approve {100 * (_SHARE_APPROVED if value is None else value):g}%"
        if rule == "bad_rate":
            cap = (
                f"{_SHARE_OF_BAD_RATE:.0%} of the book's" if value is None else f"{100 * value:g}%"
            )
            return f"Bad rate at most {cap}"
        return f"Fixed Z = {value:g}" if rule == "fixed" else "Break-even PD"


def _break_even(margin: float | str, lgd: float | str) -> Cutoff:
    if isinstance(margin, str) or isinstance(lgd, str):
        return Cutoff("break_even", None, margin, lgd)
    return Cutoff("break_even", float(thresholds.break_even(margin, lgd)))
