"""Standard errors where the curvature is hard to get right, against plain dense algebra."""

import numpy as np
import pytest
from scipy.special import expit, log_ndtr
from scipy.stats import norm

from creditml.errors import FitWarning
from creditml.models import LogisticRegression, ProbitRegression, Ridge
from tests.models.simulated import simulated_book

FORMS = ["classical", "robust", "grouped"]


def slopes_and_curvatures(model, scores, target):
    if isinstance(model, Ridge):
        return 2 * (scores - target), np.full(len(target), 2.0)
    side = 2 * target - 1
    if isinstance(model, LogisticRegression):
        return -side * expit(-side * scores), expit(scores) * expit(-scores)
    hazard = np.exp(norm.logpdf(scores) - log_ndtr(side * scores))
    return -side * hazard, hazard * (hazard + side * scores)


def assert_errors_are_right(estimator, form, features, target, steps, rtol, **settings):
    """The reference takes `steps` more of Newton's steps from the model's estimate."""
    rows = len(target)
    groups = np.arange(rows) // 4 if form == "grouped" else None
    model = estimator(covariance="auto" if form == "grouped" else form, **settings)
    model.fit(features, target, groups=groups)
    dense = np.column_stack([np.ones(rows), features])
    point = np.append(model.intercept_, model.coef_)
    stiffness, freedom = 2 * model.l2 * rows * (np.arange(len(point)) > 0), rows - len(point)
    for _ in range(steps + 1):
        slopes, curvatures = slopes_and_curvatures(model, dense @ point, target)
        hessian = dense.T * curvatures @ dense + np.diag(stiffness)
        sizes = np.sqrt(np.outer(hessian.diagonal(), hessian.diagonal()))
        inverse = np.linalg.inv(hessian / sizes) / sizes
        point = point - inverse @ (slopes @ dense + stiffness * point)
    influence = dense @ inverse
    if form == "classical":
        noise = slopes @ slopes / (2 * freedom) if estimator is Ridge else 1
        variance = noise * curvatures @ influence**2
    elif form == "robust":
        variance = slopes**2 @ influence**2
    else:
        by_group = (slopes[:, None] * influence).reshape(rows // 4, 4, -1).sum(axis=1)
        variance = (by_group**2).sum(axis=0) * rows / (rows - 4) * (rows - 1) / freedom
    np.testing.assert_allclose(model.standard_errors_, np.sqrt(variance), rtol=rtol)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("estimator", [LogisticRegression, ProbitRegression])
def test_an_extreme_value_leaves_the_errors_right(estimator, form):
    for seed, extreme in enumerate([1e5, -1e5, 1e7, -1e7, 1e10, -1e10]):
        features, target = simulated_book(8000, seed=seed)
        features[5, 1] = extreme
        assert_errors_are_right(estimator, form, features, target, steps=2, rtol=2e-4)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("estimator", [LogisticRegression, ProbitRegression])
def test_a_rare_flag_has_the_right_error(estimator, form):
    for flagged in range(4, 40, 3):
        features, target = simulated_book(2000)
        features[:, 3] = 0
        features[np.r_[np.flatnonzero(target)[:1], np.flatnonzero(1 - target)[:flagged]], 3] = 1
        assert_errors_are_right(estimator, form, features, target, steps=2, rtol=2e-4)


@pytest.mark.parametrize("form", FORMS)
def test_a_fit_that_stops_short_has_the_errors_of_its_own_estimate(form):
    with pytest.warns(FitWarning, match="stopped short"):
        assert_errors_are_right(
            LogisticRegression, form, *simulated_book(400), steps=0, rtol=1e-9, max_iter=2
        )


@pytest.mark.parametrize("estimator", [LogisticRegression, Ridge])
def test_a_column_that_the_penalty_dwarfs_keeps_its_error(estimator):
    features, target = simulated_book(400)
    features *= [1, 1e-7, 1e-10, 1e3]
    assert_errors_are_right(estimator, "classical", features, target, steps=2, rtol=1e-4, l2=0.01)


@pytest.mark.parametrize("form", ["classical", "robust"])
@pytest.mark.parametrize("estimator", [LogisticRegression, Ridge])
@pytest.mark.parametrize("twins", ["levels", "levels and no intercept", "columns"])
def test_exact_twins_under_a_weak_penalty_have_the_right_errors(estimator, form, twins):
    """A column's levels add up to the intercept, and two columns' flags of blanks may be equal."""
    numbers, target = simulated_book(2000)
    codes = np.random.default_rng(0).integers(3, size=(2000, 2))
    intercept = twins != "levels and no intercept"
    if twins == "columns":
        features = dense = np.column_stack([numbers, codes[:, [0, 0]] == 0])
    else:
        features = np.column_stack([numbers, codes])
        dense = np.column_stack([numbers, *np.eye(3)[codes.T]])
    dense = np.column_stack([np.ones(2000), dense])[:, not intercept :]
    settings = {"covariance": form, "fit_intercept": intercept}
    settings["categorical_features"] = None if twins == "columns" else [4, 5]

    def errors_by_svd(model):
        """At the limit of no penalty, the estimate is the shortest of all that fit equally well."""
        scores = dense @ np.append(model.intercept_, model.coef_)[not intercept :]
        slopes, curvatures = slopes_and_curvatures(model, scores, target)
        rooted = dense * np.sqrt(curvatures)[:, None]
        unpenalised, rest = rooted[:, : int(intercept)], rooted[:, int(intercept) :]
        mean = np.linalg.pinv(unpenalised)
        inverse = np.linalg.pinv(rest - unpenalised @ (mean @ rest), rcond=1e-9)
        inverse = np.vstack([mean - mean @ rest @ inverse, inverse])
        spread = slopes**2 / curvatures if form == "robust" else np.ones(2000)
        if estimator is Ridge:
            freedom = 2000 - dense.shape[1]
            spread = spread * (2000 if form == "robust" else slopes @ slopes / 2) / freedom
        return np.sqrt(inverse**2 @ spread)

    for l2 in (1e-8, 1e-9, 1e-10):
        model = estimator(l2=l2, **settings).fit(features, target)
        errors = model.standard_errors_[not intercept :]
        np.testing.assert_allclose(errors, errors_by_svd(model), rtol=1e-4)
