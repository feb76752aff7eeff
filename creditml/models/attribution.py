"""How an estimator tells what moved a forecast: a score, and the parts that add up to it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats

# For each column of a matrix: its training mean, or for category codes the share of each.
Means = Sequence[Sequence[float]]


class Scale(NamedTuple):
    """A score that rises with the forecast."""

    unit: str
    scores: Callable[[Floats], Floats]  # From a matrix.
    link: Callable[[Floats], Floats] = np.asarray  # From scores to forecasts.


class Method(NamedTuple):
    name: str
    # The parts as columns x rows, and the baseline score from which they lead to each row's.
    parts: Callable[[Floats, Means], tuple[Floats, float]]
