import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from creditml.errors import CreditmlError
from creditml.kernels import threads
from creditml.models import GradientBoostingClassifier as Boosting
from creditml.models.trees import booster
from creditml.models.trees.boosting import GradientBoostingRegressor
from tests.models.contract import Contract
from tests.models.simulated import simulated_book
from tests.models.trees.books import bent_book, coarse_book

X, Y = simulated_book(1500)


def naive_steps(features, slope, curvature, leaves, l2):
    """Each row's Newton step, from a tree grown best leaf first by trying every cut."""

    def worth(rows):
        return slope[rows].sum() ** 2 / (curvature[rows].sum() + l2)

    def halves(rows):
        for column in features[rows].T:
            for value in np.unique(column[~np.isnan(column)]):
                for left in (column <= value, ~(column > value)):
                    yield rows[left], rows[~left]

    tree = [np.arange(len(slope))]
    while len(tree) < leaves:
        splits = [(place, *sides) for place, rows in enumerate(tree) for sides in halves(rows)]
        place, *sides = max(splits, key=lambda s: worth(s[1]) + worth(s[2]) - worth(tree[s[0]]))
        tree[place : place + 1] = sides
    steps = np.empty(len(slope))
    for rows in tree:
        steps[rows] = -slope[rows].sum() / (curvature[rows].sum() + l2)
    return steps


def test_trees_match_those_grown_by_brute_force():
    features, target = bent_book(2500, 0)
    features, weight = features.round(), np.random.default_rng(0).uniform(0.5, 2, 2500)
    scores = np.full(2500, logit(np.average(target, weights=weight)))
    for _ in range(3):
        chance = expit(scores)
        slope, curvature = weight * (chance - target), weight * chance * (1 - chance)
        scores += 0.5 * naive_steps(features, slope, curvature, 8, 2)
    model = Boosting(n_estimators=3, learning_rate=0.5, max_leaf_nodes=8, min_samples_leaf=1, l2=2)
    found = model.fit(features, target, weight).decision_function(features)
    np.testing.assert_allclose(found, scores, atol=1e-5)


def test_quality_matches_scikit_learn():
    train, (features, target) = bent_book(10_000, 0), bent_book(20_000, 1)
    shared = {"max_leaf_nodes": 15, "categorical_features": [3], "early_stopping": False}
    ours = Boosting(n_estimators=60, **shared).fit(*train).forecast(features)
    peer = HistGradientBoostingClassifier(max_iter=60, l2_regularization=1, **shared)
    with threadpool_limits(1):  # OpenMP crawls on busy cores.
        theirs = peer.fit(*train).predict_proba(features)[:, 1]
    assert roc_auc_score(target, ours) > roc_auc_score(target, theirs) - 0.003 > 0.72
    assert log_loss(target, ours) < log_loss(target, theirs) + 0.002


def test_gradient_sampling_keeps_quality_and_the_mean_pd():
    train, (features, target) = bent_book(250_000, 0), bent_book(30_000, 1)
    sampled, full = (
        Boosting(n_estimators=40, learning_rate=0.2, gradient_sampling=on)
        .fit(*train)
        .forecast(features)
        for on in (True, False)
    )
    assert not np.array_equal(sampled, full)
    assert log_loss(target, sampled) < log_loss(target, full) + 0.001
    assert sampled.mean() == pytest.approx(full.mean(), abs=0.001)


@pytest.mark.parametrize("rows_for_a_column", [0, 10**6], ids=["by rows", "by columns"])
@pytest.mark.parametrize("members", [2, 5])
def test_a_team_grows_the_trees_of_one_thread(members, rows_for_a_column, monkeypatch):
    monkeypatch.setattr(threads, "_CORES", members)
    monkeypatch.setattr(booster, "_CELLS_FOR_A_MEMBER", 1)
    monkeypatch.setattr(booster, "_ROWS_FOR_A_COLUMN", rows_for_a_column)
    model = Boosting(n_estimators=3, max_depth=4, subsample=0.8, categorical_features=[3])
    fits = []
    for count in (1, members):
        with threads.use_threads(count):
            model.fit(*bent_book(7000, 0), validation=bent_book(3000, 1))
        fits.append([model.state(), model.validation_loss_])
    np.testing.assert_equal(*fits)


def test_weights_count_as_repeats():
    weight, model = np.arange(1500) % 4, Boosting(n_estimators=5, max_depth=3, min_samples_leaf=1)
    rows = np.repeat(np.arange(1500), weight)
    expected = model.fit(X[rows], Y[rows]).forecast(X[rows])
    np.testing.assert_allclose(model.fit(X, Y, weight).forecast(X[rows]), expected, atol=1e-5)


def test_one_split_parts_the_most_categories_that_a_column_may_have():
    codes = np.append(np.arange(254.0), np.nan).repeat(8)[:, None]
    target = codes[:, 0] % 2 != 1
    model = Boosting(n_estimators=3, learning_rate=1, max_leaf_nodes=2, categorical_features=[0])
    assert model.fit(codes, target).score(codes, target) == 1


def test_an_unseen_category_follows_the_heavier_side():
    codes = np.repeat([0.0, 1, 3], [100, 400, 100])[:, None]
    model = Boosting(n_estimators=5, categorical_features=[0]).fit(codes, codes[:, 0] == 1)
    light, heavy, *unseen = model.forecast([[0], [1], [2], [4], [999], [np.nan]])
    assert light < heavy
    assert unseen == pytest.approx([heavy] * 4, abs=1e-4)


@pytest.mark.parametrize(
    ("limit", "leaves"),
    [({"max_leaf_nodes": 5}, 5), ({"max_depth": 2}, 4), ({"min_samples_leaf": 751}, 1)],
)
def test_limits_bound_a_trees_leaves(limit, leaves):
    assert len(np.unique(Boosting(n_estimators=1, **limit).fit(X, Y).forecast(X))) == leaves


def test_the_first_trees_leaves_hold_the_least_rows():
    forecast = Boosting(n_estimators=1, min_samples_leaf=70).fit(X, Y).forecast(X)
    assert 70 <= np.unique(forecast, return_counts=True)[1].min() < 100


def test_importances_find_the_columns_that_matter():
    shares = Boosting(n_estimators=20, max_depth=2).fit(X, Y).feature_importances_
    assert shares.sum() == pytest.approx(1)
    assert shares[0] > shares[1] > 3 * shares[2:].max()


def test_the_seed_decides_the_columns_tried():
    first, again, other = (
        Boosting(n_estimators=5, max_features=0.5, random_state=seed).fit(X, Y).moves_.tolist()
        for seed in (0, 0, 1)
    )
    assert first == again != other


def test_validation_rows_are_measured_and_never_learned_from():
    features, target = simulated_book(2500, seed=1)
    weight = 1.0 + np.arange(2500) % 3
    model = Boosting(n_estimators=25).fit(X, Y, validation=(features * 2, target, weight))
    for rounds in (25, 11, 1):
        model.keep_rounds(rounds)
        forecast = model.forecast(features * 2)
        expected = log_loss(target, forecast, sample_weight=weight)
        assert model.validation_loss_[rounds - 1] == pytest.approx(expected)
        alone = Boosting(n_estimators=rounds).fit(X, Y)
        np.testing.assert_array_equal(forecast, alone.forecast(features * 2))


def test_early_stopping_keeps_the_best_trees():
    model = Boosting(n_estimators=1000, early_stopping=True, n_iter_no_change=15).fit(X, Y)
    assert model.n_estimators_ == model.validation_loss_.argmin() + 1 > 3
    assert 15 <= len(model.validation_loss_) - model.n_estimators_ < 25


def test_early_stopping_needs_both_classes_on_both_sides():
    with pytest.raises(CreditmlError, match="leaves one class on a side"):
        Boosting(early_stopping=True).fit(X, np.arange(1500) == 0)


@pytest.mark.parametrize("validation", [(X[:, :2], Y), (X[:0], Y[:0]), (X, 1), (X, Y + 1)])
def test_unusable_validation_rows_are_refused(validation):
    with pytest.raises(CreditmlError, match=r"validation|y has shape"):
        Boosting().fit(X, Y, validation=validation)


@pytest.mark.parametrize(("field", "value"), [(0, 31), (1, 31), (2, 4), (2, -1)])
def test_a_move_that_points_outside_the_model_is_refused(field, value):
    state = Boosting(n_estimators=2).fit(X, Y).state()
    state["moves_"][0, field] = value
    with pytest.raises(CreditmlError, match="do not fit together"):
        Boosting().restore(state)


def test_random_cuts_smooth_a_straight_line():
    line = np.arange(200.0)[:, None]
    best, random = (
        GradientBoostingRegressor(max_leaf_nodes=2, splitter=splitter).fit(line, line[:, 0])
        for splitter in ("best", "random")
    )
    assert random.score(line, line[:, 0]) > 0.97
    assert len(set(random.predict(line))) > len(set(best.predict(line)))


def test_no_leaf_of_any_tree_holds_too_few_rows():
    features, target = bent_book(1500, 0)
    model = Boosting(n_estimators=60, learning_rate=0.5, min_samples_leaf=10).fit(features, target)
    model.baseline_ = 0.0
    for tree in (19, 39, 59):  # By now the Hessian is a poor guide to the rows.
        model.leaf_values_ = np.outer(np.arange(60) == tree, np.arange(31.0))
        assert np.unique(model.decision_function(features), return_counts=True)[1].min() >= 10


@pytest.mark.parametrize("unit", [1, 0.01])
def test_late_trees_do_not_split_off_rows_that_are_fitted(unit):
    features, target = bent_book(1000, 0)
    model = Boosting(n_estimators=150, l2=unit).fit(features, target, np.full(1000, unit))
    least = min(1, 19.5 * target.var() * unit)
    assert model.leaf_covers_[model.leaf_covers_ > 0].min() == pytest.approx(least, rel=0.01)


def test_rows_without_weight_do_not_lower_the_least_hessian():
    features, target = bent_book(1000, 0)
    padded = np.tile(features, (10, 1)), np.tile(target, 10), np.arange(10_000) < 1000
    covers = Boosting(n_estimators=150).fit(*padded).leaf_covers_
    assert covers[covers > 0].min() == pytest.approx(1, rel=0.01)


def test_huge_weights_leave_the_importances_as_they_are():
    expected, found = (
        Boosting(n_estimators=2, max_depth=2, l2=unit).fit(X, Y, np.full(len(Y), unit))
        for unit in (1.0, 2.0**600)
    )
    np.testing.assert_allclose(found.feature_importances_, expected.feature_importances_)


def test_a_small_risky_group_is_split_off_where_defaults_are_rare():
    flagged, bad = np.arange(10_000)[:, None] < 30, np.arange(10_000) % 500 < 2
    bad[:15] = True
    assert Boosting().fit(flagged, bad).forecast([[1]]) == pytest.approx(0.5, abs=0.01)


def test_regression_matches_scikit_learn():
    features, target, _, weight = coarse_book(2000)
    shared = {"max_leaf_nodes": 6, "min_samples_leaf": 1, "early_stopping": False}
    ours = GradientBoostingRegressor(n_estimators=25, l2=5, **shared)
    peer = HistGradientBoostingRegressor(max_iter=25, l2_regularization=5, **shared)
    with threadpool_limits(1):
        expected = peer.fit(features, target, weight).predict(features)
    np.testing.assert_allclose(
        ours.fit(features, target, weight).predict(features), expected, atol=1e-4
    )


@pytest.mark.parametrize(("level", "unit"), [(0, 1e-100), (0, 1e100), (1e6, 1)])
def test_regression_does_not_depend_on_the_targets_unit(level, unit):
    features, target, _, _ = coarse_book(1000)
    model = GradientBoostingRegressor(n_estimators=12, max_leaf_nodes=4)
    expected = model.fit(features, target).predict(features)
    found = model.fit(features, level + unit * target).predict(features)
    np.testing.assert_allclose((found - level) / unit, expected, atol=1e-4)


def test_the_regressors_validation_loss_is_squared_error():
    (features, target, _, _), (held, truth, _, _) = coarse_book(1000), coarse_book(500, 1)
    model = GradientBoostingRegressor(n_estimators=12).fit(features, target, None, (held, truth))
    assert model.validation_loss_[-1] == pytest.approx(np.mean((model.predict(held) - truth) ** 2))


def test_divergence_names_the_learning_rate():
    features, target, _, _ = coarse_book(2000)
    wild = {"learning_rate": 1, "subsample": 0.02, "min_samples_leaf": 1, "l2": 0}
    with pytest.raises(CreditmlError, match="diverged with learning_rate = 1"):
        GradientBoostingRegressor(**wild).fit(features, target)


def test_each_tree_sees_its_own_share_of_the_rows():
    model = GradientBoostingRegressor(n_estimators=20, subsample=0.3).fit(X, Y)
    rows = model.leaf_covers_.sum(axis=1) / 2  # The squared loss has a curvature of 2.
    assert rows.mean() == pytest.approx(450, abs=15)
    assert 8 < rows.std() < 30


@pytest.mark.parametrize("estimator", [Boosting, GradientBoostingRegressor])
@pytest.mark.parametrize("splitter", ["best", "random"])
def test_constrained_columns_move_the_forecast_one_way(estimator, splitter):
    features, _, bad, _ = coarse_book(2000)
    features[::9, 0] = np.nan
    model = estimator(n_estimators=30, splitter=splitter, monotonic_cst=[-1, 1, 0, 0])

    def steps(column):
        sweep = np.repeat(features[:100], 40, axis=0)
        sweep[:, column] = np.tile(np.arange(40) / 4, 100)
        return np.diff(model.forecast(sweep).reshape(100, 40))

    model.fit(features, bad)
    assert steps(0).min() < steps(0).max() == 0 == steps(1).min() < steps(1).max()
    assert steps(2).min() < 0 < steps(2).max()
    model.set_params(monotonic_cst=None).fit(features, bad)
    assert steps(1).min() < 0 < steps(0).max()


def test_constrained_regression_is_as_accurate_as_scikit_learns():
    (features, target, _, _), (held, truth, _, _) = coarse_book(2000), coarse_book(4000, 1)
    shared = {"max_leaf_nodes": 8, "monotonic_cst": [0, 1, 1, -1], "early_stopping": False}
    ours = GradientBoostingRegressor(n_estimators=50, l2=0, **shared).fit(features, target)
    with threadpool_limits(1):
        peer = HistGradientBoostingRegressor(max_iter=50, **shared).fit(features, target)
        assert ours.score(held, truth) > peer.score(held, truth) - 0.003 > 0.3


def test_constraints_can_name_a_frames_columns():
    frame = pd.DataFrame(X, columns=list("abcd"))
    named = Boosting(n_estimators=5, monotonic_cst={"b": 1}).fit(frame, Y).forecast(frame)
    listed = Boosting(n_estimators=5, monotonic_cst=[0, 1, 0, 0]).fit(X, Y).forecast(X)
    np.testing.assert_array_equal(named, listed)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([1], "1 entries"),
        ([2] * 4, "must be 1"),
        ({"x9": 1}, "no feature"),
        ({"x3": 1}, "no order"),
    ],
)
def test_unusable_constraints_are_refused(given, cause):
    with pytest.raises(CreditmlError, match=cause):
        Boosting(monotonic_cst=given, categorical_features=[3]).fit(*bent_book(100, 0))


class TestRegressorContract(Contract):
    model = GradientBoostingRegressor(n_estimators=20)
    grid = {"max_leaf_nodes": [2, 8]}
    threaded = (
        {"subsample": 0.5, "monotonic_cst": [0, 1, -1, 0, 0], "early_stopping": True},
        {"splitter": "random"},
    )
    threaded_rows = 30_000


class TestContract(Contract):
    model = Boosting(n_estimators=10)
    grid = {"max_leaf_nodes": [2, 8]}
    threaded = ({"max_features": 0.6, "categorical_features": [0], "early_stopping": True},)
    threaded_rows = 290_000  # Enough for gradient sampling.
