import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import integrate, stats
from scipy.special import expit, logit

from creditml.evaluation import metrics, validation
from creditml.evaluation.bootstrap import Bootstrap
from creditml.evaluation.classification import confusion_rates
from creditml.evaluation.ranking import Ranking

LOANS, DEFAULTS, PD = np.array([[1000, 500, 200], [15, 18, 27], [0.01, 0.03, 0.1]])


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((100, 300, 50, 1150), (0.781, 0.667, 0.250)),
        ((100, 175, 56, 337), (0.654, 0.641, 0.364)),
        ((94, 306, 106, 1094), (0.7425, 0.470, 0.235)),
        ((93, 182, 51, 342), (0.651, 0.646, 0.338)),
        ((900, 50, 50, 100), (0.909, 0.947, 0.947)),
        ((870, 30, 80, 120), (0.900, 0.916, 0.967)),
    ],
)
def test_confusion_matrices(counts, expected):
    rates = {name: own[0] for name, own in confusion_rates(*np.c_[list(counts)]).items()}
    assert (rates["accuracy"], rates["precision"], rates["recall"]) == approx(expected, abs=5e-4)
    assert rates["error_rate"] == approx(1 - rates["accuracy"])
    assert rates["f1"] == approx(2 / (1 / rates["precision"] + 1 / rates["recall"]))
    assert rates["specificity"] == approx(counts[3] / (counts[2] + counts[3]))


def test_binomial():
    assert validation.binomial_p(LOANS, DEFAULTS, PD)[0] == approx(0.0824123, abs=1e-7)
    for correlation in (0, 0.1):
        assert (validation.binomial_p(LOANS, 0 * DEFAULTS, PD, correlation) == 1).all()
        assert validation.binomial_p(LOANS, DEFAULTS, 0 * PD, correlation) == approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("correlation", "counts"),
    [(0, [19, 125]), (0.05, [35, 322]), (0.1, [49, 470]), (0.2, [77, 755])],
)
def test_critical_counts(correlation, counts):
    found = validation.critical_defaults(
        np.array([1e3, 1e4, 1]), np.array([0.01, 0.01, 0.5]), correlation
    )
    assert found[:2].tolist() == counts and np.isnan(found[2])


@pytest.mark.parametrize(
    ("loans", "defaults", "pd"), [(1445, 187, 0.118), (5281, 723, 0.124), (10**6, 12_000, 0.01)]
)
def test_the_correlated_binomial_against_adaptive_quadrature(loans, defaults, pd):
    def chance(factor):
        given = stats.norm.cdf((stats.norm.ppf(pd) + 0.1**0.5 * factor) / 0.9**0.5)
        return stats.binom.sf(defaults - 1, loans, given) * stats.norm.pdf(factor)

    expected = integrate.quad(chance, -8, 8, points=[0, 1], limit=200)[0]
    assert validation.binomial_p(*np.c_[[loans, defaults, pd]], 0.1) == approx(expected, abs=1e-8)


def test_hosmer_lemeshow_and_spiegelhalter():
    assert validation.hosmer_lemeshow(LOANS, DEFAULTS, PD)[:2] == approx(
        (5.866031, 0.118313), abs=1e-6
    )
    pd = np.repeat(PD, LOANS.astype(int))
    target = (
        np.concatenate([np.arange(size) < bad for size, bad in zip(LOANS, DEFAULTS, strict=True)])
        * 1.0
    )
    found = validation.spiegelhalter(pd, target, np.ones(len(pd)), None)
    assert found[:2] == approx((2.288257, 0.022123), abs=2e-6)
    twice = np.tile(pd, 2), np.tile(target, 2), np.ones(2 * len(pd)), np.tile(np.arange(len(pd)), 2)
    assert validation.spiegelhalter(*twice)[:2] == approx(found[:2])


def test_auc_against_development():
    grades, target = np.array([[3.0, 3, 2, 1, 1, 2, 2, 3], [1, 1, 1, 0, 0, 0, 0, 0]])
    auc = metrics.auc(Ranking(grades), target, np.ones(8))
    assert (auc.value, auc.error(None) ** 2) == approx((0.8, 0.025))
    assert validation.auc_against_development(auc, None, 0.9).p_value == approx(0.263545, abs=1e-6)


def test_concentration():
    assert validation.concentration(np.array([5.0, 3, 2, 0])) == approx(
        (0.721110, 0.302036), abs=1e-6
    )


def test_the_calibration_line_is_a_logit_with_robust_errors():
    random = np.random.default_rng(0)
    odds = random.normal(-2, 1.5, 3000)
    target = (random.random(3000) < expit(0.7 * odds - 0.5)) * 1.0
    fit = sm.Logit(target, sm.add_constant(odds)).fit(disp=0, cov_type="HC0")
    found = validation.calibration_line(expit(odds), target, np.ones(3000), None)
    assert [one.statistic for one in found] == approx(fit.params)
    assert [one.p_value for one in found] == approx(
        fit.t_test((np.eye(2), [0, 1])).pvalue, rel=0.01
    )
    assert validation.calibration_line(expit(odds), (odds > 0) * 1.0, np.ones(3000), None)[1].note


@pytest.mark.parametrize("loans_each", [1, 4])
def test_intervals_cover_at_their_stated_rate(loans_each):
    """A borrower's loans share a PD and an outcome. Ignoring that must lose the cover."""
    random, levels = np.random.default_rng(1), np.array([0.05, 0.15, 0.4])
    bad, good = levels / levels.sum(), (1 - levels) / (1 - levels).sum()
    true_auc = np.sum(bad * (good.cumsum() - good / 2))
    true_loss = -np.mean(levels * logit(levels) + np.log(1 - levels))
    groups = np.repeat(np.arange(300), loans_each)
    weight, bootstrap, covered = np.ones(len(groups)), Bootstrap(len(groups), groups, 0), []
    for _ in range(400):
        pd = random.choice(levels, 300)
        pd, target = pd[groups], (random.random(300) < pd)[groups] * 1.0
        auc = metrics.auc(Ranking(pd), target, weight)
        loss = metrics.mean(metrics.log_losses(pd, target), weight)
        cases = [
            (true_auc, auc.share_interval(groups)),
            (true_loss, loss.interval(groups)),
            (levels.mean(), metrics.mean(target, weight).share_interval(groups)),
            (
                len(pd) * (0.1 - 0.7 * levels.mean()),
                bootstrap.band(bootstrap.sums(0.1 - 0.7 * target, 0 * groups, 1)),
            ),
            (true_auc, auc.share_interval(None)),
        ]
        covered.append(
            [np.all((low <= truth) & (truth <= high)) for truth, (_, low, high) in cases]
        )
    *honest, naive = np.mean(covered, axis=0)
    assert honest == approx([0.95] * 4, abs=0.03)
    assert (naive < 0.8) == (loans_each > 1)
