import numpy as np
import pytest
from sklearn import ensemble as peers
from sklearn.metrics import r2_score, roc_auc_score

from creditml.errors import CreditmlError
from creditml.kernels.forest import Sampling, draw_rows
from creditml.kernels.predictor import COLUMN
from creditml.models.trees import grower
from creditml.models.trees.forest import (
    BaggingClassifier,
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from creditml.models.trees.tree import DecisionTreeRegressor
from tests.models.contract import Contract
from tests.models.simulated import simulated_book
from tests.models.trees.books import coarse_book

X, Y, BAD, WEIGHT = coarse_book(1500)
HELD, HELD_Y, HELD_BAD, _ = coarse_book(5000, 1)


@pytest.mark.parametrize("estimator", [RandomForestClassifier, BaggingClassifier])
def test_classifiers_rank_as_well_as_scikit_learns(estimator):
    ours = estimator(n_estimators=60).fit(X, BAD).forecast(HELD)
    peer = getattr(peers, estimator.__name__)(n_estimators=60, random_state=0).fit(X, BAD)
    theirs = peer.predict_proba(HELD)[:, 1]
    assert roc_auc_score(HELD_BAD, ours) > roc_auc_score(HELD_BAD, theirs) - 0.006 > 0.73


@pytest.mark.parametrize("estimator", [RandomForestRegressor, BaggingRegressor])
def test_regressors_and_their_out_of_bag_scores_match_scikit_learns(estimator):
    settings = {"n_estimators": 60, "oob_score": True, "random_state": 0}
    settings |= {"max_features": "sqrt"} if estimator is RandomForestRegressor else {}
    ours, peer = (
        one(**settings).fit(X, Y) for one in (estimator, getattr(peers, estimator.__name__))
    )
    assert ours.score(HELD, HELD_Y) > peer.score(HELD, HELD_Y) - 0.01 > 0.3
    assert ours.oob_score_ == pytest.approx(peer.oob_score_, abs=0.02)
    assert ours.oob_score_ == pytest.approx(r2_score(Y, ours.oob_prediction_))


def test_importances_match_scikit_learns():
    ours, peer = (
        one(n_estimators=60, min_samples_leaf=5, random_state=0).fit(X, BAD).feature_importances_
        for one in (RandomForestClassifier, peers.RandomForestClassifier)
    )
    np.testing.assert_allclose(ours, peer, atol=0.02)


def test_a_rows_own_outcome_never_reaches_its_out_of_bag_forecast():
    model, changed = RandomForestClassifier(n_estimators=20, oob_score=True), BAD.copy()
    changed[7] = 1 - BAD[7]
    first, second = (model.fit(X, target).oob_prediction_ for target in (BAD, changed))
    assert first[7] == second[7]
    assert np.any(first != second)
    assert 0.7 < model.oob_score_ < 0.9 < model.score(X, changed)


def test_one_tree_leaves_out_a_share_of_one_over_e():
    model = BaggingRegressor(n_estimators=1, oob_score=True).fit(X, Y)
    assert np.isfinite(model.oob_prediction_).mean() == pytest.approx(0.368, abs=0.03)
    with pytest.raises(CreditmlError, match="there are none"):
        model.set_params(bootstrap=False).fit(X, Y)


def test_without_sampling_every_tree_is_the_single_tree():
    bagged = BaggingRegressor(n_estimators=3, bootstrap=False, min_samples_leaf=40)
    single = DecisionTreeRegressor(min_samples_leaf=40).fit(X, Y, WEIGHT)
    np.testing.assert_allclose(bagged.fit(X, Y, WEIGHT).predict(X), single.predict(X))


def test_a_split_tries_the_square_root_of_the_columns():
    features = simulated_book(200, 16)[0]
    model = RandomForestClassifier(n_estimators=400, max_depth=1).fit(features, features[:, 0] > 0)
    assert np.mean(model.moves_[:, COLUMN] == 0) == pytest.approx(4 / 16, abs=0.06)


def test_random_cuts_fall_evenly_on_those_that_are_allowed():
    line = np.arange(20.0)[:, None]
    model = BaggingRegressor(n_estimators=600, max_depth=1, min_samples_leaf=8, bootstrap=False)
    model.set_params(splitter="random").fit(line, line[:, 0])
    rows, counts = np.unique(model.leaf_covers_[:, 0], return_counts=True)
    assert rows.tolist() == [8, 9, 10, 11, 12]
    assert counts == pytest.approx(120, abs=35)


def test_bagging_draws_columns_for_a_whole_tree():
    model = BaggingRegressor(max_features=2, max_samples=0.2).fit(X, Y)
    used = [frozenset(tree) for tree in np.split(model.moves_[:, COLUMN], model.starts_[1:-1])]
    assert set(map(len, used)) == {2}
    assert len(set(used)) > 2
    np.testing.assert_allclose(model.leaf_covers_.sum(axis=1), 300)
    with pytest.raises(CreditmlError, match="max_features is 5, but X has only 4"):
        model.set_params(max_features=5).fit(X, Y)


@pytest.mark.parametrize("replace", [True, False])
def test_every_row_has_the_same_chance(replace):
    times = np.zeros((4000, 10), np.uint32)
    for salt, row in zip(np.random.default_rng(0).integers(2**63, size=4000), times, strict=True):
        draw_rows(Sampling(4, replace, 1), salt, row)
    assert set(times.sum(axis=1)) == {4}
    assert times.mean(axis=0) == pytest.approx(0.4, abs=0.03)
    assert (times.max() > 1) == replace


@pytest.mark.parametrize(("name", "value"), [("_CACHED_ROWS", 0), ("_SPARE_MOVES", 300)])
def test_the_growers_room_changes_no_tree(monkeypatch, name, value):
    model = RandomForestRegressor(n_estimators=9, max_samples=0.4, categorical_features=[0])
    weight = WEIGHT * (np.arange(1500) % 5 > 0)
    expected = model.fit(4 * X, Y, weight).state()
    monkeypatch.setattr(grower, name, value)
    np.testing.assert_equal(model.fit(4 * X, Y, weight).state(), expected)


def test_pruning_by_next_to_nothing_leaves_the_same_forest():
    whole = RandomForestRegressor(n_estimators=3, max_depth=5).fit(X, Y)
    slight, heavy = (whole.with_params(ccp_alpha=alpha).fit(X, Y) for alpha in (1e-30, 0.01))
    np.testing.assert_equal(slight.state(), whole.state())
    assert 3 < len(heavy.moves_) < len(whole.moves_)


class Sampled(Contract):
    failed_checks = {
        "check_sample_weight_equivalence_on_dense_data": "Repeated rows are drawn one by one."
    }
    grid = {"max_depth": [1, 3]}
    threaded = ({"categorical_features": [0], "oob_score": True},)
    threaded_rows = 5_000


class TestForestClassifier(Sampled):
    model = RandomForestClassifier(n_estimators=7)


class TestForestRegressor(Sampled):
    model = RandomForestRegressor(n_estimators=7)


class TestBaggingClassifier(Sampled):
    model = BaggingClassifier(n_estimators=7)


class TestBaggingRegressor(Sampled):
    model = BaggingRegressor(n_estimators=7)
