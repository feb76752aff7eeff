import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.signal import lfilter

from creditml.errors import CreditmlError, FitWarning
from creditml.models.parametric.garch import GARCH
from creditml.models.parametric.likelihood import MaximumLikelihood
from tests.models.parametric.references import simulated_returns

RETURNS = simulated_returns(1500)
LIMITS = [(None, None), (1e-9, None), (0, 1), (0, 1)]


def variances(b, returns):
    """One for each return, and one for the period after."""
    squares = (returns - b[0]) ** 2
    news = b[1] + b[2] * np.append(squares.mean(), squares)
    return lfilter([1], [1, -b[3]], news, zi=[b[3] * squares.mean()])[0]


def terms(b, returns):
    variance = variances(b, returns)[:-1]
    return -(np.log(2 * np.pi * variance) + (returns - b[0]) ** 2 / variance) / 2


@pytest.mark.parametrize(("covariance", "column"), [("classical", 2), ("opg", 3), ("robust", 4)])
def test_the_published_benchmark(real_data, covariance, column):
    returns, published = (
        np.genfromtxt(real_data / "reference/garch" / name, delimiter=",", skip_header=1)
        for name in ("dem_gbp.csv", "fcp_1996_benchmark.csv")
    )
    fit = GARCH(covariance=covariance).fit(returns[:, 0])
    np.testing.assert_allclose(fit.params_, published[:, 1], 1e-5)
    np.testing.assert_allclose(fit.standard_errors_, published[:, column], 1e-5)
    assert fit.statistics_["log_likelihood"] == pytest.approx(-1106.60788, abs=5e-6)


@pytest.mark.parametrize("covariance", ["classical", "opg", "robust"])
def test_it_equals_general_maximum_likelihood(covariance):
    fit = GARCH(covariance=covariance).fit(RETURNS)
    general = MaximumLikelihood(
        log_likelihood=terms, start=[0, 0.5, 0.2, 0.3], limits=LIMITS, covariance=covariance
    ).fit(RETURNS)
    np.testing.assert_allclose(fit.params_, general.params_, 1e-5)
    np.testing.assert_allclose(fit.standard_errors_, general.standard_errors_, 1e-3)
    assert fit.statistics_["BIC"] == pytest.approx(general.statistics_["BIC"])


@pytest.mark.parametrize("solver", ["hill_climb", "genetic"])
def test_every_solver_finds_the_same_fit(solver):
    expected = GARCH().fit(RETURNS).params_
    np.testing.assert_allclose(GARCH(solver=solver).fit(RETURNS).params_, expected, atol=1e-5)


def test_forecasts_go_on_from_the_sample_to_the_long_run_variance():
    fit = GARCH().fit(RETURNS)
    forecast = GARCH().restore(fit.state()).forecast_variance(1000)
    np.testing.assert_allclose([*fit.variances_, forecast[0]], variances(fit.params_, RETURNS))
    level, persistence = fit.statistics_["long_run_variance"], fit.statistics_["persistence"]
    np.testing.assert_allclose(
        forecast, level + persistence ** np.arange(1000) * (forecast[0] - level)
    )
    with pytest.raises(CreditmlError, match="horizon is 0"):
        fit.forecast_variance(0)


@pytest.mark.parametrize("unit", [1e-20, 0.01, 1e20])
def test_units_do_not_matter(unit):
    fit, scaled = GARCH().fit(RETURNS), GARCH().fit(RETURNS[:, None] * unit)
    units = [unit, unit**2, 1, 1]
    np.testing.assert_allclose(scaled.params_ / units, fit.params_)
    np.testing.assert_allclose(scaled.standard_errors_ / units, fit.standard_errors_)


@pytest.mark.filterwarnings("ignore::creditml.errors.FitWarning")
@pytest.mark.parametrize("seed", range(8))
def test_on_noise_it_is_no_worse_than_scipy(seed):
    noise = np.random.default_rng(seed).standard_t(5, 200)
    fit = GARCH().fit(noise)
    peer = minimize(lambda b: -terms(b, noise).sum(), [0, 0.2, 0.1, 0.8], bounds=LIMITS)
    assert fit.converged_
    assert terms(fit.params_, noise).sum() >= -peer.fun - 1e-6


@pytest.mark.parametrize(
    ("returns", "message"),
    [(np.tile([3.0, -0.1, 0.1, -3, 0.2, 0], 50), "alpha is 0"),
     (RETURNS * np.exp(np.arange(1500) / 300), "grow without limit")],
)  # fmt: skip
def test_a_doubtful_fit_says_why(returns, message):
    with pytest.warns(FitWarning) as caught:
        GARCH().fit(returns)
    assert any(message in str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("returns", "message"),
    [
        (np.full(100, 0.1), "Every return is 0.1"),
        (RETURNS[:5], "at least 10"),
        (RETURNS.reshape(-1, 2), "one series"),
        (np.append(np.nan, RETURNS), "Return 0 is nan"),
        (RETURNS * 1e300, "Rescale"),
        (np.append(RETURNS[:200], np.zeros(200)), "collapses to zero"),
        (["up"] * 20, "must hold numbers"),
    ],
)
def test_degenerate_series_are_refused_by_name(returns, message):
    with pytest.raises(CreditmlError, match=message):
        GARCH().fit(returns)
