"""Comparing forecasts of a quantity over time, where neighbouring errors may overlap."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from creditml.kernels.arrays import Floats


class MeanTest(NamedTuple):
    """A series' mean with its 95% limits, and the test that it is above zero.

    All but the mean are None when the series is too short for its lags, or constant.
    """

    mean: float | None = None
    low: float | None = None
    high: float | None = None
    t: float | None = None
    p_above: float | None = None  # One-sided.

    @property
    def p_either(self) -> float | None:
        return None if self.p_above is None else 2 * min(self.p_above, 1 - self.p_above)


def newey_west(series: Floats, lags: int = 0) -> MeanTest:
    """Test a mean with Bartlett weights over `lags`. With none, this is Student's t test.

    The variance is scaled by n / (n - lags - 1) and has 1.5 n / (lags + 1) degrees of freedom,
    since the plain estimate is too small and too noisy when the lags are a fair share of n.
    """
    count, width = len(series), lags + 1
    if count == 0:
        return MeanTest()
    mean = float(series.mean())
    if count < 2 * width or np.ptp(series) == 0:
        return MeanTest(mean)
    # Two values k apart share width - k windows, which is Bartlett's weight.
    windows = np.convolve(series - mean, np.ones(width))
    error = math.sqrt(np.sum(windows**2) / width / (count - width) / count)
    freedom = min(count - 1, 1.5 * count / width)
    reach, t = float(stdtrit(freedom, 0.975)) * error, mean / error
    return MeanTest(mean, mean - reach, mean + reach, t, float(stdtr(freedom, -t)))


def r2_out_of_sample(
    actual: Floats, forecast: Floats, benchmark: Floats | float, weight: Floats | None = None
) -> float | None:
    """The share of the benchmark's squared error that the forecast removes."""
    ours, theirs = (
        np.average((actual - one) ** 2, weights=weight) for one in (forecast, benchmark)
    )
    return float(1 - ours / theirs) if theirs else None


def squared_error_gains(actual: Floats, forecast: Floats, rival: Floats) -> Floats:
    """The rival's squared errors less the forecast's: what Diebold and Mariano test."""
    return (forecast - rival) * (2 * actual - forecast - rival)


def adjusted_gains(actual: Floats, forecast: Floats, nested: Floats) -> Floats:
    """The same gains, without the noise of estimating needless terms: what Clark and West test."""
    return 2 * (forecast - nested) * (actual - nested)


def diebold_mariano(actual: Floats, forecast: Floats, rival: Floats, lags: int = 0) -> MeanTest:
    """Whether a forecast has a lower squared error than its rival."""
    return newey_west(squared_error_gains(actual, forecast, rival), lags)


def clark_west(actual: Floats, forecast: Floats, nested: Floats, lags: int = 0) -> MeanTest:
    """Whether a model knows anything that the smaller model nested in it does not."""
    return newey_west(adjusted_gains(actual, forecast, nested), lags)
