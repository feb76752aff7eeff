"""How far scored rows have moved from the training data, in the bins of `reference.describe`."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from creditml.evaluation.stability import LARGE, MODERATE, psi
from creditml.features.categories import BLANK, Categories, CategoryMap
from creditml.features.encoder import Column
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.limits import add_counts_above

Reference = Mapping[str, Any]  # Of one column.
_SURELY_FILLED = 20  # Where this many values are expected, chance never leaves none.


def tally(reference: Reference, column: Column) -> Ints:
    """The rows in each bin, and then how many lie outside the training range. Tallies add up."""
    if isinstance(column, Categories):
        return _tally_labels(reference["labels"], column)
    return _tally_numbers(reference["edges"], reference["range"], column)


def judge(reference: Reference, counts: Ints) -> dict[str, Any]:
    """The PSI of a tally, its critical value, and a verdict.

    The verdict is `drift` past both 0.25 and the critical value, and `watch` past both 0.10 and
    that value. Short of drift, rows whose critical value is above 0.25 are `too few` to judge.
    A column with no value left has drifted too, though it was so sparse that its PSI is small.
    """
    bins, rows = counts[:-1], int(counts[:-1].sum())
    index, critical, verdict = None, None, "too few"
    if rows:
        index = psi(np.array(reference["shares"]), bins.astype(float), reference["rows"], rows)
        critical = reference["chi_square"] * (1 / reference["rows"] + 1 / rows)
        is_lost = bins[-1] == rows and rows * (1 - reference["shares"][-1]) >= _SURELY_FILLED
        if is_lost or index > max(LARGE, critical):
            verdict = "drift"
        elif critical <= LARGE:
            verdict = "watch" if index > max(MODERATE, critical) else "stable"
    return {
        "verdict": verdict,
        "psi": index,
        "critical": critical,
        "blank": int(bins[-1]),
        "blank_share_in_training": reference["shares"][-1],
        "out_of_range": int(counts[-1]),
        "counts": bins.tolist(),
    }


def match_labels(labels: list[str], known: list[str]) -> Ints:
    """Each label's place among the `known`, or else the place after them, as a model finds it."""
    places, codes = np.empty((1, len(labels))), np.arange(len(labels), dtype=np.int32)
    CategoryMap(known, np.arange(len(known) + 1.0)[None]).apply(Categories(codes, labels), places)
    return places.ravel().astype(np.int64)


def _tally_labels(labels: list[str], column: Categories) -> Ints:
    bins = match_labels(column.labels, labels)
    bins[[label == BLANK for label in column.labels]] = len(labels) + 1
    counts = np.bincount(column.codes, minlength=len(bins))
    return np.bincount(bins, counts, len(labels) + 3).astype(np.int64)


def _tally_numbers(edges: list[float], span: list[float] | None, values: Floats) -> Ints:
    low, high = span or (-math.inf, math.inf)
    limits = np.array([math.nextafter(low, -math.inf), high, -math.inf, *edges], float)
    counts = np.zeros(len(limits), np.int64)
    add_counts_above(frozen(values), limits, counts)
    from_low, too_high, filled, *above = counts.tolist()
    inside = [more - fewer for more, fewer in pairwise([filled, *above, 0])]
    return np.array([*inside, len(values) - filled, filled - from_low + too_high])
