"""What every estimator promises. A new one joins by adding a line to a table."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from creditml.errors import CreditmlError, FitWarning
from creditml.kernels import threads
from creditml.models import GradientBoostingClassifier, LogisticRegression
from creditml.models.column import ColumnScore
from tests.models.simulated import simulated_book, with_codes

# Each public estimator, with the checks of scikit-learn's that it fails and the reason for each.
PUBLIC = {
    LogisticRegression(): {},
    GradientBoostingClassifier(n_estimators=10): {},
}
ESTIMATORS = [*PUBLIC, ColumnScore()]
# Settings that reach the threaded paths, for a matrix whose first column holds codes.
THREADED = [
    LogisticRegression(categorical_features=[0]),
    LogisticRegression(l1=1e-3, l2=1e-3, categorical_features=[0]),
    GradientBoostingClassifier(
        n_estimators=12, max_features=0.6, categorical_features=[0], early_stopping=True
    ),
]

X, Y = simulated_book(600)


@pytest.fixture(params=ESTIMATORS, ids=repr)
def estimator(request):
    return clone(request.param)


@pytest.mark.filterwarnings("ignore::creditml.errors.FitWarning")
@parametrize_with_checks(
    list(PUBLIC),
    expected_failed_checks=lambda given: {repr(e): f for e, f in PUBLIC.items()}[repr(given)],
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", THREADED, ids=repr)
def test_the_thread_count_changes_no_bit(model, monkeypatch):
    monkeypatch.setattr(threads, "_CORES", 3)
    features, target = simulated_book(120_000)
    features, weight = with_codes(features, 7), 1.0 + np.arange(120_000) % 3
    results = []
    for count in (1, 2, 3):
        with threads.use_threads(count):
            fitted = clone(model).fit(features, target, weight)
            losses = getattr(fitted, "validation_loss_", None)
            results.append([fitted.state(), losses, fitted.forecast(features)])
    assert roc_auc_score(target, results[0][2]) > 0.74
    np.testing.assert_equal(results[1:], [results[0]] * 2)


def test_memory_order_changes_no_bit(estimator):
    by_column = np.asfortranarray(X)
    expected = estimator.fit(X, Y).forecast(X)
    np.testing.assert_array_equal(estimator.fit(by_column, Y).forecast(by_column), expected)


def test_a_row_scores_the_same_alone_as_in_a_batch(estimator):
    batch = simulated_book(9000, seed=1)[0]
    together = estimator.fit(X, Y).forecast(batch)
    rows = [*range(0, 9000, 331), 2047, 2048, 8191, 8192, 8999]
    assert [estimator.forecast(batch[[row]])[0] for row in rows] == together[rows].tolist()
    assert estimator.predict_proba(batch[:0]).shape == (0, 2)


def test_a_restored_state_scores_the_same(estimator):
    restored = clone(estimator).restore(estimator.fit(X, Y).state())
    np.testing.assert_array_equal(restored.predict_proba(X), estimator.predict_proba(X))
    np.testing.assert_array_equal(restored.predict(X), estimator.predict(X))


def test_a_state_whose_arrays_disagree_is_refused(estimator):
    state = estimator.fit(X, Y).state()
    cut = {key: value[..., 1:] if np.ndim(value) else value for key, value in state.items()}
    with pytest.raises(CreditmlError, match="do not fit together"):
        clone(estimator).restore(cut)


def test_a_failed_refit_leaves_it_unfitted(estimator):
    with pytest.raises(CreditmlError, match="one class"):
        estimator.fit(X, Y).fit(X[:, :1], 0 * Y)
    with pytest.raises(NotFittedError):
        estimator.forecast(X[:, :1])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_must_keep_their_column_order(estimator, frame):
    table = frame(dict(zip("abcd", X.T, strict=True)))
    expected = estimator.fit(X, Y).forecast(X)
    np.testing.assert_array_equal(estimator.fit(table, Y).forecast(table), expected)
    with pytest.raises(CreditmlError, match="the fit saw 'a', 'b'"):
        estimator.forecast(table[list("bacd")])


def beside(column):
    return np.column_stack([X, np.broadcast_to(column, len(X))])


# Each case is (X, y), and the least AUC on those rows that a right result has.
DEGENERATE = {
    "constant column": (beside(7.0), Y, 0.7),
    "duplicated column": (beside(X[:, 0]), Y, 0.7),
    "blank column": (beside(np.nan), Y, 0.7),
    "only constants": (np.ones_like(X), Y, 0.5),
    "perfect separation": (X, X[:, 0] > 0, 0.999),
    "more columns than rows": (*simulated_book(200, 250), 0.7),
    "values near 1e300": (X * 1e300, Y, 0.7),
    "values near 1e-200": (X * 1e-200, Y, 0.7),
    "one value of 1e300": (np.vstack([[1e300] * 4, X]), np.append(1, Y), 0.7),
    "one infinity": (np.vstack([[np.inf] * 4, X]), np.append(1, Y), 0.7),
}
# The cases that an estimator refuses or warns of, with the cause that it must name.
REFUSED = {
    (LogisticRegression, "blank column"): "NaN or infinity, first in row 0 of column 4",
    (LogisticRegression, "one value of 1e300"): "Column 0 of X holds 1e.300",
    (LogisticRegression, "one infinity"): "NaN or infinity, first in row 0 of column 0",
    (ColumnScore, "one value of 1e300"): "overflows",
    (ColumnScore, "one infinity"): "infinity",
}
WARNED = {
    (LogisticRegression, "perfect separation"): "perfectly separated",
    (LogisticRegression, "more columns than rows"): "perfectly separated",
}


@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_input_gives_a_right_result_or_names_the_cause(estimator, case):
    (features, target, least_auc), key = DEGENERATE[case], (type(estimator), case)
    if key in REFUSED:
        with pytest.raises(CreditmlError, match=REFUSED[key]):
            estimator.fit(features, target)
        return
    strict = warnings.catch_warnings(action="error")
    with pytest.warns(FitWarning, match=WARNED[key]) if key in WARNED else strict:
        forecast = estimator.fit(features, target).forecast(features)
    assert roc_auc_score(target, forecast) >= least_auc
    assert forecast.mean() == pytest.approx(target.mean(), abs=0.02)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X, 0 * Y), "one class"),
        ((X, Y, Y), "Only one class has any weight"),
        ((X, np.arange(600) % 3), "Only binary"),
        ((X, np.where(Y, np.nan, 0)), "y holds NaN"),
        ((X, Y[1:]), "600 rows"),
        ((X, Y, Y - 0.1), "not negative"),
        ((X, Y, Y * np.nan), "finite"),
        ((X[:0], Y[:0]), "0 sample"),
        ((X[:, 0], Y), "rows x columns"),
        ((np.full(X.shape, "rent"), Y), "must hold numbers"),
    ],
)
def test_unusable_input_is_refused_by_name(estimator, arguments, cause):
    with pytest.raises(CreditmlError, match=cause):
        estimator.fit(*arguments)


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "1"])
def test_every_parameter_is_checked(estimator, value):
    for name in estimator.get_params().keys() - {"categorical_features"}:
        with pytest.raises(CreditmlError, match=f"{name} is .*, but it must be"):
            clone(estimator).set_params(**{name: value}).fit(X, Y)
