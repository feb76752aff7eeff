"""SMOTE: synthetic rows of the rarer class, between real ones that are near each other."""

from collections.abc import Sequence

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.quantiles import sample_rows
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.smote import fill_between
from creditml.kernels.threads import parallel_map
from creditml.models.base import Rows
from creditml.models.by_column import means_and_deviations, row_spans
from creditml.models.nearest import Index

_NEIGHBOURS = 5
_MOST_LEVELS = 32  # Of a column, in distances. Rarer codes count as one.


def smote(
    features: Floats,
    target: Floats,
    weight: Floats,
    categorical: Sequence[int] | None = None,
    seed: int = 0,
) -> Rows:
    """The rows as given, then synthetic ones that bring the two classes to equal weight.

    `target` is 0 or 1, and the rarer class is the one with less weight. A synthetic row lies at a
    random point between a row of that class and one of its five nearest in the class, both drawn
    by weight. Category codes, 0/1 columns, and cells that are blank at either end are copied from
    the nearer end. Synthetic rows weigh about what the class's real ones do, or more where they
    would otherwise outnumber the real rows of both classes.
    """
    classes = target == 0, target == 1
    totals = np.array([(weight * rows).sum() for rows in classes])
    if not totals.all() or not np.logical_or(*classes).all():
        raise CreditmlError("SMOTE needs a target of 0s and 1s, with some weight in each class.")
    rarer, shortfall = int(totals.argmin()), np.ptp(totals)
    members = np.flatnonzero(classes[rarer] & (weight > 0))
    count = round(min(shortfall / weight[members].mean(), len(target)))
    if count == 0:
        return Rows(features, target, weight)

    random, real = np.random.default_rng(seed), np.array(features[members], float, order="C")
    coded = list(() if categorical is None else categorical)
    sample = sample_rows(len(target), 8192)
    scales = means_and_deviations(features[sample], weight[sample])
    ends = _pairs(_points(real, weight[members], *scales, coded), weight[members], count, random)
    shares = random.random(count)
    moves = 1.0 - ((real == 0) | (real == 1) | np.isnan(real)).all(axis=0)
    moves[coded] = 0
    enlarged = np.empty((len(target) + count, features.shape[1]))
    given, synthetic = enlarged[: len(target)], enlarged[len(target) :]

    def fill(span: tuple[int, int]) -> None:
        rows = slice(*span)
        given[rows] = features[rows]
        fill_between(real, ends[rows], shares[rows], moves, synthetic[rows])

    parallel_map(fill, row_spans(features))
    return Rows(
        frozen(enlarged),
        frozen(np.append(target, np.full(count, rarer))),
        frozen(np.append(weight, np.full(count, shortfall / count))),
    )


def _points(
    real: Floats, weight: Floats, mean: Floats, deviation: Floats, coded: list[int]
) -> Floats:
    """Where the rows lie for distances.

    Numbers are standardised as over both classes, and a blank is at the mean. Two different codes
    are one standard deviation apart, as are a blank and a number at the mean.
    """
    unit = np.where(deviation > 1e-12 * np.abs(mean), deviation, np.abs(mean) + (mean == 0))
    with np.errstate(over="ignore"):
        standard = ((real / 2 - mean / 2) / unit * 2).clip(-1e100, 1e100)
    blank = ~np.isfinite(real)
    standard[blank] = 0
    standard[:, coded] = blank[:, coded] = 0
    parts = [standard, blank[:, blank.any(axis=0)]]
    for column in coded:
        levels = np.unique(real[:, column], return_inverse=True)[1]
        ranks = np.argsort(np.argsort(-np.bincount(levels, weight), kind="stable"))
        ranks = np.minimum(ranks, _MOST_LEVELS - 1)
        parts.append(np.sqrt(0.5) * np.eye(ranks.max() + 1)[ranks[levels]])
    return np.hstack(parts)


def _pairs(points: Floats, weight: Floats, count: int, random: np.random.Generator) -> Ints:
    """`count` x 2: rows, each as often as its weight asks, and a neighbour for each."""
    reach = np.cumsum(weight)
    marks = (np.arange(count) + random.random()) * (reach[-1] / count)
    starts = np.searchsorted(reach[:-1], marks, side="right")
    if len(points) == 1:
        return np.column_stack([starts, starts])
    # Ties go to the earliest row, so without a shuffle a few rows would be everyone's neighbours.
    order = random.permutation(len(points))
    points, near = points[order], np.empty((len(order), min(_NEIGHBOURS, len(order) - 1)), np.int64)
    near[order] = order[Index(points).nearest_others(points, near.shape[1])[1]]
    reach = np.cumsum(weight[near.T], axis=0).take(starts, axis=1)
    choice = (reach[:-1] <= random.random(count) * reach[-1]).sum(axis=0)
    return np.column_stack([starts, near[starts, choice]])
