import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from creditml.evaluation.forecasts import clark_west, diebold_mariano, newey_west, r2_out_of_sample

ACTUAL, FORECAST, BENCHMARK = np.array([[2, -1, 3, 0], [1.5, 0, 2, 0.5], [1, 1, 1, 1]])


def test_the_worked_example():
    assert r2_out_of_sample(ACTUAL, FORECAST, BENCHMARK) == pytest.approx(0.75)
    assert r2_out_of_sample(ACTUAL, FORECAST, 0.0) == pytest.approx(0.821429, abs=1e-6)
    assert clark_west(ACTUAL, FORECAST, BENCHMARK).t == pytest.approx(2.886751, abs=1e-6)


def test_diebold_mariano_without_lags_is_a_paired_t_test():
    paired = stats.ttest_rel((ACTUAL - BENCHMARK) ** 2, (ACTUAL - FORECAST) ** 2)
    test = diebold_mariano(ACTUAL, FORECAST, BENCHMARK)
    assert (test.t, test.p_either) == pytest.approx((paired.statistic, paired.pvalue))


def test_newey_west_is_that_of_statsmodels_with_a_correction_for_the_lags():
    values = np.convolve(np.random.default_rng(0).normal(0.1, 1, 200), np.ones(4), "same")
    fit = sm.OLS(values, np.ones(200)).fit(cov_type="HAC", cov_kwds={"maxlags": 6})
    assert newey_west(values, 6).t == pytest.approx(fit.tvalues[0] * np.sqrt(193 / 200))


def test_a_short_or_constant_series_has_no_test():
    assert newey_west(np.arange(5.0), 2) == (2, None, None, None, None)
    assert newey_west(np.ones(9)).t is None
