"""Tests and intervals for a default rate."""

import numpy as np
from scipy.special import betainc, betaincinv

from creditml.kernels.arrays import Floats


def jeffreys_p(loans: Floats, defaults: Floats, pd: Floats) -> Floats:
    """The one-sided Jeffreys test: a small value says that `pd` is too low."""
    return np.asarray(betainc(defaults + 0.5, loans - defaults + 0.5, pd))


def jeffreys_interval(loans: Floats, defaults: Floats) -> tuple[Floats, Floats]:
    """The 95% limits of the default rate."""
    low, high = (betaincinv(defaults + 0.5, loans - defaults + 0.5, at) for at in (0.025, 0.975))
    return np.where(defaults > 0, low, 0.0), np.where(defaults < loans, high, 1.0)
