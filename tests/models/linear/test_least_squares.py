import re

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn import linear_model

from creditml.models import ElasticNet, Lasso, LinearRegression, Ridge
from tests.models.simulated import with_codes
from tests.textbook import EXPERIENCE, SALARY, digits

NIST = [
    "Filip",
    "Longley",
    "NoInt1",
    "NoInt2",
    "Norris",
    "Pontius",
    *(f"Wampler{n}" for n in "12345"),
]


def simulated(rows=300, columns=5, seed=0):
    """Correlated columns, and errors that are uneven and follow one another."""
    random = np.random.default_rng(seed)
    X = (random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))) * 3 + 10
    noise = np.convolve(random.normal(size=rows), [1, 0.7, 0.4], "same") * (1 + abs(X[:, 0] - 10))
    return X, 50 + X[:, 0] - 2 * X[:, 1] + noise, random.uniform(0.5, 3, rows)


def estimate(model):
    return np.append(model.intercept_, model.coef_)


def test_the_salary_example():
    model = LinearRegression().fit(EXPERIENCE[:, None], SALARY)
    assert estimate(model) == pytest.approx([16.88259, 1.05924], abs=5e-6)
    assert model.predict(EXPERIENCE[:, None])[4] == pytest.approx(26.42, abs=5e-3)
    assert model.residuals(EXPERIENCE[:, None], SALARY)[4] == pytest.approx(6.66, abs=5e-3)


def test_the_six_stocks_example():
    X = np.column_stack([[9, 11, 14, 16, 18, 20], [200, 300, 400, 500, 600, 700]])
    model = LinearRegression().fit(X, [8, 15, 18, 19, 23, 27])
    assert estimate(model) == pytest.approx([3.431818, -0.113636, 0.036818], abs=5e-7)
    assert model.predict([[14, 150]])[0] == pytest.approx(7.3636, abs=5e-5)


@pytest.mark.parametrize("name", NIST)
def test_nists_certified_values(real_data, name):
    lines = (real_data / f"reference/nist_linear/{name}.dat").read_text().splitlines()
    terms = [line.split()[1:] for line in lines[:60] if re.match(r"\s+B\d+ +-?\d", line)]
    certified, errors = np.array(terms, float).T
    y, *columns = np.loadtxt(lines[60:]).T
    intercept = not name.startswith("NoInt")
    X = np.column_stack(columns)
    if len(columns) == 1:
        X = X ** np.arange(1, len(certified) + 1 - intercept)
    model = LinearRegression(fit_intercept=intercept).fit(X, y)

    basis, triangle = np.linalg.qr(sm.add_constant(X) if intercept else X)
    lapack = digits(np.linalg.solve(triangle, basis.T @ y), certified)
    assert model.aliased_ == []
    assert digits(estimate(model)[not intercept :], certified) >= min(7, lapack)
    if errors.all():  # Two of the sets are exact fits.
        assert digits(model.standard_errors_[not intercept :], errors) >= 7


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("settings", "grouped", "reference"),
    [
        ({"covariance": "classical"}, False, {}),
        ({"covariance": "robust"}, False, {"cov_type": "HC1"}),
        (
            {"covariance": "newey_west", "lags": 3},
            False,
            {"cov_type": "HAC", "cov_kwds": {"maxlags": 3}},
        ),
        (
            {"covariance": "robust"},
            True,
            {"cov_type": "cluster", "cov_kwds": {"groups": np.arange(5000) % 40}},
        ),
    ],
)
def test_statistics_agree_with_statsmodels(weighted, settings, grouped, reference):
    X, y, weight = simulated(5000)
    weight = weight if weighted else np.ones(len(y))
    groups = np.arange(len(y)) % 40 if grouped else None
    summary = LinearRegression(**settings).fit(X, y, weight, groups).summary()
    expected = sm.WLS(y, sm.add_constant(X), weight).fit(use_t=True, **reference)

    table = summary.to_frame()
    figures = {
        "coefficient": "params",
        "standard_error": "bse",
        "statistic": "tvalues",
        "p_value": "pvalues",
    }
    for ours, theirs in figures.items():
        np.testing.assert_allclose(table[ours], getattr(expected, theirs), rtol=1e-7, atol=1e-300)
    np.testing.assert_allclose(table["low", "high"], expected.conf_int(), rtol=1e-7)
    figures = {
        "R2": "rsquared",
        "adjusted_R2": "rsquared_adj",
        "RSS": "ssr",
        "log_likelihood": "llf",
        "AIC": "aic",
        "BIC": "bic",
    }
    for ours, theirs in figures.items():
        assert summary.facts[ours] == pytest.approx(getattr(expected, theirs), rel=1e-10)
    assert summary.facts["MSE"] == pytest.approx(expected.ssr / weight.sum())


def test_aliased_columns_are_named_and_cost_nothing():
    X, y, _ = simulated()
    wide = np.column_stack([X[:, :2], X[:, 0] - 3 * X[:, 1], np.full(len(y), 4), X[:, 2:]])
    model, plain = LinearRegression().fit(wide, y), LinearRegression().fit(X, y)
    assert model.aliased_ == ["x2", "x3"]
    np.testing.assert_allclose(model.predict(wide), plain.predict(X))
    np.testing.assert_allclose(np.delete(model.standard_errors_, [3, 4]), plain.standard_errors_)
    assert re.search(r"x2 +0 +n/a.*aliased", str(model.summary()))


def test_a_nearly_aliased_column_is_still_estimated():
    X, y, _ = simulated()
    twins = np.column_stack([X[:, 0], X[:, 0] + 1e-8 * X[:, 1]])
    model = LinearRegression().fit(twins, y)
    assert model.aliased_ == []
    expected = LinearRegression().fit(X[:, :2], y).predict(X[:, :2])
    np.testing.assert_allclose(model.predict(twins), expected, atol=1e-4)


@pytest.mark.parametrize("form", ["robust", "grouped", "newey_west"])
def test_near_twins_keep_their_sandwich_errors(form):
    X, y, _ = simulated()
    groups = np.arange(len(y)) // 3 if form == "grouped" else None
    model = LinearRegression(covariance="auto" if form == "grouped" else form)
    apart = model.fit(X[:, :3], y, groups=groups).standard_errors_

    twins = np.column_stack([X[:, :2], X[:, 1] + 1e-8 * X[:, 2]])
    errors = model.fit(twins, y, groups=groups).standard_errors_

    np.testing.assert_allclose(errors, [*apart[:2], *[1e8 * apart[3]] * 2], rtol=1e-4)


def test_a_model_with_no_parameter_has_leave_one_out_forecasts():
    model = LinearRegression(fit_intercept=False)
    np.testing.assert_array_equal(model.leave_one_out(np.zeros((5, 2)), np.arange(5.0)), 0)


@pytest.mark.parametrize("intercept", [True, False])
def test_categories_are_safe_from_the_dummy_trap(intercept):
    X, y, _ = simulated()
    coded = with_codes(X - 10, 3, 4)
    dummies = [np.eye(count)[coded[:, place].astype(int)] for place, count in enumerate((3, 4))]
    expected = sm.OLS(y, np.column_stack([dummies[0], dummies[1][:, 1:], X - 10])).fit()
    model = LinearRegression(categorical_features=[0, 1], fit_intercept=intercept).fit(coded, y)
    np.testing.assert_allclose(model.predict(coded), expected.fittedvalues)
    assert model.aliased_ == [] and model.statistics_["parameters"] == 11


@pytest.mark.parametrize("size", [1e300, 1e-300])
def test_a_target_of_extreme_size_scales_the_estimate(size):
    X, y, _ = simulated()
    plain, scaled = LinearRegression().fit(X, y), LinearRegression().fit(X, y * size)
    np.testing.assert_allclose(estimate(scaled) / size, estimate(plain))
    np.testing.assert_allclose(scaled.standard_errors_ / size, plain.standard_errors_)


@pytest.mark.parametrize(("l1", "l2"), [(0, 2.0), (1.5, 0), (1.0, 0.5)])
@pytest.mark.parametrize("shape", [(300, 8), (20, 40)])
def test_penalised_fits_agree_with_scikit_learn(l1, l2, shape):
    X, y, weight = simulated(*shape)
    model = ElasticNet(l1=l1, l2=l2).fit(X, y, weight)
    twin = linear_model.Ridge(l2 * weight.sum())
    if l1:
        alpha = l1 / 2 + l2
        twin = linear_model.ElasticNet(alpha, l1_ratio=l1 / 2 / alpha, tol=1e-13, max_iter=10**6)
        assert 0 < np.count_nonzero(model.coef_) < shape[1]
    np.testing.assert_allclose(estimate(model), estimate(twin.fit(X, y, weight)), atol=1e-7)


@given(seed=st.integers(0, 999), l1=st.floats(1e-6, 3), gap=st.sampled_from([1, 1e-2, 1e-4, 0]))
@example(seed=345, l1=1.0, gap=1e-4)
def test_the_lasso_meets_the_kkt_conditions_on_near_twins(seed, l1, gap):
    X, y, _ = simulated(80, 8, seed)
    X[:, 4:] = X[:, :4] + gap * X[:, 4:]
    model = Lasso(l1=l1).fit(X, y)
    pull, active = 2 * X.T @ model.residuals(X, y) / len(y), model.coef_ != 0
    assert active.any()
    np.testing.assert_allclose(pull[active], l1 * np.sign(model.coef_[active]), atol=1e-7)
    assert np.all(np.abs(pull[~active]) <= l1 + 1e-7)


def test_weights_count_as_repeats():
    X, y, _ = simulated()
    repeats = np.arange(len(y)) % 3
    weighted = ElasticNet(l1=0.5).fit(X, y, repeats)
    repeated = ElasticNet(l1=0.5).fit(X.repeat(repeats, axis=0), y.repeat(repeats))
    np.testing.assert_allclose(estimate(weighted), estimate(repeated), atol=1e-9)


@pytest.mark.parametrize(("model", "weighted"), [(LinearRegression(), True), (Ridge(l2=3), False)])
def test_leave_one_out_in_closed_form_equals_refitting(model, weighted):
    X, y, weight = simulated(30)
    weight = weight if weighted else np.ones(30)
    refitted = [
        model.with_params().fit(X, y, np.where(np.arange(30) == row, 0, weight)).predict(X)[row]
        for row in range(30)
    ]
    np.testing.assert_allclose(model.leave_one_out(X, y, weight), refitted)


def test_leave_one_out_has_no_closed_form_for_the_lasso():
    assert Lasso().leave_one_out(*simulated(30)) is None


def test_fits_that_share_their_work_equal_separate_ones():
    X, y, weight = simulated()
    models = [ElasticNet(l1=l1, l2=l2) for l1, l2 in [(3, 0), (0.5, 0.1), (0, 0), (0, 1)]]
    ElasticNet.fit_together(models, X, y, weight)
    for model in models:
        alone = model.with_params().fit(X, y, weight)
        np.testing.assert_allclose(estimate(model), estimate(alone), atol=1e-9)
