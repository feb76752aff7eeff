"""The population stability index (PSI): how far a distribution has moved over fixed bins."""

import math

import numpy as np

from creditml.evaluation.cells import edges_below
from creditml.evaluation.quantiles import distribution
from creditml.kernels.arrays import Floats, Ints

MODERATE, LARGE = 0.10, 0.25  # The customary limits, which take no account of the sample sizes.


def psi(expected: Floats, actual: Floats, expected_rows: float, actual_rows: float) -> float:
    """`sum((actual - expected) * ln(actual / expected))`, over each bin's share.

    The arrays hold counts, weights or shares. The rows are the two sample sizes (effective ones,
    if weighted). An empty bin counts as half a row, but never as more than the other side's share.
    """
    shares = ((side / side.sum()).tolist() for side in (expected, actual))
    index = 0.0
    for before, after in zip(*shares, strict=True):
        if before > 0 or after > 0:
            before = before if before > 0 else min(0.5 / expected_rows, after)
            after = after if after > 0 else min(0.5 / actual_rows, before)
            index += (after - before) * math.log(after / before)
    return float(index)


def critical_psi(bins: int, expected_rows: float, actual_rows: float) -> float:
    """The PSI that chance passes one time in twenty: `chi2(0.95, bins - 1) * (1/n + 1/m)`."""
    from scipy.special import chdtri

    return float(chdtri(max(bins - 1, 1), 0.05)) * (1 / expected_rows + 1 / actual_rows)


def psi_edges(values: Floats, weight: Floats, bins: int = 10) -> Floats:
    """The cuts to freeze on the reference: its weighted tenths, or fewer where values tie."""
    return distribution(values, weight).edges(bins)


def psi_bins(values: Floats, edges: Floats) -> Ints:
    """Each value's bin: the number of edges below it, and `len(edges) + 1` for a blank."""
    bins = edges_below(values, edges)
    bins[np.isnan(values)] = len(edges) + 1
    return bins
