"""Booking cut-offs on the tested loans: who is approved, and what that earns."""

from typing import Any

import numpy as np
import polars as pl

from creditml.backtest.engine import Results, Track
from creditml.backtest.pipeline import Cutoff
from creditml.evaluation import thresholds
from creditml.evaluation.bootstrap import Bootstrap
from creditml.evaluation.classification import confusion_rates, ratio
from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Flags, Floats
from creditml.loans.cutoffs import Policy
from creditml.loans.economics import Economics
from creditml.loans.grades import rounded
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
        share = len(results.tested_once) / len(
            tested
        )  # A bootstrap tests the book many times over.
        self._weight = share * sample.weight[tested]
        self._bad = self._weight * sample.target[tested]
        self._bad_later = self._weight * economics.bad_later[tested]
        self._earnings = {
            basis: share * money[tested] for basis, money in economics.earnings.items()
        }
        self._bootstrap = Bootstrap(len(tested), sample.groups_of(tested), seed)
        period, count = results.period_of_tested, len(results.periods)
        self._all_approved = {
            basis: self._bootstrap.sums(money, period, count)
            for basis, money in self._earnings.items()
        }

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
        self, track: Track, ranking: Ranking, policy: Policy, cutoffs: list[dict[str, Cutoff]]
    ) -> pl.DataFrame:
        """Every rule, then the baselines, booked by period and pooled."""
        rules = {
            rule: (policy.describe(rule), [by_rule[rule] for by_rule in cutoffs])
            for rule in cutoffs[0]
        }
        constants = {"approve_all": ("Approve all", np.inf), "half": ("Z = 0.5", 0.5)}
        for basis, money in self._earnings.items():
            words = f"Best single Z in hindsight, for {_HINDSIGHT[basis]}"
            constants[f"hindsight_{basis}"] = (words, thresholds.most_profitable(ranking, money))
        for rule, (words, z) in constants.items():
            rules[rule] = (words, [Cutoff(rule, z)] * len(cutoffs))
        return pl.concat(
            self._book(track.predictions, by_period).select(
                pl.lit(rule).alias("rule"), pl.lit(words).alias("description"), pl.all()
            )
            for rule, (words, by_period) in rules.items()
        )

    def profit_curve(self, predictions: Floats, ranking: Ranking) -> pl.DataFrame:
        """What one Z for all periods would have done, from declining all to approving all."""
        approved = ranking.below(self._weight)
        shares = 1 - np.linspace(1, 0, _CURVE_POINTS) ** 1.5  # Denser where few are declined.
        places = np.searchsorted(approved[1:], shares[1:-1] * approved[-1])
        top = min(float(f"{ranking.scores[-1] * 1.01:.3g}"), 1.0)
        grid = np.unique([0.0, *rounded(ranking.scores[places]), top])
        step = np.searchsorted(grid, predictions, side="right")  # The first Z that approves a loan.
        cells = len(grid) + 1
        loans, bad = (
            np.bincount(step, part, cells).cumsum()[:-1] for part in (self._weight, self._bad)
        )
        columns = {"z": grid, "approval_rate": loans / approved[-1], "bad_rate": ratio(bad, loans)}
        for basis, money in self._earnings.items():
            sums = self._bootstrap.sums(money, step, cells).cumsum(axis=1)
            columns |= self._bands(basis, sums[:, :-1], sums[:, -1:])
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
        taken = count[np.searchsorted(ranking.scores, grid)].tolist()
        least = LEAST_BORROWERS * loans / len(results.tested_once)
        for step in rounded(ranking.scores[places]):
            under = count[np.searchsorted(ranking.scores, step)]
            if min(abs(under - other) for other in taken) >= least:
                grid.append(step)
                taken.append(under)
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
            return np.concatenate([sums, sums[..., 2:3] - sums[..., 1:2]], axis=-1)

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

    def cost_ratios(self, ranking: Ranking) -> pl.DataFrame:
        """The break-even Z when a bad loan costs as much as so many good ones earn."""
        ratios = np.array(_COST_RATIOS)
        z = thresholds.break_even(1.0, ratios * 1.0)
        places = np.searchsorted(ranking.scores, z)
        loans, bad = ranking.below(self._weight), ranking.below(self._bad)
        columns = {
            "cost_ratio": ratios,
            "z": z,
            "approval_rate": loans[places] / loans[-1],
            "bad_rate": ratio(bad[places], loans[places]),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def _book(self, predictions: Floats, cutoffs: list[Cutoff]) -> pl.DataFrame:
        results, count = self._results, len(cutoffs)
        approved = (predictions < self.row_cutoffs(cutoffs)) * 1.0
        starts = [part.start for part in list(results.parts.values())[1:]]

        def totals(values: Floats) -> Floats:
            return _pooled_first(np.add.reduceat(values, starts))

        z = np.array([cutoff.z for cutoff in cutoffs], np.float64)
        z[np.isinf(z)] = np.nan
        loans, taken = totals(self._weight), totals(approved * self._weight)
        bad = totals(approved * self._bad)
        columns: dict[str, Any] = {
            "period": list(results.parts),
            "z": np.append(z[0] if np.ptp(z) == 0 else np.nan, z),
            "loans": loans,
            "approved": taken,
            "approved_bad": bad,
            "approved_bad_later": totals(approved * self._bad_later),
            "approval_rate": taken / loans,
            "bad_rate": ratio(bad, taken),
        }
        for basis, money in self._earnings.items():
            sums = self._bootstrap.sums(approved * money, results.period_of_tested, count)
            columns |= self._bands(
                basis, _pooled_first(sums), _pooled_first(self._all_approved[basis])
            )
        return pl.DataFrame(columns, nan_to_null=True)

    def _bands(self, basis: str, sums: Floats, all_approved: Floats) -> dict[str, Floats]:
        """The totals and their gains over approving all, each with its limits."""
        return {
            name + suffix: values
            for name, part in ((basis, sums), (f"{basis}_gain", sums - all_approved))
            for suffix, values in zip(
                ("", "_low", "_high"), self._bootstrap.band(part), strict=True
            )
        }


def _pooled_first(by_period: Floats) -> Floats:
    return np.concatenate([by_period.sum(axis=-1, keepdims=True), by_period], axis=-1)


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
