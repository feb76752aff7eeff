"""One model's PDs under every test, in each period and pooled."""

from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.binary_measures import scored
from creditml.backtest.engine import Track
from creditml.evaluation import metrics, stability, validation
from creditml.evaluation.cells import tally
from creditml.evaluation.metrics import Scored
from creditml.evaluation.ranking import Ranking
from creditml.evaluation.validation import Verdict
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.threads import parallel_map
from creditml.loans.grades import rates
from creditml.loans.scale import Grading
from creditml.scenario.loans import LoanScenario, Validation

_CORRELATIONS = (0.0, 0.05, 0.1, 0.2)
_NO_REFERENCE = "there is no development sample or earlier period to compare with"
_COLUMNS = {
    **dict.fromkeys(("period", "test"), pl.String),
    **dict.fromkeys(("statistic", "p_value", "reference"), pl.Float64),
    **dict.fromkeys(("note", "light"), pl.String),
}


class _Tally(NamedTuple):
    shares: Floats  # Grades x (good, bad), summing to 1.
    size: float  # Effective.

    @classmethod
    def of(cls, loans: Scored, grades: Ints, count: int) -> "_Tally":
        by_grade, weight = tally(loans, grades, count).weight, loans.weight
        units = weight if loans.groups is None else np.bincount(loans.groups, weight)
        return cls(by_grade / by_grade.sum(), float(units.sum() ** 2 / metrics.dot(units, units)))

    def auc(self) -> float | None:
        grades, target = np.indices(self.shares.shape).reshape(2, -1) * 1.0
        estimate = metrics.auc(Ranking(grades), target, self.shares.ravel(), False)
        return estimate.value if estimate else None


def tests_table(
    scenario: LoanScenario, loans: Scored, grading: Grading, track: Track
) -> pl.DataFrame:
    settings, parts = scenario.validation or Validation(), grading.parts
    grades = grading.of_tested(loans.predictions)
    if scenario.pds_are_given:
        periods = list(parts)[1:]
        firsts = [parts[period] for period in periods[:1]]
        tallies = [_Tally.of(loans.take(part), grades[part], grading.count) for part in firsts]
        before = {later: first for first in tallies for later in periods[1:]}
    else:
        before = _development(grading, track)

    def test(period: str) -> dict[str, Verdict]:
        own, graded, initial = loans.take(parts[period]), grades[parts[period]], before.get(period)
        initial_auc = settings.development_auc or (initial.auc() if initial else None)
        return {
            **_calibration(own, graded, settings.correlation),
            "auc": _discrimination(own, graded, initial_auc),
            **_spread(_Tally.of(own, graded, grading.count), initial),
        }

    lines = [
        (period, name, *verdict, _light(name, verdict))
        for period, verdicts in zip(parts, parallel_map(test, parts), strict=True)
        for name, verdict in verdicts.items()
    ]
    return pl.DataFrame(lines, _COLUMNS, orient="row")


def critical_table(grades: pl.DataFrame) -> pl.DataFrame:
    """For each pooled grade and asset correlation, the fewest defaults that reject its PD."""
    pooled = grades.filter(period="all")
    size, pd = pooled["effective_loans"].to_numpy().round(6), pooled["mean_pd"].to_numpy()
    return pl.concat(
        pooled.select(
            "grade",
            effective_defaults=pl.col("effective_loans") * pl.col("default_rate"),
            correlation=pl.lit(shared),
            critical_defaults=pl.Series(validation.critical_defaults(size, pd, shared)).fill_nan(
                None
            ),
        )
        for shared in _CORRELATIONS
    )


def _development(grading: Grading, track: Track) -> dict[str, _Tally]:
    """Each fit's inner predictions. Pooled, they are mixed as the tested periods are."""
    results, sample, tallies = grading.results, grading.results.sample, {}
    for period, fit in zip(results.periods, track.fits, strict=True):
        inner = fit.inner_rows, fit.inner_predictions
        grades = grading.of_rows(period.name, *inner)
        tallies[period.name] = _Tally.of(scored(sample, *inner), grades, grading.count)
    weights = [sample.weight[period.test].sum() for period in results.periods]
    mixed = np.average([one.shares for one in tallies.values()], axis=0, weights=weights)
    return tallies | {"all": _Tally(mixed, max(one.size for one in tallies.values()))}


def _calibration(loans: Scored, grades: Ints, correlation: float) -> dict[str, Verdict]:
    def counts(own: dict[str, np.ndarray]) -> tuple[Floats, Floats, Floats]:
        return own["effective_loans"], own["effective_loans"] * own["default_rate"], own["mean_pd"]

    whole = rates(loans, np.zeros_like(grades))[1]
    chances = {
        "jeffreys": whole["jeffreys_p"],
        "binomial": validation.binomial_p(*counts(whole)),
        "correlated_binomial": validation.binomial_p(*counts(whole), correlation),
    }
    intercept, slope = validation.calibration_line(*loans)
    return {
        **{
            test: Verdict(whole["default_rate"][0], chance[0], whole["mean_pd"][0])
            for test, chance in chances.items()
        },
        "hosmer_lemeshow": validation.hosmer_lemeshow(*counts(rates(loans, grades)[1])),
        "spiegelhalter": validation.spiegelhalter(*loans),
        "calibration_slope": slope,
        "calibration_intercept": intercept,
    }


def _discrimination(loans: Scored, grades: Ints, initial: float | None) -> Verdict:
    auc = metrics.auc(Ranking(grades.astype(np.float64)), loans.target, loans.weight)
    if auc is None:
        return Verdict(note="the loans all ended alike")
    if initial is None:
        return Verdict(auc.value, note=_NO_REFERENCE)
    return validation.auc_against_development(auc, loans.groups, initial)


def _spread(now: _Tally, before: _Tally | None) -> dict[str, Verdict]:
    """How the loans lie over the grades, and how that has changed."""
    shares = now.shares.sum(axis=1)
    if len(shares) < 2:
        lone = Verdict(note="there is only one grade")
        return dict.fromkeys(("concentration", "herfindahl", "psi"), lone)
    variation, index = validation.concentration(shares)
    if before is None:
        return {
            "concentration": Verdict(variation, note=_NO_REFERENCE),
            "herfindahl": Verdict(index),
            "psi": Verdict(note=_NO_REFERENCE),
        }
    earlier = before.shares.sum(axis=1)
    first_variation, first_index = validation.concentration(earlier)
    p_value = validation.concentration_p(variation, first_variation, len(shares))
    critical = stability.critical_psi(
        int(np.count_nonzero(shares + earlier)), before.size, now.size
    )
    return {
        "concentration": Verdict(variation, p_value, first_variation),
        "herfindahl": Verdict(index, None, first_index),
        "psi": Verdict(stability.psi(earlier, shares, before.size, now.size), None, critical),
    }


def _light(test: str, verdict: Verdict) -> str | None:
    if test == "jeffreys" and verdict.statistic == 0:  # No default, so no PD was too low.
        return "green"
    return _psi_light(verdict) if test == "psi" else validation.light(verdict.p_value)


def _psi_light(psi: Verdict) -> str | None:
    """A shift counts when it is beyond both chance and a customary limit."""
    if psi.statistic is None or psi.reference is None:
        return None
    if psi.statistic < max(psi.reference, stability.MODERATE):
        return "green"
    return "amber" if psi.statistic < stability.LARGE else "red"
