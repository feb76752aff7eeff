"""A supervisor's tests of PDs. Counts may be effective ones, and so need not be whole."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv, chdtrc, logit, ndtr, ndtri

from creditml.evaluation.metrics import Estimate
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.reliability import line_sums

_EDGE = 1e-12  # PDs of 0 and 1 are moved this far inside.
_FACTOR_REACH = 8.5
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(64)
_NEWTON_STEPS = 25


class Verdict(NamedTuple):
    """A test's result. What cannot be computed is None, and `note` says why."""

    statistic: float | None = None
    p_value: float | None = None
    reference: float | None = None  # What the statistic is held against.
    note: str | None = None


def light(p_value: float | None) -> str | None:
    if p_value is None:
        return None
    return "red" if p_value < 0.01 else "amber" if p_value < 0.05 else "green"


def binomial_p(loans: Floats, defaults: Floats, pd: Floats, correlation: float = 0.0) -> Floats:
    """The chance of so many defaults or more, when assets share one Gaussian factor.

    Given the factor, that chance is a beta distribution function of the conditional PD. It is
    integrated only where it is neither 0 nor 1, which for a large grade is a narrow stretch.
    """
    first, second = np.maximum(defaults, _EDGE), loans - defaults + 1
    if correlation == 0:
        return np.where(defaults > 0, betainc(first, second, pd), 1.0)
    threshold, shared, own = ndtri(_inside(pd)), correlation**0.5, (1 - correlation) ** 0.5
    rates = betaincinv(first, second, np.array([[_EDGE], [1 - _EDGE]]))
    low, high = np.clip((own * ndtri(rates) - threshold) / shared, -_FACTOR_REACH, _FACTOR_REACH)
    factor = (high + low) / 2 + (high - low) / 2 * _NODES[:, None]
    given_factor = betainc(first, second, ndtr((threshold + shared * factor) / own))
    density = np.exp(-(factor**2) / 2) / math.sqrt(2 * math.pi)
    chance = (high - low) / 2 * (_NODE_WEIGHTS @ (given_factor * density)) + ndtr(-high)
    return np.where(defaults > 0, np.minimum(chance, 1), 1.0)


def critical_defaults(loans: Floats, pd: Floats, correlation: float) -> Floats:
    """The fewest defaults that reject the PD at 99%. NaN where even all the loans would not."""
    passing, failing = np.zeros(len(loans)), np.floor(loans) + 1
    while (failing - passing > 1).any():
        middle = (passing + failing) // 2
        rejects = binomial_p(loans, middle, pd, correlation) <= 0.01
        passing, failing = np.where(rejects, passing, middle), np.where(rejects, middle, failing)
    return np.where(failing <= loans, failing, np.nan)


def hosmer_lemeshow(loans: Floats, defaults: Floats, pd: Floats) -> Verdict:
    """With as many degrees of freedom as groups, since the PDs were not fitted on these loans."""
    pd = _inside(pd)
    statistic = float(np.sum((defaults - loans * pd) ** 2 / (loans * pd * (1 - pd))))
    return Verdict(statistic, float(chdtrc(len(loans), statistic)))


def spiegelhalter(pd: Floats, target: Floats, weight: Floats, groups: Ints | None) -> Verdict:
    """The Brier score against what true PDs would give, two-sided.

    A group's loans are taken to default together, so the test errs towards passing.
    """
    lever = weight * (1 - 2 * pd)
    spread = np.abs(lever) * np.sqrt(pd * (1 - pd))
    variance = np.sum((spread if groups is None else np.bincount(groups, spread)) ** 2)
    if variance == 0:
        return Verdict(note="every PD is 0, 0.5 or 1")
    if np.ptp(weight):  # Weights may follow the outcome: take those of the misses that occurred.
        seen, expected = (
            np.average(weight, weights=lever * (1 - 2 * pd) * squares)
            for squares in ((target - pd) ** 2, pd * (1 - pd))
        )
        variance *= seen / expected
    z = float(np.sum(lever * (target - pd)) / math.sqrt(variance))
    return Verdict(z, two_sided_p(z, 1.0))


def calibration_line(
    pd: Floats, target: Floats, weight: Floats, groups: Ints | None
) -> tuple[Verdict, Verdict]:
    """The intercept and slope of a logit of the outcome on the PD's log-odds, against 0 and 1."""
    inside = _inside(pd)
    odds, is_bad = np.log(inside / (1 - inside)), target > 0
    unfit = Verdict(note="no line fits: the PDs or outcomes are all alike, or do not overlap")
    bad, good = odds[is_bad], odds[~is_bad]
    if not (len(bad) and len(good) and bad.min() < good.max() and good.min() < bad.max()):
        return unfit, unfit
    line, misses = np.array([logit(np.average(target, weights=weight)), 0.0]), np.empty(len(pd))
    for _ in range(_NEWTON_STEPS):
        *gradient, level, cross, tilt = line_sums(
            odds, frozen(target), frozen(weight), line, misses
        )
        inverse = np.linalg.pinv([[level, cross], [cross, tilt]])
        line += (step := inverse @ gradient)
        if np.abs(step).max() < 1e-4:  # The error is about the square of the last step.
            break
    else:
        return unfit, unfit

    def against(ideal: float, term: int) -> Verdict:
        value, (own, of_odds) = float(line[term]), inverse[term]
        error = Estimate(value, (odds * of_odds + own) * misses).error(groups)
        return Verdict(value, two_sided_p(value - ideal, error), ideal)

    return against(0.0, 0), against(1.0, 1)


def auc_against_development(auc: Estimate, groups: Ints | None, initial: float) -> Verdict:
    """One-sided, with the initial AUC a constant: a small p-value says that the AUC has fallen."""
    if not (error := auc.error(groups)):
        return Verdict(auc.value, None, initial, "the AUC has no variance on these loans")
    return Verdict(auc.value, float(ndtr((auc.value - initial) / error)), initial)


def concentration(counts: Floats) -> tuple[float, float]:
    """The coefficient of variation and the Herfindahl index of two grades or more."""
    grades = len(counts)
    variation = math.sqrt(grades * np.sum((counts / counts.sum() - 1 / grades) ** 2))
    return variation, 1 + math.log((variation**2 + 1) / grades) / math.log(grades)


def concentration_p(variation: float, initial: float, grades: int) -> float:
    """One-sided: a small value says that the loans crowd into fewer grades than at first."""
    error = variation * math.sqrt((0.5 + variation**2) / (grades - 1))
    return float(ndtr((initial - variation) / error)) if error else 1.0


def two_sided_p(gap: float, error: float | None) -> float | None:
    return 1.0 if gap == 0 else float(2 * ndtr(-abs(gap) / error)) if error else None


def _inside(pd: Floats) -> Floats:
    return np.clip(pd, _EDGE, 1 - _EDGE)
