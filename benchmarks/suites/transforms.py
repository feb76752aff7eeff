"""Transforms: fit and transform in one call.

Quality is the largest distance from the exact result on the first rows. Our median of an even
count is the lower middle value, where scikit-learn's is halfway. For target encoding, whose
methods differ, it is the AUC of the summed columns on other rows.
"""

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn import decomposition, impute, preprocessing

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, auc_of, distance_from
from creditml import features

SHAPES = [Shape(500_000, 40, 0.05), Shape(500_000, 40, 0.05, order="F"), Shape(5_000, 20, 0.05)]
WIDE = Shape(20_000, 500, 0.05)
_CHECKED = 1000


def contests(scale):
    for shape in SHAPES:
        yield from _scalings(shape.scaled(scale))
        yield from _narrow(shape.scaled(scale)._replace(columns=8))
    yield from _scalings(WIDE.scaled(scale))
    for rows in (500_000, 5_000):
        yield from _categorical(Shape(rows, 4, 0.05, levels=(4, 7, 15, 50)).scaled(scale))
    yield _target_encoding(Shape(100_000, 4, 0.01, levels=(100, 150, 200, 250)).scaled(scale))


def one_thread(scale):
    yield from _scalings(Shape(200_000, 40, 0.05).scaled(scale))


def _contest(work, given, ours, theirs, exact=None, tolerance=1e-6, view=lambda rows: rows):
    def side(transformer):
        return lambda: view(transformer.fit_transform(given)[:_CHECKED].copy())

    sides = {OURS: side(ours), "scikit-learn": side(theirs)}
    exact = sides["scikit-learn"]() if exact is None else exact
    return Contest(work, 2, sides, distance_from(exact, tolerance), warm_up=sides[OURS])


def _scalings(shape):
    matrix = simulate(shape)[0]
    for work, ours, theirs in [
        ("Standardise", features.StandardScaler(), preprocessing.StandardScaler()),
        ("Min-max", features.MinMaxScaler(), preprocessing.MinMaxScaler()),
        ("10 components", features.PCA(n_components=10), decomposition.PCA(10)),
    ]:
        yield _contest(f"{work}, {shape}", matrix, ours, theirs)


def _narrow(shape):
    matrix, blanks = simulate(shape)[0], simulate(shape._replace(blank_share=0.2))[0]
    squares = preprocessing.PolynomialFeatures(include_bias=False, order="F")
    yield _contest(f"Degree 2, {shape}", matrix, features.PolynomialFeatures(), squares)
    ranks = (rankdata(matrix, axis=0)[:_CHECKED] - 0.5) / len(matrix)
    quantiles = preprocessing.QuantileTransformer(n_quantiles=256)
    yield _contest(f"Rank, {shape}", matrix, features.RankScaler(), quantiles, ranks, np.inf)
    median = impute.SimpleImputer(strategy="median", add_indicator=True)
    yield _contest(f"Impute, {shape}", blanks, features.Imputer(), median, None, 1e-2, np.sort)


def _labelled(shape, seed=0):
    codes, bad = simulate(shape, seed)
    return pd.DataFrame(codes.astype(int)).astype(str), bad


def _categorical(shape):
    frame = _labelled(shape)[0]
    commonest = [frame[column].mode()[0] for column in frame]
    dummies = preprocessing.OneHotEncoder(drop=commonest, sparse_output=False)
    yield _contest(f"One-hot, {shape}", frame, features.OneHotEncoder(), dummies, view=np.sort)
    order = {column: list(map(str, range(count))) for column, count in enumerate(shape.levels)}
    ordinal = preprocessing.OrdinalEncoder(categories=list(order.values()))
    ours = features.OrderedEncoder(order=order)
    yield _contest(f"Ordered, {shape}", frame, ours, ordinal, view=lambda rows: rows - rows[0])
    yield _target_encoding(shape)


def _target_encoding(shape):
    (frame, bad), (unseen, unseen_bad) = _labelled(shape), _labelled(shape._replace(rows=50_000), 1)

    def encode(transformer, sign):
        transformer.fit(frame, bad).transform(frame)
        return transformer, sign

    sides = {
        OURS: lambda: encode(features.EvidenceEncoder(), -1),
        f"{OURS}, in a scorecard's groups": lambda: encode(features.WeightOfEvidence(), -1),
        "scikit-learn": lambda: encode(preprocessing.TargetEncoder(), 1),
    }
    quality = auc_of(unseen_bad, lambda pair: pair[1] * pair[0].transform(unseen).sum(axis=1))
    return Contest(f"Target encoding, {shape}", 2, sides, quality)
