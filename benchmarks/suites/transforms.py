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
_CHECKED = 1000


def contests(scale):
    for shape in SHAPES:
        yield from _numeric(shape.scaled(scale))
    for rows in (500_000, 5_000):
        yield from _categorical(Shape(rows, 4, 0.05, levels=(4, 7, 15, 50)).scaled(scale))


def _contest(work, given, ours, theirs, exact=None, tolerance=1e-6, view=lambda rows: rows):
    def side(transformer):
        return lambda: view(transformer.fit_transform(given)[:_CHECKED].copy())

    sides = {OURS: side(ours), "scikit-learn": side(theirs)}
    exact = sides["scikit-learn"]() if exact is None else exact
    return Contest(work, 2, sides, distance_from(exact, tolerance), warm_up=sides[OURS])


def _numeric(shape):
    matrix = simulate(shape)[0]
    for work, ours, theirs in [
        ("Standardise", features.StandardScaler(), preprocessing.StandardScaler()),
        ("Min-max", features.MinMaxScaler(), preprocessing.MinMaxScaler()),
        ("10 components", features.PCA(n_components=10), decomposition.PCA(10)),
    ]:
        yield _contest(f"{work}, {shape}", matrix, ours, theirs)
    narrow = shape._replace(columns=8)
    matrix, blanks = simulate(narrow)[0], simulate(narrow._replace(blank_share=0.2))[0]
    squares = preprocessing.PolynomialFeatures(include_bias=False, order="F")
    yield _contest(f"Degree 2, {narrow}", matrix, features.PolynomialFeatures(), squares)
    ranks = (rankdata(matrix, axis=0)[:_CHECKED] - 0.5) / len(matrix)
    quantiles = preprocessing.QuantileTransformer(n_quantiles=256)
    yield _contest(f"Rank, {narrow}", matrix, features.RankScaler(), quantiles, ranks, np.inf)
    median = impute.SimpleImputer(strategy="median", add_indicator=True)
    yield _contest(f"Impute, {narrow}", blanks, features.Imputer(), median, None, 1e-2, np.sort)


def _categorical(shape):
    (codes, bad), test = simulate(shape), simulate(shape._replace(rows=50_000), seed=1)
    frame, unseen = (pd.DataFrame(one.astype(int)).astype(str) for one in (codes, test[0]))
    commonest = [frame[column].mode()[0] for column in frame]
    dummies = preprocessing.OneHotEncoder(drop=commonest, sparse_output=False)
    yield _contest(f"One-hot, {shape}", frame, features.OneHotEncoder(), dummies, view=np.sort)
    order = {column: list(map(str, range(count))) for column, count in enumerate(shape.levels)}
    ordinal = preprocessing.OrdinalEncoder(categories=list(order.values()))
    ours = features.OrderedEncoder(order=order)
    yield _contest(f"Ordered, {shape}", frame, ours, ordinal, view=lambda rows: rows - rows[0])

    def encode(transformer, sign):
        transformer.fit(frame, bad).transform(frame)
        return transformer, sign

    sides = {
        OURS: lambda: encode(features.WeightOfEvidence(), -1),
        "scikit-learn": lambda: encode(preprocessing.TargetEncoder(), 1),
    }
    quality = auc_of(test[1], lambda result: result[1] * result[0].transform(unseen).sum(axis=1))
    yield Contest(f"Target encoding, {shape}", 2, sides, quality)
