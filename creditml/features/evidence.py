"""Weight of evidence."""

import numpy as np

from creditml.kernels.arrays import Floats, Ints


def weight_of_evidence(bins: Ints, count: int, target: Floats, weight: Floats) -> Floats:
    """For each bin, ln(its share of non-events / its share of events).

    Every bin also gets the portion of the whole book that holds one row of the rarer class, so a
    bin with one class stays finite, and an empty one is neutral. So is a book with one class.
    """
    events = np.bincount(bins, weight * target, count)
    others = np.bincount(bins, weight * (1 - target), count)
    if not events.any() or not others.any():
        return np.zeros(count)
    portion = 1 / min(np.count_nonzero(target), np.count_nonzero(1 - target))
    return np.log((others / others.sum() + portion) / (events / events.sum() + portion))
