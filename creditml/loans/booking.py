"""Booking cut-offs on the tested loans: who is approved, and what that earns."""

from typing import Any

import numpy as np
import polars as pl

from creditml.backtest.engine import Results
from creditml.backtest.pipeline import Cutoff
from creditml.evaluation import thresholds
from creditml.evaluation.binary import Ranked
from creditml.evaluation.bootstrap import Bootstrap
from creditml.evaluation.cells import edges_reached
from creditml.evaluation.classification import confusion_rates, ratio
from creditml.evaluation.quantiles import rounded
from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Flags, Floats
from creditml.loans.cutoffs import Policy
from creditml.loans.economics import Economics
from creditml.loans.segments import LEAST_BORROWERS

_CURVE_POINTS, _STEPS = 80, 200
_SWAPS = ["both decline", "swapped out", "swapped in", "both approve", "net"]
_COST_RATIOS = (1, 2, 5, 10, 19, 50, 100)
_HINDSIGHT = {"profit": "assumed profit", "cash": "cash"}


class Ledger:
    """The tested loans, with one set of bootstrap draws for every model and rule."""

    def __init__(self, results: Results, economics: Economics, seed: int) -> None:
        sample, tested = results.sample, results.tested
        self._results, self._economics = results, economics
        share = len(results.tested_once) / len(tested)  # A bootstrap tests the book many times.
        self._weight = share * sample.weight[tested]
        self._bad = self._weight * sample.target[tested]
        self._bad_later = self._weight * economics.bad_later[tested]
        self._earnings = {
            basis: share * money[tested] for basis, money in economics.earnings.items()
        }
        self._bootstrap = Bootstrap(len(tested), sample.groups_of(tested), seed)

    def row_cutoffs(self, cutoffs: list[Cutoff]) -> Floats:
        """Each tested loan's Z, from each period's cut-off."""
        columns = self._economics.columns
        return np.concatenate(
            [
                cutoff.of_rows({name: columns[name][rows] for name in cutoff.columns()}, len(rows))
                for cutoff, rows in zip(
                    cutoffs, (p.test for p in self._results.periods), strict=True
                )
            ]
        )

    def decisions(
        self, loans: Ranked, policy: Policy, cutoffs: list[dict[str, Cutoff]]
    ) -> pl.DataFrame:
        """Every rule, then the baselines, booked by period and pooled."""
        rules = {
            rule: (policy.describe(rule), [by_rule[rule] for by_rule in cutoffs])
            for rule in cutoffs[0]
        }
        constants = {"approve_all": ("Approve all", np.inf), "half": ("Z = 0.5", 0.5)}
        for basis, money in self._earnings.items():
            words = f"Best single Z in hindsight, for {_HINDSIGHT[basis]}"
            constants[f"hindsight_{basis}"] = (
                words,
                thresholds.most_profitable(loans.ranking, money),
            )
        for rule, (words, z) in constants.items():
            rules[rule] = (words, [Cutoff(rule, z)] * len(cutoffs))
        counts, earned = zip(
            *(self._book(loans.predictions, by_period) for _, by_period in rules.values()),
            strict=True,
        )
        periods = list(self._results.parts)
        columns: dict[str, Any] = {
            "rule": [rule for rule in rules for _ in periods],
            "description": [words for words, _ in rules.values() for _ in periods],
            "period": periods * len(rules),
            **{name: np.concatenate([own[name] for own in counts]) for name in counts[0]},
        }
        for basis in self._earnings:
            columns |= self._bands(basis, np.concatenate([own[basis] for own in earned], axis=1))
        return pl.DataFrame(columns, nan_to_null=True)

    def profit_curve(self, loans: Ranked) -> pl.DataFrame:
        """What one Z for all periods would have done, from declining all to approving all."""
        below, scores = loans.weight_below, loans.ranking.scores
        shares = 1 - np.linspace(1, 0, _CURVE_POINTS) ** 1.5  # Denser where few are declined.
        places = np.searchsorted(below[1:], shares[1:-1] * below[-1])
        top = min(float(f"{scores[-1] * 1.01:.3g}"), 1.0)
        grid = np.unique([0.0, *rounded(scores[places]), top])
        columns = {"z": grid, **_rates_at(loans, grid)}
        step = edges_reached(loans.predictions, grid)  # The first Z that approves a loan.
        for basis, money in self._earnings.items():
            sums = self._bootstrap.sums(money, step, len(grid) + 1).cumsum(axis=0)
            columns |= self._bands(basis, np.array([sums[:-1], sums[:-1] - sums[-1]]))
        return pl.DataFrame(columns, nan_to_null=True)

    def steps(self, ranking: Ranking, z: float | None) -> pl.DataFrame:
        """Totals of the loans approved at each Z, from which any LGD and margin give a profit.

        `z` is a step. The others are spaced so that no difference of two describes a few loans.
        """
        results, loans = self._results, len(self._weight)
        count = ranking.below(np.ones(loans))
        places = np.searchsorted(count[1:], np.arange(1, _STEPS) / _STEPS * loans)
        top = max(1.0, float(np.nextafter(ranking.scores[-1], 2)))
        grid = [0.0, top] if z is None else [0.0, z, top]
        fixed, latest = count[np.searchsorted(ranking.scores, grid)].tolist(), 0.0
        least = LEAST_BORROWERS * loans / len(results.tested_once)
        for step in rounded(ranking.scores[places]):
            under = count[np.searchsorted(ranking.scores, step)]
            if min(abs(under - other) for other in (*fixed, latest)) >= least:
                grid.append(step)
                latest = under
        exposure = np.broadcast_to(self._economics.exposure, len(results.sample.row))[
            results.tested
        ]
        good = self._weight - self._bad
        values = {"good": good, "bad": self._bad}
        values |= {"good_exposure": good * exposure, "bad_exposure": self._bad * exposure}
        if (profit := self._earnings.get("profit")) is not None:
            values |= {"income": profit * (good > 0), "loss": -profit * (self._bad > 0)}
        if "cash" in self._earnings:
            values["cash"] = self._earnings["cash"]
        places = np.searchsorted(ranking.scores, steps := np.unique(grid))
        totals = {name: ranking.below(own)[places] for name, own in values.items()}
        return pl.DataFrame({"z": steps} | totals)

    def swaps(self, approved: Flags, rival: Flags) -> pl.DataFrame:
        """The loans by which of two models approves them. `net` is swapped in less swapped out."""

        def with_net(sums: Floats) -> Floats:
            return np.concatenate([sums, sums[2:3] - sums[1:2]])

        cell = 2 * approved.astype(np.int64) + rival
        loans, bad = (
            np.bincount(cell, part, 4).astype(np.float64) for part in (self._weight, self._bad)
        )
        columns = {"loans": with_net(loans), "bad": with_net(bad)}
        columns["bad_rate"] = np.append(ratio(bad, loans), np.nan)
        for basis, money in self._earnings.items():
            band = self._bootstrap.band(with_net(self._bootstrap.sums(money, cell, 4)))
            columns |= dict(zip((basis, f"{basis}_low", f"{basis}_high"), band, strict=True))
        return pl.DataFrame({"swap": _SWAPS, **columns}, nan_to_null=True)

    def _book(
        self, predictions: Floats, cutoffs: list[Cutoff]
    ) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """One rule's counts, and its money as `_bands` takes it: pooled, and then by period."""
        periods = len(cutoffs)
        cells = self._results.period_of_tested * 2 + (predictions < self.row_cutoffs(cutoffs))

        def parted(values: Floats) -> Floats:
            """(Declined, approved) x periods x bundles."""
            sums = self._bootstrap.sums(values, cells, 2 * periods).reshape(periods, 2, -1)
            return np.concatenate([sums.sum(axis=0, keepdims=True), sums]).swapaxes(0, 1)

        (declined, taken), (_, bad), (_, bad_later) = (
            parted(values).sum(axis=2) for values in (self._weight, self._bad, self._bad_later)
        )
        z = np.array([cutoff.z for cutoff in cutoffs], np.float64)
        z[np.isinf(z)] = np.nan
        counts = {
            "z": np.append(z[0] if np.ptp(z) == 0 else np.nan, z),
            "loans": declined + taken,
            "approved": taken,
            "approved_bad": bad,
            "approved_bad_later": bad_later,
            "approval_rate": taken / (declined + taken),
            "bad_rate": ratio(bad, taken),
        }
        money = {basis: parted(values) for basis, values in self._earnings.items()}
        return counts, {basis: np.array([own[1], 0 - own[0]]) for basis, own in money.items()}

    def _bands(self, basis: str, sums: Floats) -> dict[str, Floats]:
        """Columns with limits. `sums` is (money, its gain over approving all) x lines x bundles."""
        band = self._bootstrap.band(sums)
        return {
            name + suffix: band[end, place]
            for place, name in enumerate((basis, f"{basis}_gain"))
            for end, suffix in enumerate(("", "_low", "_high"))
        }


def cost_ratios_table(loans: Ranked) -> pl.DataFrame:
    """The break-even Z when a bad loan costs as much as so many good ones earn."""
    ratios = np.array(_COST_RATIOS)
    z = thresholds.break_even(1.0, ratios * 1.0)
    return pl.DataFrame({"cost_ratio": ratios, "z": z, **_rates_at(loans, z)}, nan_to_null=True)


def _rates_at(loans: Ranked, z: Floats) -> dict[str, Floats]:
    places, below = np.searchsorted(loans.ranking.scores, z), loans.weight_below
    return {
        "approval_rate": below[places] / below[-1],
        "bad_rate": ratio(loans.events_below[places], below[places]),
    }


def confusion_table(decisions: pl.DataFrame, rule: str) -> pl.DataFrame:
    """The deciding rule's confusion matrix, pooled and by period. A decline predicts a default."""
    booked, everyone = (decisions.filter(rule=name) for name in (rule, "approve_all"))
    parts = (
        booked["approved"],
        booked["approved_bad"],
        everyone["approved"],
        everyone["approved_bad"],
    )
    approved, missed, loans, bad = (part.to_numpy() for part in parts)
    counts = {
        "declined_bad": bad - missed,
        "approved_bad": missed,
        "declined_good": np.maximum(loans - bad - (approved - missed), 0),
        "approved_good": approved - missed,
    }
    columns = {"period": booked["period"], **counts, **confusion_rates(*counts.values())}
    return pl.DataFrame(columns, nan_to_null=True)
