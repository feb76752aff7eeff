"""Results for each value of the columns that the scenario names."""

from itertools import pairwise

import numpy as np
import polars as pl

from creditml.data import values
from creditml.errors import CreditmlError
from creditml.evaluation import metrics
from creditml.evaluation.cells import edges_below
from creditml.evaluation.classification import ratio
from creditml.evaluation.metrics import Scored
from creditml.evaluation.quantiles import distribution, rounded
from creditml.evaluation.ranking import Ranking
from creditml.evaluation.splitters import count_units
from creditml.features.categories import Categories
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.loans.grades import jeffreys_lights, rates

LEAST_BORROWERS = 10  # A report names no value that fewer share.
_MOST_SEGMENTS, _MOST_GRADES, _BANDS = 12, 50, 5
_LEAST_TO_COMPARE = 30


def read_grades(column: pl.Series, rows: Ints) -> Categories:
    grades = values.to_categories(column)
    if len(grades.labels) > _MOST_GRADES:
        raise CreditmlError(
            f"validation.grade names {column.name!r}, which has {len(grades.labels):,} values. "
            f"A scale has at most {_MOST_GRADES} grades. Name the column of grades, or none."
        )
    values.refuse(
        column, np.array(grades.labels)[grades.codes] == "", rows, "Every loan needs a grade."
    )
    return grades


def read_segments(column: pl.Series, rows: Ints) -> Categories:
    """A number with many values is cut in fifths."""
    if column.dtype.is_numeric() and column.n_unique() > _MOST_SEGMENTS:
        return _bands(values.to_numbers(column, rows))
    return values.to_categories(column)


def _pooled(found: Categories, groups: Ints | None) -> Categories:
    """The common values, and then the rest as one."""
    kept = np.sort(common_codes(found, groups, _MOST_SEGMENTS))
    places = np.full(len(found.labels), len(kept), np.int32)
    places[kept] = np.arange(len(kept))
    labels = [found.labels[code] or "(blank)" for code in kept]
    return Categories(places[found.codes], [*labels, "(other)"])


def common_codes(column: Categories, groups: Ints | None, most: int) -> Ints:
    """The commonest values, of those that enough borrowers share."""
    borrowers = count_units(column.codes, len(column.labels), groups)
    commonest = np.argsort(-borrowers, kind="stable")[:most]
    return commonest[borrowers[commonest] >= LEAST_BORROWERS]


def segments_table(
    loans: Scored, rows: Ints, segments: dict[str, Categories], approved: Flags | None
) -> pl.DataFrame:
    """`rows` are the places of the `loans` in the sample, which `segments` follow."""
    (predictions, target, weight, groups), frames = loans, []
    for name, whole in segments.items():
        column = _pooled(whole._replace(codes=whole.codes[rows]), groups)
        cells = column.codes.astype(np.int64)
        used, own = rates(loans, cells)
        aucs = [
            metrics.auc(Ranking(predictions[inside]), target[inside], weight[inside], False)
            for inside in (np.flatnonzero(cells == cell) for cell in used)
        ]
        own["auc"] = np.array([auc.value if auc else np.nan for auc in aucs])
        if approved is not None:
            share = np.bincount(cells, weight * approved)[used] / np.bincount(cells, weight)[used]
            large = np.minimum(own["loans"], own["effective_loans"]) >= _LEAST_TO_COMPARE
            highest = np.where(large, share[large].max(initial=0), 0)
            own |= {"approval_rate": share, "approval_ratio": ratio(share, highest)}
        head = {"column": name, "segment": [column.labels[cell] for cell in used]}
        lights = {"light": jeffreys_lights(own)}
        frames.append(pl.DataFrame(head | own | lights, nan_to_null=True))
    return pl.concat(frames)


def _bands(numbers: Floats) -> Categories:
    edges = np.unique(rounded(distribution(numbers, np.ones(len(numbers))).edges(_BANDS)))
    words = [f"{edge:,.12g}" for edge in edges] or ["any"]
    inner = [f"over {low}, up to {high}" for low, high in pairwise(words)]
    labels = [f"up to {words[0]}", *inner, f"over {words[-1]}", ""]
    codes = np.where(np.isnan(numbers), len(labels) - 1, edges_below(numbers, edges))
    return Categories(codes.astype(np.int32), labels)
