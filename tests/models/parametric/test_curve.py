import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import least_squares
from sklearn.base import clone

from creditml.errors import CreditmlError, FitWarning
from creditml.models.parametric.curve import NonlinearLeastSquares
from tests.models import contract
from tests.models.parametric.references import CURVES, digits, nist_problem


def line(b, X):
    return b[0] + sum(slope * column for slope, column in zip(b[1:], X.T, strict=True))


def zeros(X, y):
    return np.zeros(X.shape[1] + 1)


def decay(b, X):
    return b[0] * np.exp(-b[1] * X[:, 0])


def decaying(rows):
    random = np.random.default_rng(0)
    X = random.uniform(0, 5, (rows, 1))
    return X, decay([3, 0.7], X) + random.normal(0, 0.1, rows)


X, Y = decaying(200)


class TestContract(contract.Contract):
    model = NonlinearLeastSquares(function=line, start=zeros)
    grid = {"limits": [None, [(None, None)] + [(0, 0.01)] * 4]}
    threaded_rows = 25_000
    failed_checks = {
        "check_sample_weight_equivalence_on_dense_data": "It has more parameters than rows.",
    }
    refused = {
        "blank column": "Column 4 of X holds NaN",
        "one infinity": "Column 0 of X holds NaN or infinity",
        "more columns than rows": "251 parameters need more rows",
        "values near 1e300": "rescale very large data",
        "one value of 1e300": "rescale very large data",
    }
    warned = dict.fromkeys(
        ["constant column", "duplicated column", "only constants", "values near 1e-200"],
        "do not identify",
    )
    flat = {"values near 1e-200": "No step changes the curve, and the warning says to rescale."}

    def test_every_parameter_is_checked(self, estimator):
        for name in estimator.parameter_defaults():
            with pytest.raises(CreditmlError, match=f"{name.replace('limits', 'bounds')} is 'x'"):
                clone(estimator).set_params(**{name: "x"}).fit(X, Y)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.filterwarnings("ignore::creditml.errors.FitWarning")
@pytest.mark.parametrize(("which", "missed"), [(0, {"BoxBOD", "MGH10"}), (1, set())])
def test_nists_certified_values(real_data, which, missed):
    ours, scipys = [], []
    for name in CURVES:
        case = nist_problem(real_data, name)
        fit = NonlinearLeastSquares(function=case.curve, start=case.starts[which])
        ours.append(digits(fit.fit(case.X, case.y).params_, case.estimate))
        if ours[-1] < 4:
            assert name in missed and fit.concerns([]), name
        else:  # Lanczos1's residuals are near rounding, which blurs its standard errors.
            assert digits(fit.standard_errors_, case.errors) >= (2 if name == "Lanczos1" else 4)
        peer = least_squares(
            lambda b, case=case: case.curve(b, case.X) - case.y, case.starts[which],
            method="lm", ftol=1e-15, xtol=1e-15, gtol=1e-15,
        )  # fmt: skip
        scipys.append(digits(peer.x, case.estimate))
    assert len(ours) == 27
    assert np.mean(ours) >= np.mean(scipys)


@pytest.mark.parametrize(
    ("weight", "covariance", "theirs"),
    [
        (None, "auto", "nonrobust"),
        (1 + X[:, 0], "auto", "HC1"),
        (X[:, 0], "classical", "nonrobust"),
    ],
)
def test_a_line_has_the_statistics_of_least_squares(weight, covariance, theirs):
    fit = NonlinearLeastSquares(function=line, start=zeros, covariance=covariance)
    fit.fit(X, Y, weight)
    peer = sm.WLS(Y, sm.add_constant(X), 1 if weight is None else weight).fit(cov_type=theirs)
    np.testing.assert_allclose([fit.params_, fit.standard_errors_], [peer.params, peer.bse], 1e-7)
    facts = [fit.statistics_[name] for name in ("R2", "log_likelihood", "AIC")]
    np.testing.assert_allclose(facts, [peer.rsquared, peer.llf, peer.aic])


@pytest.mark.parametrize("solver", ["hill_climb", "genetic"])
def test_every_solver_finds_the_same_fit(solver):
    model = NonlinearLeastSquares(function=decay, start=[1, 1], limits=[(0, 10)] * 2).fit(X, Y)
    other = model.with_params(solver=solver).fit(X, Y)
    np.testing.assert_allclose(other.params_, model.params_, 1e-6)
    np.testing.assert_allclose(other.standard_errors_, model.standard_errors_, 1e-5)
    assert other.explain([])["traces"]["value"][-1] == pytest.approx(model.statistics_["MSE"])


def test_many_rows_give_the_full_fit_even_if_the_function_needs_them_all():
    X, y = decaying(30_000)
    peer = least_squares(lambda b: decay(b, X) - y, [1, 1], "3-point", ftol=1e-15, xtol=1e-15).x
    for function in (decay, lambda b, _: decay(b, X)):
        fit = NonlinearLeastSquares(function=function, start=[1, 1]).fit(X, y)
        np.testing.assert_allclose(fit.params_, peer, 1e-8)


def test_the_summary_names_the_parameters_and_one_on_a_limit():
    start, limits = {"level": 1, "rate": 0.1}, [(None, None), (0, 0.5)]
    fit = NonlinearLeastSquares(function=decay, start=start, limits=limits).fit(X, Y)
    shape = decay([1, 0.5], X)
    np.testing.assert_allclose(fit.params_, [shape @ Y / (shape @ shape), 0.5])
    rows = fit.summary().to_frame().select("term", "note").rows()
    assert rows == [("level", ""), ("rate", "on a limit")]


def test_a_date_can_be_a_parameter():
    def bump(b, X):
        return np.exp(-((X[:, 0] - b[0]) ** 2))

    y = bump([2.5], X) + Y / 50
    near, far = (
        NonlinearLeastSquares(function=bump, start=[origin + 2]).fit(X + origin, y)
        for origin in (0, 2e7)
    )
    assert far.params_ - 2e7 == pytest.approx(near.params_, abs=1e-6)
    assert far.standard_errors_ == pytest.approx(near.standard_errors_, rel=1e-4)


def test_stopping_short_is_reported():
    with pytest.warns(FitWarning, match="stopped short"):
        NonlinearLeastSquares(function=decay, start=[1, 3], max_iter=1).fit(X, Y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"function": lambda b, X: np.log(-b[0] * X)}, "not finite at the start"),
        ({"function": lambda b, X: b[0]}, "one number for each of the 200 rows"),
        ({"solver": "genetic"}, "finite limits"),
    ],
)
def test_errors_name_the_cause(settings, message):
    with pytest.raises(CreditmlError, match=message):
        NonlinearLeastSquares(function=decay, start=[1, 1]).set_params(**settings).fit(X, Y)
