"""Simulated rows for models that need their columns on one scale."""

import numpy as np
from sklearn.metrics import r2_score

from benchmarks.shapes import simulate
from benchmarks.timing import Quality


def standardised_split(shape, tests, continuous=False):
    """The training features and target, then those of `tests` other rows. Codes stay codes.

    With `continuous`, the target is the class plus a smooth function of the first columns.
    """
    books = simulate(shape), simulate(shape._replace(rows=tests), 1)
    mean, deviation = books[0][0].mean(axis=0), books[0][0].std(axis=0)
    mean[shape.categorical or []], deviation[shape.categorical or []] = 0, 1
    for features, bad in books:
        features = (features - mean) / deviation
        yield from (features, bad + continuous * np.sin(features[:, :3].sum(axis=1)))


def r2_of(target, predict=lambda result: result):
    return Quality(lambda result: r2_score(target, predict(result)), "R2 {:.4f}", True, 1e-3)
