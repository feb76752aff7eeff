import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.model_selection import GridSearchCV

from creditml.errors import CreditmlError, FitWarning
from creditml.models.parametric.likelihood import MaximumLikelihood


def normal(b, X, y):
    return -((y - X @ b[:-1]) ** 2) / (2 * b[-1] ** 2) - np.log(b[-1]) - np.log(2 * np.pi) / 2


def logit(b, X, y):
    return y * (X @ b) - np.logaddexp(0, X @ b)


def sample(rows=300):
    random = np.random.default_rng(0)
    X = sm.add_constant(random.normal(size=(rows, 2)))
    return X, X @ [1, 2, 0] + random.normal(size=rows) * (1 + np.abs(X[:, 1]))


X, Y = sample()
GAUSSIAN = MaximumLikelihood(log_likelihood=normal, start=[0, 0, 0, 1])


def assert_is_ols(fit, X, y, tolerance=1e-6):
    peer = sm.OLS(y, X).fit()
    errors = peer.HC0_se if fit.covariance == "robust" else peer.bse * (1 - 3 / len(y)) ** 0.5
    assert np.abs((fit.params_[:3] - peer.params) / errors).max() < 10 * tolerance
    np.testing.assert_allclose(fit.params_[3] ** 2, peer.ssr / len(y), tolerance)
    np.testing.assert_allclose(fit.standard_errors_[:3], errors, 100 * tolerance)
    assert fit.statistics_["log_likelihood"] == pytest.approx(peer.llf)


@pytest.mark.parametrize("covariance", ["classical", "robust"])
@pytest.mark.parametrize("solver", ["newton", "hill_climb", "genetic"])
def test_gaussian_likelihood_is_ols(solver, covariance):
    limits = [(-9, 9)] * 3 + [(0.01, 9)]
    model = GAUSSIAN.with_params(solver=solver, covariance=covariance, limits=limits)
    assert_is_ols(model.fit(X, Y), X, Y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("features", "target"),
    [
        sample(30_000),
        (X * [1, 1e6, 1e-4], Y),
        (X, Y * 1e5),
        (X, Y * 1e-5),
        (X, Y + 1e4),
        (X + np.array([0, 100, 0]), Y),
    ],
)
def test_sizes_and_units_do_not_matter(features, target):
    assert_is_ols(GAUSSIAN.with_params().fit(features, target), features, target, 1e-5)


def test_a_weighted_logit_matches_statsmodels():
    bad, weight = Y > 1, np.arange(300) % 3
    fit = MaximumLikelihood(log_likelihood=logit, start=np.zeros(3)).fit(X, bad, weight)
    peer = sm.GLM(bad, X, sm.families.Binomial(), var_weights=weight + 1e-12).fit(cov_type="HC0")
    np.testing.assert_allclose([fit.params_, fit.standard_errors_], [peer.params, peer.bse], 1e-5)
    assert fit.statistics_["rows"] == 200


def test_one_series_with_a_parameter_on_its_limit():
    def shifted(b, waits):
        assert b[0] <= waits.min()
        return np.log(b[1]) - b[1] * (waits - b[0])

    waits = 2 + np.random.default_rng(0).exponential(0.5, 400)
    start, limits = {"shift": 0, "rate": 1}, [(None, waits.min()), (0, None)]
    fit = MaximumLikelihood(log_likelihood=shifted, start=start, limits=limits).fit(waits)
    rate = 1 / (waits.mean() - waits.min())
    np.testing.assert_allclose(fit.params_, [waits.min(), rate], 1e-7)
    np.testing.assert_allclose(fit.standard_errors_, [np.nan, rate / 20], 1e-5)
    assert "on a limit" in str(fit.summary())


def test_a_grid_search_scores_by_likelihood():
    grid = {"limits": [[(0, 0)] * 3 + [(0, None)], None]}
    search = GridSearchCV(GAUSSIAN, grid, cv=2, error_score="raise").fit(X, Y)
    assert search.best_params_ == {"limits": None}
    restored = GAUSSIAN.with_params().restore(search.best_estimator_.state())
    assert restored.score(X, Y) == pytest.approx(sm.OLS(Y, X).fit().llf / 300)


def test_a_duplicated_column_is_named():
    with pytest.warns(FitWarning, match="do not identify 'b2'"):
        fit = GAUSSIAN.with_params().fit(X[:, [0, 1, 1]], Y)
    assert fit.params_[1:3].sum() == pytest.approx(sm.OLS(Y, X[:, :2]).fit().params[1])


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (MaximumLikelihood(log_likelihood=logit, start=np.zeros(3)), X[:, 1] > 0),
        (MaximumLikelihood(log_likelihood=logit, start=np.zeros(3)), (X[:, 1] > 9)),
        (GAUSSIAN, X[:, 1]),
    ],
)
def test_a_likelihood_with_no_maximum_is_reported(model, target):
    with pytest.warns(FitWarning):
        model.with_params(max_iter=200).fit(X, target)


def test_a_group_with_no_defaults_is_named_and_an_estimate_of_zero_is_not():
    group = np.arange(300) < 20
    model = MaximumLikelihood(log_likelihood=logit, start=np.zeros(3), covariance="robust")
    with pytest.warns(FitWarning, match="do not identify 'b2' at"):
        model.fit(np.column_stack([X[:, :2], group]), (Y > 1) & ~group)
    mirrored = np.vstack([X, X * [1, 1, -1]])
    model.fit(mirrored, np.tile(Y > 1, 2))
    assert abs(model.params_[2]) < 1e-8 and not model.concerns([])


@pytest.mark.parametrize(
    ("function", "data", "message"),
    [
        (lambda b, X, y: normal(b, X, y).sum(), (X, Y), "not their sum"),
        (lambda b, X, y: normal(b, X, y[:, None]), (X, Y), "each of the 300 rows"),
        (normal, (X, Y * np.nan), "not finite at the start"),
        (normal, (X * 1e300, Y), "rescale very large data"),
        (normal, (X, Y[1:]), "same rows"),
        (normal, (X[:3], Y[:3]), "4 parameters need more rows"),
        (None, (X, Y), "must be a function"),
    ],
)
def test_errors_name_the_cause(function, data, message):
    with pytest.raises(CreditmlError, match=message):
        GAUSSIAN.with_params(log_likelihood=function).fit(*data)
