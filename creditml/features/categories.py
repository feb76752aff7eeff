"""Transforms of a categorical column: to codes, or to weight of evidence."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from creditml.errors import CreditmlError
from creditml.evaluation.splitters import count_units
from creditml.features.evidence import weight_of_evidence
from creditml.kernels.arrays import Floats, Ints

BLANK = ""  # The label of a blank cell.
LEAST_SUPPORT = 10  # Rows, or groups where there are any. Fewer could identify a borrower.
_MOST_KEPT = 253


class Categories(NamedTuple):
    """A categorical column, as indices into its sorted labels."""

    codes: NDArray[np.int32]
    labels: list[str]


@dataclass(frozen=True)
class CategoryMap:
    labels: list[str]  # Those that were common in training, the commonest first.
    values: Floats  # One for each label, then one for all rare and unseen labels.

    def __post_init__(self) -> None:
        if self.values.shape != (len(self.labels) + 1,):
            raise CreditmlError("the values of a transform do not match its categories")

    def apply(self, column: Categories, out: Floats) -> None:
        places = {label: place for place, label in enumerate(self.labels)}
        by_code = self.values[[places.get(label, -1) for label in column.labels]]
        np.take(by_code, column.codes, out=out, mode="clip")

    def level_names(self) -> list[str]:
        return [*(label or "(blank)" for label in self.labels), "(other)"]


def fit_categories(
    column: Categories, target: Floats, weight: Floats, groups: Ints | None, evidence: bool
) -> CategoryMap:
    """Pool the rare labels. A pool that is itself rare joins the commonest label."""
    codes, count = column.codes, len(column.labels)
    support = count_units(codes, count, groups)
    common = np.flatnonzero(support >= LEAST_SUPPORT)
    kept = common[np.argsort(-np.bincount(codes, weight, count)[common], kind="stable")][
        :_MOST_KEPT
    ]
    pooled = support.sum() - support[kept].sum() >= LEAST_SUPPORT
    levels = np.append(np.arange(len(kept)), len(kept) if pooled else 0)
    labels = [column.labels[code] for code in kept]
    if not evidence:
        return CategoryMap(labels, levels.astype(np.float64))
    level_of_code = np.full(count, levels[-1])
    level_of_code[kept] = levels[:-1]
    by_level = weight_of_evidence(level_of_code[codes], len(levels), target, weight)
    return CategoryMap(labels, by_level[levels])
