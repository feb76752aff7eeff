import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression as Peer

from creditml.errors import CreditmlError, FitWarning
from creditml.models import LogisticRegression
from creditml.models.base import Label
from tests.models.simulated import simulated_book, with_codes

pytestmark = pytest.mark.filterwarnings("error::creditml.errors.FitWarning")
X, Y = simulated_book(3000)
RAW = X * [1, 1e4, 1e-3, 5] + [0, 5e4, 0, 650]
WEIGHT = 1.0 + np.arange(3000) % 3


def estimate(model):
    return np.append(model.intercept_, model.coef_)


def assert_matches(model, reference, terms=slice(None)):
    np.testing.assert_allclose(estimate(model)[terms], reference.params, rtol=1e-7)
    np.testing.assert_allclose(model.standard_errors_[terms], reference.bse, rtol=1e-4)


def logit(features, target, **options):
    return sm.Logit(target, sm.add_constant(features)).fit(disp=0, **options)


def test_pd_check_value():
    state = LogisticRegression().fit(X[:, :2], Y).state()
    state |= {"intercept_": np.array([-10.0]), "coef_": np.array([[0.012, 0.4]])}
    model = LogisticRegression().restore(state)
    assert model.forecast([[650, 0.6]]) == pytest.approx(0.123467, abs=1e-6)


# These start from nothing, from a pilot fit, and by secant steps.
@pytest.mark.parametrize(("rows", "columns"), [(300, 4), (40_000, 4), (2000, 70)])
def test_coefficients_and_classical_errors_match_statsmodels(rows, columns):
    features, target = simulated_book(rows, columns)
    features[:, :4] = features[:, :4] * [1, 1e4, 1e-3, 5] + [0, 5e4, 0, 650]
    model = LogisticRegression().fit(features, target, np.full(rows, 50))
    assert_matches(model, logit(features, target))
    assert model.converged_ and model.n_iter_ < 8


def test_weights_bring_robust_errors():
    glm = sm.GLM(Y, sm.add_constant(RAW), sm.families.Binomial(), var_weights=WEIGHT)
    assert_matches(LogisticRegression().fit(RAW, Y, WEIGHT), glm.fit(cov_type="HC0"))


def test_groups_bring_clustered_errors():
    groups = np.random.default_rng(0).integers(0, 2000, 3000)
    features = with_codes(X, 3)
    model = LogisticRegression(categorical_features=[0]).fit(features, Y, groups=groups.astype(str))
    dense = np.column_stack([features[:, 0] == 1, features[:, 0] == 2, X])
    options = {"groups": groups}
    assert_matches(model, logit(dense, Y, cov_type="cluster", cov_kwds=options), np.r_[0, 2:8])


def test_one_group_gives_no_errors():
    assert np.isnan(LogisticRegression().fit(X, Y, groups=np.zeros(3000)).standard_errors_).all()


def test_category_codes_equal_dummies():
    features = with_codes(X, 3, 2)[:, [2, 0, 3, 1]]
    model = LogisticRegression(categorical_features=[1, 3]).fit(features, Y)
    first, second = features[:, 1], features[:, 3]
    reference = logit(np.column_stack([X[:, 0], first == 1, first == 2, X[:, 1], second]), Y)
    assert_matches(model, reference, [0, 1, 3, 4, 5, 7])
    np.testing.assert_allclose(model.forecast(features), reference.predict())
    assert model.terms_[1:6] == ["x0", "x1 = 0", "x1 = 1", "x1 = 2", "x2"]
    assert model.aliased_ == []
    assert model.forecast([[1, 9, 1, 0]]) == model.forecast([[1, 0, 1, 0]])


@pytest.mark.parametrize(("l1", "l2"), [(0, 0.02), (0.01, 0), (0.01, 0.02)])
def test_penalised_fits_match_scikit_learn(l1, l2):
    features, strength = X * [1, 2, 0.5, 1] + 0.3, l1 + 2 * l2
    peer = Peer(
        C=1 / (strength * 3000), l1_ratio=l1 / strength, solver="saga", tol=1e-10, random_state=0
    )
    model = LogisticRegression(l1=l1, l2=l2).fit(features, Y)
    np.testing.assert_allclose(estimate(model), estimate(peer.fit(features, Y)), atol=1e-7)
    assert (model.standard_errors_ is None) == (l1 > 0)


@pytest.mark.parametrize(
    ("rows", "columns", "l2"), [(20_000, 8, 0), (3000, 8, 0.01), (40, 90, 0), (2000, 70, 0)]
)
def test_an_l1_fit_meets_the_kkt_conditions(rows, columns, l2):
    values, target = simulated_book(rows, columns)
    features, weight = with_codes(values * 3 + 1, 4), 1.0 + np.arange(rows) % 3
    model = LogisticRegression(l1=0.01, l2=l2, categorical_features=[0])
    slopes = weight * (model.fit(features, target, weight).forecast(features) - target)
    dense = np.column_stack([np.eye(4)[features[:, 0].astype(int)], features[:, 1:]])
    coefficients = model.coef_[0]
    gradient, active = slopes @ dense / weight.sum() + 2 * l2 * coefficients, coefficients != 0
    assert 0 < active.sum() < len(active)
    assert abs(slopes.mean()) < 1e-8
    np.testing.assert_allclose(gradient[active], -0.01 * np.sign(coefficients[active]), atol=1e-8)
    assert np.all(np.abs(gradient[~active]) <= 0.01)


def test_l2_errors_are_those_of_the_shrunken_estimate():
    model, dense = LogisticRegression(l2=0.02).fit(X * 3, Y), sm.add_constant(X * 3)
    information = dense.T * model.predict_proba(X * 3).prod(axis=1) @ dense
    bread = np.linalg.inv(information + 2 * 0.02 * 3000 * np.diag([0, 1, 1, 1, 1]))
    expected = np.sqrt(np.diag(bread @ information @ bread))
    np.testing.assert_allclose(model.standard_errors_, expected, rtol=1e-4)


@pytest.mark.parametrize("penalty", [{}, {"l2": 0.01}, {"l1": 0.01}])
def test_weights_count_as_repeats_in_any_order(penalty):
    weight = np.arange(3000) % 4
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(3000), weight))
    weighted = LogisticRegression(**penalty).fit(RAW, Y, weight)
    repeated = LogisticRegression(**penalty).fit(RAW[rows], Y[rows])
    np.testing.assert_allclose(estimate(weighted), estimate(repeated), rtol=1e-7)


@pytest.mark.parametrize("unit", [1e300, 1e-200])
def test_a_columns_unit_only_rescales_its_terms(unit):
    plain, scaled = LogisticRegression().fit(X, Y), LogisticRegression().fit(X * unit, Y)
    np.testing.assert_allclose(scaled.coef_ * unit, plain.coef_)
    np.testing.assert_allclose(scaled.standard_errors_[1:] * unit, plain.standard_errors_[1:])


def test_intervals_cover_the_truth_when_defaults_are_oversampled():
    covered = []
    for seed in range(300):
        features, target = simulated_book(1500, 2, seed)
        kept = (target == 1) | (np.arange(1500) % 4 == 0)
        model = LogisticRegression().fit(features[kept], target[kept], 4 - 3 * target[kept])
        covered.append(np.abs(model.coef_[0] - [1, -0.5]) < 1.96 * model.standard_errors_[1:])
    np.testing.assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.038)  # Three deviations.


def test_aliased_columns_are_named_and_change_nothing():
    model = LogisticRegression().fit(np.column_stack([X, X[:, 0] - X[:, 2], np.full(3000, 3)]), Y)
    assert_matches(model, logit(X, Y), slice(5))
    assert model.aliased_ == ["x4", "x5"] and not model.coef_[0, 4:].any()
    table = model.explain([Label(name) for name in "abcdef"])["coefficients"]
    assert table["term"] == ["intercept", *"abcdef"]
    np.testing.assert_array_equal(
        np.isnan(table["standard_error"]), np.array(table["note"]) == "aliased"
    )


@pytest.mark.parametrize("amount", [1e-6, 1, 5000])
@pytest.mark.parametrize("shape", [(20_000, 4), (2000, 70)])
def test_a_rare_column_that_separates_is_named(shape, amount):
    features, target = simulated_book(*shape)
    features[:, 3] = 0
    features[np.flatnonzero(target)[100:104], 3] = amount
    with pytest.warns(FitWarning, match="separated by 'x3'"):
        model = LogisticRegression().fit(features, target)
    assert model.separated_ == ["x3"] and np.isnan(model.standard_errors_[4])
    assert LogisticRegression(l2=0.01).fit(features, target).separated_ == []


@pytest.mark.parametrize("code", [999, 999_999])
def test_a_flagged_special_code_that_the_pilot_misses_is_absorbed(code):
    features, target = simulated_book(20_000)
    special = np.r_[np.flatnonzero(target)[101], np.flatnonzero(1 - target)[100:102]]
    features[:, 3] = 0
    features[special, 0], features[special, 3] = 0, 1
    expected = logit(features, target).predict()
    features[special, 0] = code
    model = LogisticRegression().fit(features, target)
    np.testing.assert_allclose(model.forecast(features), expected, atol=1e-6)


def test_a_code_and_its_flag_converge_though_their_rounding_hides_the_last_steps():
    random = np.random.default_rng(1)
    features = random.normal(size=(1000, 4))
    target = features[:, 0] + features[:, 1] / 2 + random.logistic(size=1000) > 1
    features[:20, 0], features[:, 3] = 999_999, np.arange(1000) < 20
    assert LogisticRegression().fit(features, target).n_iter_ < 8


def test_a_huge_value_that_agrees_with_the_others_does_not_pin_its_coefficient_at_zero():
    for seed in range(3):
        random = np.random.default_rng(seed)
        features = random.normal(size=(9000, 2))
        target = features.sum(axis=1) + random.logistic(size=9000) > 1
        row = np.flatnonzero(target)[77 * seed]
        expected = LogisticRegression().fit(np.delete(features, row, 0), np.delete(target, row))
        features[row, 1] = 1e12
        model = LogisticRegression().fit(features, target)
        np.testing.assert_allclose(model.coef_, expected.coef_, rtol=1e-6)


def test_an_outlier_too_large_to_fit_around_is_refused():
    features = X.copy()
    features[np.flatnonzero(Y)[5], 0] = 1e40
    with pytest.raises(CreditmlError, match=r"Column 0 of X holds 1e\+40"):
        LogisticRegression().fit(features[:1000], Y[:1000])


def test_a_blank_is_named_by_its_own_row():
    features, target = simulated_book(6400, 2)
    for row in range(3200, 3232):  # The pilot takes one of these.
        spoiled = features.copy()
        spoiled[row, 1] = np.nan
        with pytest.raises(CreditmlError, match=f"row {row} of column 1"):
            LogisticRegression().fit(spoiled, target)


def test_stopping_short_is_reported():
    with pytest.warns(FitWarning, match="stopped short"):
        assert not LogisticRegression(max_iter=1).fit(X, Y).converged_


@pytest.mark.parametrize("code", [-1, 0.5, 254, np.nan])
def test_bad_category_codes_are_refused(code):
    with pytest.raises(CreditmlError, match="Column 0 is categorical and holds"):
        LogisticRegression(categorical_features=[0]).fit([[0], [code]], [0, 1])
