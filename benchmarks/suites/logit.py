"""Logit fit.

Quality is the largest distance of a coefficient from scikit-learn's Newton fit at tolerance 1e-12.
Each peer has the loosest tolerance, in powers of ten, that comes within 1e-6 on most shapes.
On categories scikit-learn is far slower than glum, and is not timed.
"""

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor
from scipy import sparse
from sklearn import linear_model
from sklearn.preprocessing import OneHotEncoder

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, distance_from
from creditml.models import LogisticRegression

SHAPES = [
    Shape(1_000_000, 12, 0.3),
    Shape(1_000_000, 30, 0.01, order="F"),
    Shape(1_000_000, 28, 0.06, levels=(4, 7, 15, 50)),
    Shape(1_000_000, 90, 0.1),
    Shape(10_000_000, 5, 0.05),
    Shape(200_000, 14, 0.1, levels=(120, 200, 250)),
    Shape(20_000, 500, 0.2),
    Shape(5_000, 20, 0.1),
    Shape(1_000, 5, 0.1),
]


def contests(scale):
    for shape in SHAPES:
        yield _contest(shape.scaled(scale))


def one_thread(scale):
    yield _contest(SHAPES[0].scaled(scale))


def _contest(shape):
    features, bad = simulate(shape)
    frame = dummies = features
    if shape.levels:
        frame = pd.DataFrame(features).rename(columns=str)
        frame = frame.astype({str(column): "category" for column in shape.categorical})
        dummies = OneHotEncoder(drop="first").fit_transform(features[:, shape.categorical])
        dummies = sparse.hstack([features[:, : -len(shape.levels)], dummies], "csr")

    def ours():
        model = LogisticRegression(categorical_features=shape.categorical).fit(features, bad)
        estimate = np.append(model.intercept_, model.coef_)
        return estimate[~np.isnan(model.standard_errors_)]  # Less the reference levels.

    def glum():
        model = GeneralizedLinearRegressor(family="binomial", gradient_tol=1e-6, drop_first=True)
        return np.append(model.fit(frame, bad).intercept_, model.coef_)

    def newton(tol=1e-7, start=None):
        model = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", tol=tol)
        if start is not None:
            model.warm_start, model.intercept_, model.coef_ = True, start[:1], start[None, 1:]
        return np.append(model.fit(dummies, bad).intercept_, model.coef_)

    sides = {OURS: ours, "glum": glum} | ({} if shape.levels else {"scikit-learn": newton})
    quality = distance_from(newton(1e-12, ours().round(4)))
    return Contest(str(shape), 8 if shape.rows >= 1_000_000 else 2, sides, quality)
