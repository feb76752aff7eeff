"""From log-odds to probabilities, and back."""

import numpy as np

from creditml.kernels.arrays import Floats, frozen
from creditml.kernels.maths import fill_probabilities

_NEAREST = 1e-15  # To 0 and to 1.


def probabilities(log_odds: Floats) -> Floats:
    """Rows x 2: the probabilities of class 0 and class 1."""
    out = np.empty((len(log_odds), 2))
    fill_probabilities(frozen(log_odds), out)
    return out


def logistic(log_odds: Floats) -> Floats:
    return probabilities(log_odds)[:, 1]


def clipped_log_odds(probability: Floats) -> Floats:
    """The log-odds, held within about 35 of 0 so that certainty stays finite."""
    inside = np.clip(probability, _NEAREST, 1 - _NEAREST)
    return np.log(inside / (1 - inside))
