import numpy as np
import pytest
from scipy.stats import norm, sem
from sklearn import metrics as peer

from creditml.evaluation.classification import roc_curve
from creditml.evaluation.metrics import (
    Interval,
    auc,
    log_losses,
    mean,
    squared_errors,
)
from creditml.evaluation.ranking import Ranking


def sample(seed, rows=200, digits=1):
    random = np.random.default_rng(seed)
    target = (random.random(rows) < 0.3) * 1.0
    return np.round(random.normal(target), digits), target, random.integers(1, 4, rows) * 1.0


def plain_auc(scores, target):
    return auc(Ranking(scores), target, np.ones(len(target)))


def wins(scores, target):
    """Events x non-events: 1 where the event ranks higher, and a half for a tie."""
    return (np.sign(scores[target == 1, None] - scores[target == 0]) + 1) / 2


def delong_error(pairs):
    return np.hypot(sem(pairs.mean(axis=0)), sem(pairs.mean(axis=1)))


@pytest.mark.parametrize("digits", [0, 1, 12])
def test_auc_and_delong_follow_their_definitions(digits):
    scores, target, _ = sample(0, digits=digits)
    rival = np.round(scores + np.random.default_rng(1).normal(size=200), digits)
    estimate, pairs = plain_auc(scores, target), wins(scores, target)
    assert estimate.value == pytest.approx(pairs.mean())
    assert estimate.error(None) == pytest.approx(delong_error(pairs))
    difference, pairs = estimate.minus(plain_auc(rival, target)), pairs - wins(rival, target)
    assert difference.value == pytest.approx(pairs.mean())
    assert difference.error(None) == pytest.approx(delong_error(pairs))


def test_auc_check_values():
    estimate = plain_auc(np.array([3.0, 3, 2, 1, 1, 2, 2, 3]), np.repeat([1.0, 0], [3, 5]))
    assert estimate.value == pytest.approx(0.8)
    assert estimate.error(None) ** 2 == pytest.approx(0.025)
    assert norm.cdf(estimate.value, 0.9, estimate.error(None)) == pytest.approx(0.263545, abs=1e-6)


def test_weighted_metrics_match_scikit_learn():
    scores, target, weight = sample(0)
    pd = norm.cdf(scores)
    for ours, theirs in [
        (auc(Ranking(pd), target, weight), peer.roc_auc_score),
        (mean(log_losses(pd, target), weight), peer.log_loss),
        (mean(squared_errors(pd, target), weight), peer.brier_score_loss),
    ]:
        assert ours.value == pytest.approx(theirs(target, pd, sample_weight=weight))


def test_roc_points_lie_on_scikit_learns_curve():
    scores, target, weight = sample(0)
    curve = peer.roc_curve(target, scores, sample_weight=weight, drop_intermediate=False)
    events, others = (Ranking(scores).below(weight * side) for side in (target, 1 - target))
    points = np.column_stack(roc_curve(events, others, 12))
    assert 8 <= len(points) <= 12
    np.testing.assert_allclose(points[[0, -1]], [[0, 0], [1, 1]])
    gaps = np.abs(points[:, None] - np.column_stack(curve[:2])).sum(axis=2)
    assert gaps.min(axis=1).max() < 1e-12


def test_the_unit_of_weight_is_not_a_sample_size():
    scores, target, weight = sample(0)
    for metric in (lambda w: auc(Ranking(scores), target, w), lambda w: mean(scores, w)):
        assert metric(weight * 1000).error(None) == pytest.approx(metric(weight).error(None))


def test_copies_within_a_group_add_no_certainty():
    values = sample(0)[0]
    estimate = mean(np.repeat(values, 5), np.ones(1000))
    assert estimate.error(np.repeat(np.arange(200) * 2, 5)) == pytest.approx(sem(values))


def test_what_cannot_be_computed_is_none():
    scores, target = np.arange(4.0), np.array([0.0, 0, 0, 1])
    assert plain_auc(scores, np.zeros(4)) is None
    assert auc(Ranking(scores), target, 1 - target) is None
    assert plain_auc(scores, target).share_interval(None) == Interval(1.0)
    assert mean(scores[:1], np.ones(1)).interval(None) == Interval(0.0)
    assert mean(scores, np.ones(4)).interval(np.zeros(4, int)) == Interval(1.5)


@pytest.mark.parametrize(("slope", "value"), [(1, 1.0), (0, 0.5), (-1, 0.0)])
def test_rounding_of_weights_gives_a_certain_auc_no_error(slope, value):
    places = np.arange(300.0)
    for weight in np.random.default_rng(0).uniform(0.1, 9, (20, 300)):
        found = auc(Ranking(slope * places), (places > 200) * 1.0, weight)
        assert (found.value, found.error(None)) == (value, 0)


def test_log_losses_keep_their_digits_and_their_blanks():
    chances = np.append(np.geomspace(1e-14, 1, 500), np.nan)
    np.testing.assert_allclose(log_losses(chances, np.ones(501)), -np.log(chances), 1e-14)


def test_a_certain_and_wrong_prediction_has_a_finite_loss():
    assert log_losses(np.array([0.0, 1]), np.array([1.0, 0])) == pytest.approx(-np.log(1e-15))


@pytest.mark.parametrize("design", ["plain", "weighted", "grouped"])
def test_intervals_cover_the_truth_about_95_times_in_100(design):
    covered = []
    for seed in range(600):
        scores, target, weight = sample(seed, rows=300, digits=12)
        rows = np.repeat(np.arange(300), 3 if design == "grouped" else 1)
        groups = rows if design == "grouped" else None
        weight = weight[rows] ** (2 if design == "weighted" else 0)
        area = auc(Ranking(scores[rows]), target[rows], weight).share_interval(groups)
        level = mean(scores[rows], weight).interval(groups)
        covered.append([area.low < norm.cdf(0.5**0.5) < area.high, level.low < 0.3 < level.high])
    np.testing.assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.027)  # Three deviations.
