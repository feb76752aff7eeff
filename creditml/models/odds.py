"""From probabilities back to log-odds, for models that work with the former."""

import numpy as np

from creditml.kernels.arrays import Floats

_NEAREST = 1e-15  # To 0 and to 1.


def clipped_log_odds(probability: Floats) -> Floats:
    """The log-odds, held within about 35 of 0 so that certainty stays finite."""
    inside = np.clip(probability, _NEAREST, 1 - _NEAREST)
    return np.log(inside / (1 - inside))
