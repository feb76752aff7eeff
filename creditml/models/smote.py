"""SMOTE: synthetic rows of the rarer class, between real ones that are near each other."""

from collections.abc import Sequence

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.quantiles import sample_rows
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.threads import parallel_map, spans
from creditml.models.base import Rows
from creditml.models.nearest import Index

_NEIGHBOURS = 5
_ROWS_AT_ONCE = 4096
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
    totals = np.array([weight[target == 0].sum(), weight[target == 1].sum()])
    if not totals.all() or not np.isin(target, (0, 1)).all():
        raise CreditmlError("SMOTE needs a target of 0s and 1s, with some weight in each class.")
    rarer, shortfall = int(totals.argmin()), np.ptp(totals)
    members = np.flatnonzero((target == rarer) & (weight > 0))
    count = round(min(shortfall / weight[members].mean(), len(target)))
    if count == 0:
        return Rows(features, target, weight)

    random, real = np.random.default_rng(seed), np.ascontiguousarray(features[members])
    coded = list(() if categorical is None else categorical)
    sample = sample_rows(len(target), 4096)
    points = _points(real, weight[members], features[sample], weight[sample], coded)
    starts, ends = _pairs(points, weight[members], count, random)
    shares = random.random((count, 1)) / 2  # Of the way from the nearer end.
    swap = random.random(count) < 0.5
    nearer, farther = np.where(swap, ends, starts), np.where(swap, starts, ends)
    copied = ((real == 0) | (real == 1) | np.isnan(real)).all(axis=0)
    copied[coded] = True
    enlarged = np.empty((len(target) + count, features.shape[1]))
    given, synthetic = enlarged[: len(target)], enlarged[len(target) :]

    def copy(span: tuple[int, int]) -> None:
        given[slice(*span)] = features[slice(*span)]

    def fill(span: tuple[int, int]) -> None:
        rows = slice(*span)
        origin, step = real[nearer[rows]], real[farther[rows]]
        with np.errstate(invalid="ignore", over="ignore"):
            step -= origin
            step *= shares[rows]
        step[~np.isfinite(step) | copied] = 0
        np.add(origin, step, out=synthetic[rows])

    parallel_map(copy, spans(len(target), 8 * _ROWS_AT_ONCE))
    parallel_map(fill, spans(count, _ROWS_AT_ONCE))
    return Rows(
        frozen(enlarged),
        frozen(np.append(target, np.full(count, rarer))),
        frozen(np.append(weight, np.full(count, shortfall / count))),
    )


def _points(
    real: Floats, weight: Floats, book: Floats, book_weight: Floats, coded: list[int]
) -> Floats:
    """Where the rows lie for distances.

    Numbers are standardised over `book`, a sample of both classes, and a blank is at the mean. Two
    different codes are one standard deviation apart, as are a blank and a number at the mean.
    """
    numbers = np.delete(real, coded, axis=1)
    book = np.delete(book, coded, axis=1)
    known, present = np.isfinite(numbers), np.isfinite(book)
    book = np.where(present, book, 0.0)
    size = np.abs(book).max(axis=0)
    size[size == 0] = 1  # Dividing by it keeps squares from overflowing.
    shares = present * book_weight[:, None]
    shares /= np.maximum(shares.sum(axis=0), 1e-300)
    mean = np.sum(shares * (book / size), axis=0)
    deviation = np.sqrt(np.sum(shares * (book / size - mean) ** 2, axis=0))
    deviation[deviation < 1e-12] = 1
    with np.errstate(over="ignore"):
        standard = np.where(known, (numbers / size - mean) / deviation, 0.0).clip(-1e100, 1e100)
    parts = [standard, ~known[:, ~known.all(axis=0)]]
    for column in coded:
        levels = np.unique(real[:, column], return_inverse=True)[1]
        ranks = np.argsort(np.argsort(-np.bincount(levels, weight), kind="stable"))
        ranks = np.minimum(ranks, _MOST_LEVELS - 1)
        parts.append(np.sqrt(0.5) * np.eye(ranks.max() + 1)[ranks[levels]])
    return np.hstack(parts)


def _pairs(
    points: Floats, weight: Floats, count: int, random: np.random.Generator
) -> tuple[Ints, Ints]:
    """`count` rows, each as often as its weight asks, and a neighbour for each."""
    reach = np.cumsum(weight)
    marks = (np.arange(count) + random.random()) * (reach[-1] / count)
    starts = np.searchsorted(reach[:-1], marks, side="right")
    if len(points) == 1:
        return starts, starts
    # Ties go to the earliest row, so without a shuffle a few rows would be everyone's neighbours.
    order = random.permutation(len(points))
    points, near = points[order], np.empty((len(order), min(_NEIGHBOURS, len(order) - 1)), np.int64)
    near[order] = order[Index(points).nearest_others(points, near.shape[1])[1]]
    reach = np.cumsum(weight[near], axis=1)[starts]
    choice = (reach[:, :-1] <= random.random((count, 1)) * reach[:, -1:]).sum(axis=1)
    return starts, near[starts, choice]
