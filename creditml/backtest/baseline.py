"""The average training row, which reasons are measured from."""

from collections.abc import Sequence

import numpy as np

from creditml.errors import CreditmlError
from creditml.features.categories import CategoryMap
from creditml.features.encoder import Columns, Encoder, Step
from creditml.kernels.arrays import Floats, frozen
from creditml.kernels.columns import sum_powers
from creditml.models.by_column import each_column

# For each mapped column, before any products: its mean, or for category codes the share of each.
Baseline = list[list[float]]


def fit_baseline(steps: Sequence[Step], columns: Columns, weight: Floats) -> Baseline:
    """From all rows of `columns`. Blanks that the transform leaves are not counted."""
    rows, shares = np.arange(len(weight)), frozen(weight / weight.sum())

    def means_of(step: Step) -> Baseline:
        mapped = Encoder([step]).transform(columns, rows).T
        if step.codes:
            return [np.bincount(mapped[0].astype(np.int64), shares).tolist()]
        sums = [sum_powers(frozen(values), shares, 1.0, 0.0) for values in mapped]
        return [[total / (known or 1)] for known, total, _ in sums]

    by_step = each_column(lambda place: means_of(steps[place]), len(steps), len(rows))
    return [means for own in by_step for means in own]


def typical_row(steps: Sequence[Step], baseline: Baseline) -> Floats:
    """Each mapped column's mean, or its commonest code."""
    coded = [step.codes for step in steps for _ in step.mapping.suffixes]
    pairs = zip(coded, baseline, strict=True)
    return np.array([np.argmax(means) if codes else means[0] for codes, means in pairs], float)


def check_baseline(steps: Sequence[Step], baseline: Baseline) -> None:
    most = [
        len(step.mapping.labels) + 1 if step.codes and isinstance(step.mapping, CategoryMap) else 1
        for step in steps
        for _ in step.mapping.suffixes
    ]
    if len(most) != len(baseline) or not all(
        isinstance(means, list) and 0 < len(means) <= size and all(type(x) is float for x in means)
        for means, size in zip(baseline, most, strict=True)
    ):
        raise CreditmlError("its training means do not match its transforms")
