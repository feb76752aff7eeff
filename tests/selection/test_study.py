import numpy as np
import pytest
from sklearn import linear_model
from sklearn.model_selection import LeaveOneOut, TimeSeriesSplit, cross_val_predict

from creditml.errors import CreditmlError
from creditml.models import Lasso, LinearRegression, LogisticRegression
from creditml.selection import Study
from tests.models.simulated import simulated_book

X, BAD = simulated_book(200)
Y = X[:, 0] + np.random.default_rng(1).normal(size=200)
GROUPS = np.arange(200) // 4


def test_cross_validation_agrees_with_scikit_learn():
    study = Study.of(LogisticRegression(), X, np.where(BAD, "yes", "no"))
    folds, peer = study.folds(4), linear_model.LogisticRegression(C=np.inf, tol=1e-12)
    expected = cross_val_predict(peer, X, BAD, cv=folds, method="predict_proba")[:, 1]
    found = study.validate(folds)
    np.testing.assert_allclose(found.forecasts, expected, atol=1e-6)
    assert found.loss == pytest.approx(-np.log(np.where(BAD, expected, 1 - expected)).mean())
    assert found.losses.mean() == pytest.approx(found.loss)


@pytest.mark.parametrize(
    ("ours", "peer"),
    [
        (LinearRegression(), linear_model.LinearRegression()),
        (Lasso(l1=0.1), linear_model.Lasso(0.05, tol=1e-12)),
    ],
)
def test_leave_one_out_agrees_with_scikit_learn(ours, peer):
    expected = cross_val_predict(peer, X[:40], Y[:40], cv=LeaveOneOut())
    found = Study.of(ours, X[:40], Y[:40]).leave_one_out()
    np.testing.assert_allclose(found.forecasts, expected, atol=1e-9)
    assert found.loss == pytest.approx(np.mean((expected - Y[:40]) ** 2))


def test_a_bootstrap_leaves_out_368_in_1000_and_tests_on_them():
    study = Study.of(LinearRegression(), X, Y)
    draws = list(study.bootstrap(400))
    assert np.mean([len(test) for _, test in draws]) / 200 == pytest.approx(0.368, abs=0.004)
    assert all(
        len(train) == 200 and set(range(200)) - set(train) == set(test) for train, test in draws
    )
    train, test = draws[0]
    errors = linear_model.LinearRegression().fit(X[train], Y[train]).predict(X[test]) - Y[test]
    assert study.validate(draws[:3]).losses[0] == pytest.approx(np.mean(errors**2))


def test_every_split_keeps_a_group_on_one_side():
    study = Study.of(LogisticRegression(), X, BAD, groups=GROUPS)
    for train, test in [*study.folds(), *study.bootstrap(5), study.three_way()[::2]]:
        assert not set(GROUPS[train]) & set(GROUPS[test])
    assert len(study.leave_one_out().losses) == 50


def test_a_three_way_split_gives_each_part_its_share_of_each_class():
    bad = np.arange(200) % 10 == 0
    parts = Study.of(LogisticRegression(), X, bad).three_way(0.2, 0.1)
    assert sorted(np.concatenate(parts)) == list(range(200))
    assert [(len(part), bad[part].sum()) for part in parts] == [(140, 14), (40, 4), (20, 2)]


@pytest.mark.parametrize("length", [None, 60])
def test_windows_agree_with_scikit_learn(length):
    ours = Study.of(LinearRegression(), X, Y).windows(110, 30, length, gap=3)
    theirs = TimeSeriesSplit(3, max_train_size=length, test_size=30, gap=3).split(X)
    np.testing.assert_equal([tuple(split) for split in ours], list(theirs))


def test_impossible_splits_are_refused():
    study = Study.of(LinearRegression(), X, Y)
    for call in (
        lambda: study.folds(201),
        lambda: study.three_way(0.5, 0.5),
        lambda: study.windows(0, 5),
    ):
        with pytest.raises(CreditmlError, match="must be"):
            call()
