"""What every estimator promises. Its own test file subclasses Contract, and names it."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from creditml.errors import CreditmlError, FitWarning
from creditml.kernels import threads
from tests.models.simulated import simulated_book, with_codes

X, Y = simulated_book(600)


def beside(column):
    return np.column_stack([X, np.broadcast_to(column, len(X))])


# Each case is (X, y), and the least AUC on those rows that a right result has.
DEGENERATE = {
    "constant column": (beside(7.0), Y, 0.7),
    "duplicated column": (beside(X[:, 0]), Y, 0.7),
    "blank column": (beside(np.nan), Y, 0.7),
    "only constants": (np.ones_like(X), Y, 0.5),
    "perfect separation": (X, X[:, 0] > 0, 0.97),
    "more columns than rows": (*simulated_book(200, 250), 0.7),
    "values near 1e300": (X * 1e300, Y, 0.7),
    "values near 1e-200": (X * 1e-200, Y, 0.7),
    "one value of 1e300": (np.vstack([[1e300] * 4, X]), np.append(1, Y), 0.7),
    "one infinity": (np.vstack([[np.inf] * 4, X]), np.append(1, Y), 0.7),
}
UNUSABLE = {
    "y holds NaN": (X, np.where(Y, np.nan, 0)),
    "600 rows": (X, Y[1:]),
    "not negative": (X, Y, Y - 0.1),
    "finite": (X, Y, Y * np.nan),
    "0 sample": (X[:0], Y[:0]),
    "rows x columns": (X[:, 0], Y),
    "must hold numbers": (np.full(X.shape, "rent"), Y),
}
UNUSABLE_CLASSES = {
    "one class": (X, 0 * Y),
    "Only one class has any weight": (X, Y, Y),
    "Only binary": (X, np.arange(600) % 3),
}


class Contract:
    """Regressors get the same 0/1 targets as classifiers."""

    model = None
    failed_checks = None  # Those of scikit-learn's that it fails, each with the reason.
    grid = None  # For GridSearchCV: one parameter, and two values that give different scores.
    threaded = ()  # Settings that reach the threaded paths. The matrix's first column holds codes.
    threaded_rows = 120_000
    # By degenerate case: the cause that its error or warning names, or why its AUC is rightly low.
    refused, warned, flat = {}, {}, {}

    @pytest.fixture
    def estimator(self):
        return clone(self.model)

    @pytest.mark.filterwarnings("ignore::creditml.errors.FitWarning")
    @pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
    def test_scikit_learns_checks(self, estimator):
        expected = self.failed_checks or {}
        results = check_estimator(estimator, expected_failed_checks=expected, on_skip=None)
        assert {one["check_name"] for one in results if one["status"] == "xfail"} == set(expected)

    def test_it_works_in_a_pipeline_under_a_grid_search(self, estimator):
        ((name, values),) = self.grid.items()
        pipeline = make_pipeline(StandardScaler(), estimator)
        scoring = "neg_log_loss" if is_classifier(estimator) else None
        grid = {f"{pipeline.steps[-1][0]}__{name}": values}
        search = GridSearchCV(pipeline, grid, cv=2, scoring=scoring, error_score="raise").fit(X, Y)
        assert len(set(search.cv_results_["mean_test_score"])) == len(values)
        assert search.predict(X).shape == Y.shape

    @pytest.mark.filterwarnings("ignore::creditml.errors.FitWarning")
    def test_the_thread_count_changes_no_bit(self, estimator, monkeypatch):
        monkeypatch.setattr(threads, "_CORES", 3)
        features, target = simulated_book(self.threaded_rows)
        features, weight = with_codes(features, 7), 1.0 + np.arange(len(target)) % 3
        for settings in self.threaded or [{}]:
            results = []
            for count in (1, 3):
                with threads.use_threads(count):
                    fitted = estimator.with_params(**settings).fit(features, target, weight)
                    losses = getattr(fitted, "validation_loss_", None)
                    results.append([fitted.state(), losses, fitted.forecast(features)])
            assert roc_auc_score(target, results[0][2]) > 0.7
            np.testing.assert_equal(*results)

    def test_memory_order_changes_no_bit(self, estimator):
        by_column = np.asfortranarray(X)
        expected = estimator.fit(X, Y).forecast(X)
        np.testing.assert_array_equal(estimator.fit(by_column, Y).forecast(by_column), expected)

    def test_a_row_scores_the_same_alone_as_in_a_batch(self, estimator):
        batch = simulated_book(9000, seed=1)[0]
        together = estimator.fit(X, Y).forecast(batch)
        rows = [*range(0, 9000, 331), 2047, 2048, 8191, 8192, 8999]
        assert [estimator.forecast(batch[[row]])[0] for row in rows] == together[rows].tolist()
        assert estimator.forecast(batch[:0]).shape == (0,)

    def test_a_restored_state_scores_the_same(self, estimator):
        restored = clone(estimator).restore(estimator.fit(X, Y).state())
        np.testing.assert_array_equal(restored.forecast(X), estimator.forecast(X))
        np.testing.assert_array_equal(restored.predict(X), estimator.predict(X))

    def test_a_state_whose_arrays_disagree_is_refused(self, estimator):
        state = estimator.fit(X, Y).state()
        cut = {key: value[..., 1:] if np.ndim(value) else value for key, value in state.items()}
        with pytest.raises(CreditmlError, match="do not fit together"):
            clone(estimator).restore(cut)

    def test_a_failed_refit_leaves_it_unfitted(self, estimator):
        with pytest.raises(CreditmlError, match="NaN"):
            estimator.fit(X, Y).fit(X[:, :1], Y * np.nan)
        with pytest.raises(NotFittedError):
            estimator.forecast(X[:, :1])

    @pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
    def test_frames_must_keep_their_column_order(self, estimator, frame):
        table = frame(dict(zip("abcd", X.T, strict=True)))
        expected = estimator.fit(X, Y).forecast(X)
        np.testing.assert_array_equal(estimator.fit(table, Y).forecast(table), expected)
        with pytest.raises(CreditmlError, match="the fit saw 'a', 'b'"):
            estimator.forecast(table[list("bacd")])

    @pytest.mark.parametrize("case", DEGENERATE)
    def test_degenerate_input_gives_a_right_result_or_names_the_cause(self, estimator, case):
        features, target, least_auc = DEGENERATE[case]
        if case in self.refused:
            with pytest.raises(CreditmlError, match=self.refused[case]):
                estimator.fit(features, target)
            return
        strict = warnings.catch_warnings(action="error")
        with pytest.warns(FitWarning, match=self.warned[case]) if case in self.warned else strict:
            forecast = estimator.fit(features, target).forecast(features)
        assert roc_auc_score(target, forecast) >= (0.5 if case in self.flat else least_auc)
        assert forecast.mean() == pytest.approx(target.mean(), abs=0.03)

    def test_unusable_input_is_refused_by_name(self, estimator):
        cases = UNUSABLE | (UNUSABLE_CLASSES if is_classifier(estimator) else {})
        for cause, arguments in cases.items():
            with pytest.raises(CreditmlError, match=cause):
                estimator.fit(*arguments)
        if not is_classifier(estimator):  # To a regressor, one class is a constant.
            np.testing.assert_allclose(estimator.fit(X, 0 * Y + 3).forecast(X), 3, rtol=1e-3)

    @pytest.mark.parametrize("value", [-2, np.nan, np.inf, "1"])
    def test_every_parameter_is_checked(self, estimator, value):
        for name in estimator.parameter_defaults().keys() - {"categorical_features"}:
            with pytest.raises(CreditmlError, match=f"{name} is .*, (but it must be|which is not)"):
                clone(estimator).set_params(**{name: value}).fit(X, Y)
