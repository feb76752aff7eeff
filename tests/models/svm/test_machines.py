import numpy as np
import pytest
from sklearn import svm
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.metrics.pairwise import pairwise_kernels

from creditml.errors import CreditmlError, FitWarning
from creditml.models.svm import space
from creditml.models.svm.linear import LinearSVC
from creditml.models.svm.machines import SVC, SVR
from tests.models.simulated import simulated_book

X, Y = simulated_book(1300)
NEW, NEW_Y = simulated_book(4000, seed=1)
WEIGHT = np.arange(1300) % 3 + 0.5
KERNELS = [
    {"kernel": "rbf", "gamma": 0.3},
    {"kernel": "rbf", "gamma": 20.0},  # Narrow, so distances come from differences.
    {"kernel": "linear"},
    {"kernel": "poly", "gamma": 0.1, "degree": 3, "coef0": 1.0},
]


@pytest.fixture(params=["the whole Gram matrix", "working sets"])
def either_way(request, monkeypatch):
    if request.param == "working sets":
        monkeypatch.setattr(space, "_MOST_IN_A_GRAM", 0)


def dual_objective(model, settings, target, epsilon=0.0):
    gram = pairwise_kernels(
        model.support_vectors_, metric=settings["kernel"], filter_params=True, **settings
    )
    dual = model.dual_coef_[0]
    return dual @ target[model.support_] - dual @ gram @ dual / 2 - epsilon * np.abs(dual).sum()


@pytest.mark.parametrize("settings", KERNELS)
def test_classification_reaches_libsvms_dual_objective(settings, either_way):
    shared = {"class_weight": {0: 1, 1: 3}, "C": 0.5, "tol": 1e-5, **settings}
    ours, theirs = SVC(**shared).fit(X, Y, WEIGHT), svm.SVC(**shared).fit(X, Y, WEIGHT)
    objective = dual_objective(ours, settings, 2 * Y - 1)
    assert objective == pytest.approx(dual_objective(theirs, settings, 2 * Y - 1), rel=1e-8)
    assert ours.trace_[-1] == pytest.approx(objective, rel=1e-5)
    np.testing.assert_allclose(ours.margins(NEW), theirs.decision_function(NEW), atol=2e-3)
    alpha = ours.dual_coef_[0] * (2 * Y - 1)[ours.support_]
    assert abs(ours.dual_coef_.sum()) < 1e-9
    assert (alpha > 0).all() and (alpha <= (0.5 * WEIGHT * (1 + 2 * Y))[ours.support_]).all()


@pytest.mark.parametrize("settings", KERNELS)
def test_regression_reaches_libsvms_dual_objective(settings, either_way):
    target, shared = np.sin(X[:, 0]) + Y, {"epsilon": 0.2, "C": 0.5, "tol": 1e-5, **settings}
    ours, theirs = SVR(**shared).fit(X, target, WEIGHT), svm.SVR(**shared).fit(X, target, WEIGHT)
    assert dual_objective(ours, settings, target, 0.2) == pytest.approx(
        dual_objective(theirs, settings, target, 0.2), rel=1e-7
    )
    np.testing.assert_allclose(ours.predict(NEW), theirs.predict(NEW), atol=2e-3)


def test_a_linear_kernel_keeps_its_digits_where_large_terms_cancel(either_way):
    rows = (X[:200] * [100, 1, 1, 1]).astype(np.float32).astype(float)
    changes = WEIGHT[:200] - rows @ np.linalg.lstsq(rows, WEIGHT[:200])[0] + 1e-3 * X[:200, 1]
    points = space.Points.of(space.Space.polynomial(np.zeros(4), 1.0, 0.0, 1), rows)
    effect = points.effect(np.arange(200), changes)
    np.testing.assert_allclose(effect, rows @ (changes @ rows), atol=1e-5)


@pytest.mark.parametrize("gamma", ["scale", "auto"])
def test_without_probabilities_it_is_scikit_learns_machine(gamma):
    settings = {"gamma": gamma, "class_weight": "balanced", "tol": 1e-5}
    ours, theirs = (
        SVC(probability=False, **settings).fit(2 * X, Y),
        svm.SVC(**settings).fit(2 * X, Y),
    )
    np.testing.assert_allclose(
        ours.decision_function(NEW), theirs.decision_function(NEW), atol=1e-3
    )
    assert np.mean(ours.predict(NEW) == theirs.predict(NEW)) > 0.999
    with pytest.raises(CreditmlError, match="probability is false"):
        ours.predict_proba(NEW)


def test_the_margin_and_its_support_vectors():
    rows = np.array([[-3, 0], [0, 0], [3, 4], [9, 9]]) + 1e6
    model = SVC(kernel="linear", C=100).fit(rows, [0, 0, 1, 1])
    assert model.support_.tolist() == [1, 2] and model.margin_ == pytest.approx(5)
    np.testing.assert_allclose(model.coef_, [[0.24, 0.32]], rtol=1e-6)
    np.testing.assert_allclose(model.margins(rows[1:3]), [-1, 1], rtol=1e-6)


@pytest.mark.parametrize("model", [SVC(), SVC(kernel="linear"), LinearSVC()])
@pytest.mark.parametrize("events", [1, 2, 4])
def test_the_label_follows_the_probability_on_thirty_unbalanced_rows(model, events):
    for rows in np.split(X[:150], 5):
        model.fit(rows, (rows[:, 0] + rows[:, 1]).argsort().argsort() < events)
        forecast = model.forecast(3 * NEW)
        assert np.array_equal(model.predict(3 * NEW), forecast >= 0.5)
        assert (np.diff(forecast[np.argsort(model.margins(3 * NEW))]) >= 0).all()


@pytest.mark.parametrize("machine", [SVC, LinearSVC])
def test_class_weights_leave_the_base_rate_and_sample_weights_set_it(machine):
    kept = (Y == 1) | (np.arange(1300) % 3 == 0)
    model = machine(class_weight="balanced").fit(X[kept], Y[kept], 3 - 2 * Y[kept])
    assert model.forecast(NEW).mean() == pytest.approx(NEW_Y.mean(), abs=0.02)
    assert roc_auc_score(NEW_Y, model.forecast(NEW)) > 0.68
    with pytest.raises(CreditmlError, match="class_weight names 'bad'"):
        machine(class_weight={"1": 2, "bad": 2}).fit(X, Y)


def test_probabilities_are_learned_out_of_sample_and_by_group():
    groups = np.arange(1000) // 5
    rows, noise = X[groups] + NEW[:1000] / 100, Y[groups + 500]
    model = SVC(gamma=3, C=10).fit(rows, noise, groups=groups)
    assert roc_auc_score(noise, model.margins(rows)) > 0.99
    assert np.abs(model.forecast(rows) - noise.mean()).mean() < 0.1
    assert np.abs(model.fit(rows, noise).forecast(rows) - noise).mean() < 0.05


def test_a_sample_of_many_rows_is_called_an_approximation():
    with pytest.warns(FitWarning, match="approximation, fitted on a sample of 1,500 of the 4,000"):
        model = SVC(max_samples=1500, class_weight="balanced").fit(NEW, NEW_Y)
    exact = SVC(class_weight="balanced").fit(NEW, NEW_Y)
    assert model.concerns([]) and not exact.concerns([])
    np.testing.assert_array_equal(model.support_vectors_, NEW[model.support_])
    assert log_loss(Y, model.forecast(X)) < log_loss(Y, exact.forecast(X)) + 0.01


def test_an_unfinished_fit_and_an_overflow_are_named():
    with pytest.warns(FitWarning, match="stopped short"):
        SVR(max_iter=10).fit(X, Y)
    with pytest.raises(CreditmlError, match="overflows"):
        SVR(kernel="poly").fit(X[:100], Y[:100]).predict(NEW * 1e12)


@pytest.mark.parametrize("penalty", ["l2", "l1"])
def test_the_linear_machine_matches_liblinear(penalty):
    shared = {"C": 0.01, "penalty": penalty, "class_weight": {1: 2}}
    peer = {"dual": False, "tol": 1e-10, "max_iter": 100_000, "random_state": 0}
    ours = LinearSVC(fit_intercept=False, **shared).fit(X, Y, WEIGHT)
    theirs = svm.LinearSVC(fit_intercept=False, **shared, **peer).fit(X, Y, WEIGHT)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)


def test_the_linear_machines_intercept_is_free():
    model, side = LinearSVC(C=0.1).fit(X + 50, Y), 2 * Y - 1
    pull = 2 * 0.1 * side * np.maximum(0, 1 - side * model.margins(X + 50))
    np.testing.assert_allclose(
        np.append(0, model.coef_), np.append(pull.sum(), pull @ X), atol=1e-8
    )
