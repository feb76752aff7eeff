"""Correcting for several tests of one question."""

import numpy as np
from numpy.typing import ArrayLike

from creditml.kernels.arrays import Floats


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjusted p-values, in the order given. A NaN stays one, and counts as no test.

    Rejecting those at or under a level keeps the chance of any false rejection within it.
    """
    given = np.asarray(p_values, dtype=np.float64)
    ascending = np.argsort(given)[: np.count_nonzero(~np.isnan(given))]
    scaled = given[ascending] * np.arange(len(ascending), 0, -1)
    adjusted = np.full(len(given), np.nan)
    adjusted[ascending] = np.minimum(np.maximum.accumulate(scaled), 1.0)
    return adjusted
