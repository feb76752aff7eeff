import numpy as np
import pytest
from sklearn import ensemble as peers
from sklearn import tree as peer_trees

from creditml.models.trees.adaboost import AdaBoostClassifier, AdaBoostRegressor
from tests.models.contract import Contract
from tests.models.trees.books import coarse_book

X, Y, BAD, WEIGHT = coarse_book(1500)


@pytest.mark.parametrize(("depth", "rate"), [(1, 1.0), (2, 0.5)])
def test_the_classifier_matches_scikit_learns(depth, rate):
    shared = {"n_estimators": 25, "learning_rate": rate}
    ours = AdaBoostClassifier(max_depth=depth, **shared).fit(X, BAD, WEIGHT)
    peer = peers.AdaBoostClassifier(peer_trees.DecisionTreeClassifier(max_depth=depth), **shared)
    peer.fit(X, BAD, WEIGHT)
    np.testing.assert_allclose(ours.estimator_errors_, peer.estimator_errors_)
    np.testing.assert_allclose(ours.feature_importances_, peer.feature_importances_)
    log_odds = peer.decision_function(X) * peer.estimator_weights_.sum() / 2
    np.testing.assert_allclose(ours.decision_function(X), log_odds, atol=1e-9)


def test_its_probabilities_are_the_default_rates():
    grades = np.repeat([0, 1, 2], 1000)[:, None]
    bad = np.arange(3000) % 1000 < np.array([10, 50, 300])[grades[:, 0]]
    forecast = AdaBoostClassifier(n_estimators=200).fit(grades, bad).forecast([[0], [1], [2]])
    assert forecast == pytest.approx([0.01, 0.05, 0.3], rel=1e-3)


def test_a_tree_with_no_error_ends_the_rounds():
    model = AdaBoostClassifier().fit(X, X[:, 0] > 5)
    assert len(model.estimator_weights_) == 1
    assert 0 < model.forecast(X).min() < model.forecast(X).max() < 1


@pytest.mark.parametrize(
    ("loss", "of_miss"),
    [("linear", abs), ("square", np.square), ("exponential", lambda miss: 1 - np.exp(-miss))],
)
def test_the_regressor_follows_druckers_steps(loss, of_miss):
    weight, votes, says = WEIGHT / WEIGHT.sum(), [], []
    for _ in range(8):
        votes.append(peer_trees.DecisionTreeRegressor(max_depth=3).fit(X, Y, weight).predict(X))
        losses = of_miss(np.abs(votes[-1] - Y) / np.abs(votes[-1] - Y).max())
        beta = weight @ losses / (1 - weight @ losses)
        says.append(-np.log(beta))
        weight *= beta ** (1 - losses)
        weight /= weight.sum()
    expected = np.quantile(votes, 0.5, axis=0, weights=says, method="inverted_cdf")
    found = (
        AdaBoostRegressor(n_estimators=8, loss=loss, bootstrap=False).fit(X, Y, WEIGHT).predict(X)
    )
    np.testing.assert_allclose(found, expected)


def test_on_the_same_draws_the_regressor_is_scikit_learns(monkeypatch):
    draws = []

    class Recorded(np.random.RandomState):
        def choice(self, *arguments, **options):
            rows = super().choice(*arguments, **options)
            draws.append(np.bincount(rows, minlength=len(Y)) * 1.0)
            return rows

    features = X.round()  # Every draw then holds every value.
    peer = peers.AdaBoostRegressor(n_estimators=12, random_state=Recorded(0)).fit(features, Y)
    monkeypatch.setattr(AdaBoostRegressor, "_drawn", lambda *_: draws.pop(0))
    ours = AdaBoostRegressor(n_estimators=12).fit(features, Y)
    np.testing.assert_allclose(ours.estimator_weights_, peer.estimator_weights_)
    np.testing.assert_allclose(ours.predict(features), peer.predict(features))


def test_the_regressor_is_as_accurate_as_scikit_learns():
    held, truth, _, _ = coarse_book(5000, 1)
    peer = peers.AdaBoostRegressor(random_state=0).fit(X, Y)
    assert AdaBoostRegressor().fit(X, Y).score(held, truth) > peer.score(held, truth) - 0.01 > 0.3


class TestClassifierContract(Contract):
    model = AdaBoostClassifier()
    grid = {"max_depth": [1, 3]}
    threaded = ({"categorical_features": [0]},)
    threaded_rows = 10_000


class TestRegressorContract(TestClassifierContract):
    # AdaBoost.R2 chases the largest misses. Only short steps keep it near the mean of a 0/1 target.
    model = AdaBoostRegressor(n_estimators=5, learning_rate=0.01, bootstrap=False)
