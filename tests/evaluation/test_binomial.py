import numpy as np
from statsmodels.stats.proportion import proportion_confint

from creditml.evaluation.binomial import jeffreys_interval, jeffreys_p


def test_jeffreys_check_values():
    found = jeffreys_p(np.array([1000.0, 100]), np.array([15.0, 0]), np.full(2, 0.01))
    np.testing.assert_allclose(found, [0.0632284, 0.8442593], atol=1e-7)


def test_jeffreys_limits_match_statsmodels_and_reach_the_ends():
    loans, defaults = np.array([1000.0, 40, 40]), np.array([15.0, 0, 40])
    low, high = proportion_confint(defaults, loans, method="jeffreys")
    low[1], high[2] = 0, 1
    np.testing.assert_allclose(jeffreys_interval(loans, defaults), [low, high])
