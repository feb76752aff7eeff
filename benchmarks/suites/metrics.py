"""Metrics, statistical tests, intervals, the threshold sweep and splitters."""

import numpy as np
from riskvalidation.validation import calibration, discrimination, stability
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics as peer
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from statsmodels.discrete.discrete_model import Logit

from benchmarks.timing import OURS, Contest, Quality, distance_from
from creditml.evaluation import classification, splitters, thresholds, validation
from creditml.evaluation.bootstrap import Bootstrap
from creditml.evaluation.metrics import Scored, auc, log_losses, mean
from creditml.evaluation.ranking import Ranking
from creditml.evaluation.stability import psi, psi_bins, psi_edges


def contests(scale):
    large, medium = (max(5_000, round(rows * scale)) for rows in (1_000_000, 100_000))
    yield _auc(_loans(large))
    yield _auc(_loans(5_000))
    yield _auc(_loans(3 * large, odd=True), ", weighted, tied, 1% bad")
    for loans in (_loans(large), _loans(5_000)):
        for contest in (_delong, _ks, _log_loss, _line, _spiegelhalter, _psi, _sweep, _folds):
            yield contest(loans)
    yield _bootstrap(_loans(medium))
    yield _bootstrap(_loans(1_000))
    yield _grouped_folds(_loans(medium // 5))


def one_thread(scale):
    yield _auc(_loans(round(1_000_000 * scale)))


def _loans(rows, odd=False):
    random = np.random.default_rng(0)
    pd = random.beta(1, 99 if odd else 12, rows)
    bad = (random.random(rows) < pd) * 1.0
    if odd:
        return Scored(pd.round(3), bad, random.uniform(1, 5, rows))
    return Scored(pd, bad, np.ones(rows))


def _contest(work, loans, ours, peers, target=2, tolerance=1e-9):
    """The first peer gives the reference."""
    quality = distance_from(np.asarray(next(iter(peers.values()))()), tolerance)
    return Contest(f"{work}, {len(loans.target):,} loans", target, {OURS: ours} | peers, quality)


def _auc(loans, shape=""):
    pd, bad, weight, _ = loans
    given = weight if np.ptp(weight) else None
    peers = {"scikit-learn": lambda: peer.roc_auc_score(bad, pd, sample_weight=given)}

    def ours():
        return auc(Ranking(pd), bad, weight, influence=False).value

    return _contest(f"AUC{shape}", loans, ours, peers, target=5, tolerance=1e-12)


def _delong(loans):
    pd, bad, weight, _ = loans
    rival = expit(logit(pd) + np.random.default_rng(1).normal(0, 0.3, len(pd)))

    def ours():
        first, second = (auc(Ranking(scores), bad, weight) for scores in (pd, rival))
        return (gap := first.minus(second)).value / gap.error(None)

    def theirs():
        found = discrimination.disc_delong(pd, rival, bad).extras
        return found["difference"] / found["variance"] ** 0.5

    return _contest("DeLong's paired test", loans, ours, {"riskvalidation": theirs})


def _ks(loans):
    pd, bad = loans[:2]
    peers = {
        "SciPy": lambda: stats.ks_2samp(pd[bad == 1], pd[bad == 0], method="asymp").statistic,
        "riskvalidation": lambda: discrimination.disc_ks(pd, bad).metric,
    }

    def ours():
        ranking = Ranking(pd)
        return classification.ks(ranking.below(bad), ranking.below(1 - bad))

    return _contest("KS", loans, ours, peers)


def _log_loss(loans):
    pd, bad, weight, _ = loans
    peers = {"scikit-learn": lambda: peer.log_loss(bad, pd)}
    return _contest("Log loss", loans, lambda: mean(log_losses(pd, bad), weight).value, peers)


def _line(loans):
    pd, bad = loans[:2]

    def theirs():
        columns = np.column_stack([np.ones(len(pd)), logit(pd)])
        return Logit(bad, columns).fit(disp=0, cov_type="HC0").params

    def ours():
        return [verdict.statistic for verdict in validation.calibration_line(*loans)]

    return _contest("Calibration line", loans, ours, {"statsmodels": theirs}, tolerance=1e-6)


def _spiegelhalter(loans):
    pd, bad = loans[:2]
    peers = {"riskvalidation": lambda: calibration.pd_spiegelhalter(bad, pd).statistic}
    return _contest(
        "Spiegelhalter's test", loans, lambda: validation.spiegelhalter(*loans).statistic, peers
    )


def _psi(loans):
    before, rows = loans.predictions, len(loans.target)
    after = before**0.9

    def ours():
        edges = psi_edges(before, loans.weight)
        return psi(*(np.bincount(psi_bins(own, edges)) for own in (before, after)), rows, rows)

    def theirs():
        edges = stability.quantile_edges(before)
        counts = (stability.bin_counts(own, edges) for own in (before, after))
        return stability.stability_psi(*counts).statistic

    def by_numpy():
        edges = np.r_[0, np.quantile(before, np.arange(1, 10) / 10), 1]
        old, new = (np.histogram(own, edges)[0] / rows for own in (before, after))
        return np.sum((new - old) * np.log(new / old))

    peers = {"riskvalidation": theirs, "NumPy": by_numpy}
    # The sides put a cut at different points between the same two values.
    return _contest("PSI over tenths", loans, ours, peers, tolerance=2 / rows)


def _sweep(loans):
    pd, bad = loans[:2]
    earnings = 0.1 - 0.7 * bad

    def by_counts():
        good_approved, _, bad_approved, _, z = peer.confusion_matrix_at_thresholds(bad, pd)
        return z[np.argmax(0.1 * good_approved - 0.6 * bad_approved)]

    def by_numpy():
        order = np.argsort(pd)
        return pd[order[np.argmax(earnings[order].cumsum()) + 1]]

    sides = {
        OURS: lambda: thresholds.most_profitable(Ranking(pd), earnings),
        "scikit-learn": by_counts,
        "NumPy": by_numpy,
    }
    profit = Quality(lambda z: earnings[pd < z].sum(), "profit {:,.1f}", True, 1e-6)
    return Contest(f"Most profitable Z, {len(pd):,} loans", 2, sides, profit)


def _bootstrap(loans):
    earnings, rows = 0.1 - 0.7 * loans.target, len(loans.target)

    def ours():
        bootstrap = Bootstrap(rows, None, 0)
        return bootstrap.band(bootstrap.sums(earnings, np.zeros(rows, np.int64), 1))[1:, 0]

    def theirs():
        settings = {"n_resamples": 1000, "batch": 20, "method": "percentile", "rng": 0}
        return stats.bootstrap([earnings], np.sum, **settings).confidence_interval

    width = 2 * 1.96 * earnings.std() * rows**0.5
    off = Quality(lambda ends: abs(np.ptp(ends) / width - 1), "width off {:.0%}", False, 0.1)
    work = f"Interval of a profit, 1,000 draws, {rows:,} loans"
    return Contest(work, 2, {OURS: ours, "SciPy": theirs}, off)


def _folds(loans, groups=None, splitter=StratifiedKFold, work="Five stratified folds"):
    bad = loans.target

    def spread(splits):
        return np.ptp([bad[test].mean() for _, test in splits])

    sides = {
        OURS: lambda: splitters.k_fold(len(bad), bad, groups, 5, 0),
        "scikit-learn": lambda: list(splitter(shuffle=True).split(bad, bad, groups)),
    }
    quality = Quality(spread, "bad rates {:.0e} apart", False, 1e-3)
    return Contest(f"{work}, {len(bad):,} loans", 2, sides, quality)


def _grouped_folds(loans):
    groups = np.random.default_rng(0).integers(len(loans.target) // 4, size=len(loans.target))
    return _folds(loans, groups, StratifiedGroupKFold, "Five stratified, grouped folds")
