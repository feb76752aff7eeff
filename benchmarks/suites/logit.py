"""Logit fit.

Quality is the largest distance of a coefficient from scikit-learn's Newton fit at tolerance 1e-12.
Each peer has the loosest tolerance, in powers of ten, that comes within 1e-6 on most shapes.
"""

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor
from sklearn import linear_model

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, distance_from
from creditml.models import LogisticRegression

SHAPES = [
    Shape(1_000_000, 12, 0.3),
    Shape(1_000_000, 30, 0.01, order="F"),
    Shape(1_000_000, 28, 0.06, levels=(4, 7, 15, 50)),
    Shape(1_000_000, 90, 0.1),
    Shape(5_000, 20, 0.1),
]


def contests(scale):
    for shape in SHAPES:
        yield _contest(shape.scaled(scale), target=8 if shape.rows >= 1_000_000 else 2)


def _contest(shape, target):
    features, bad = simulate(shape)
    frame = dummies = features
    if shape.levels:
        frame = pd.DataFrame(features).rename(columns=str)
        frame = frame.astype({str(column): "category" for column in shape.categorical})
        dummies = pd.get_dummies(frame, drop_first=True).to_numpy(float)

    def ours():
        model = LogisticRegression(categorical_features=shape.categorical).fit(features, bad)
        estimate = np.append(model.intercept_, model.coef_)
        return estimate[~np.isnan(model.standard_errors_)]  # Less the reference levels.

    def glum():
        model = GeneralizedLinearRegressor(family="binomial", gradient_tol=1e-6, drop_first=True)
        return np.append(model.fit(frame, bad).intercept_, model.coef_)

    def newton(tol=1e-7):
        model = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", tol=tol)
        return np.append(model.fit(dummies, bad).intercept_, model.coef_)

    sides = {OURS: ours, "glum": glum, "scikit-learn": newton}
    return Contest(str(shape), target, sides, distance_from(newton(1e-12)))
