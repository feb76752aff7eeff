"""Boosting, 200 trees of 31 leaves on 255 bins.

Every side has a learning rate of 0.1 and an L2 penalty of 1, and bins inside the timed fit.
"""

from functools import partial

import lightgbm
import numpy as np
import xgboost
from sklearn.metrics import r2_score

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, Quality, auc_of
from creditml.kernels.threads import thread_count
from creditml.models import GradientBoostingClassifier
from creditml.models.trees.boosting import GradientBoostingRegressor

TREES = 200
SHAPES = [
    Shape(1_000_000, 14, 0.4),
    Shape(1_000_000, 32, 0.02, blank_share=0.3, levels=(3, 8, 20, 60), order="F"),
    Shape(1_000_000, 72, 0.1, blank_share=0.1),
    Shape(20_000, 20, 0.1),
]
ODD_SHAPES = [
    Shape(1_000, 20, 0.1),
    Shape(5_000, 500, 0.1, blank_share=0.1),
    Shape(200_000, 5, 0.01),
    Shape(50_000, 12, 0.1, levels=(200, 200, 200, 200)),
]
TESTED = 200_000  # Rows that judge a fit, where the columns are few enough.


def fit_ours(features, bad, categorical, trees=TREES, **settings):
    model = GradientBoostingClassifier(
        n_estimators=trees, categorical_features=categorical, **settings
    )
    return model.fit(features, bad).forecast


def fit_lightgbm(features, bad, categorical, trees=TREES, weight=None, **settings):
    settings = {"objective": "binary", "lambda_l2": 1, "verbose": -1} | settings
    rows = lightgbm.Dataset(features, bad, weight=weight, categorical_feature=categorical or "auto")
    return lightgbm.train(settings | {"num_threads": thread_count()}, rows, trees).predict


def fit_xgboost(features, bad, categorical, trees=TREES, objective="binary:logistic"):
    types = ["c" if place in (categorical or []) else "q" for place in range(features.shape[1])]
    rows = xgboost.QuantileDMatrix(
        features, bad, max_bin=255, feature_types=types, enable_categorical=True
    )
    settings = {
        "objective": objective,
        "eta": 0.1,
        "grow_policy": "lossguide",
        "max_leaves": 31,
        "max_depth": 0,
        "max_bin": 255,
        "nthread": thread_count(),
    }
    return xgboost.train(settings, rows, trees).inplace_predict


FITS = {
    OURS: fit_ours,
    f"{OURS}, no gradient sampling": partial(fit_ours, gradient_sampling=False),
    "LightGBM quantised": partial(fit_lightgbm, use_quantized_grad=True),
    "XGBoost": fit_xgboost,
}


def contests(scale):
    for shape in SHAPES:
        fitting, predicting = _fit_and_predict(shape, scale)
        yield fitting
        yield predicting()
    yield _regression(Shape(300_000, 32, 0.4, blank_share=0.1).scaled(scale))
    for shape in ODD_SHAPES:
        yield _fit_and_predict(shape, scale)[0]


def one_thread(scale):
    for shape in (Shape(100_000, 32, 0.1, blank_share=0.1), Shape(20_000, 20, 0.1)):
        yield _fit_and_predict(shape, scale)[0]


def _regression(shape):
    (features, target), (test_features, test_target) = (simulate(shape, seed) for seed in (0, 1))
    target, test_target = 3 * target + features[:, 2], 3 * test_target + test_features[:, 2]
    fits = {
        OURS: lambda trees: (
            GradientBoostingRegressor(n_estimators=trees).fit(features, target).forecast
        ),
        "LightGBM quantised": partial(
            fit_lightgbm, features, target, None, objective="l2", use_quantized_grad=True
        ),
        "XGBoost": partial(fit_xgboost, features, target, None, objective="reg:squarederror"),
    }
    quality = Quality(
        lambda fit: r2_score(test_target, fit(test_features)), "R2 {:.4f}", True, 1e-3
    )
    sides = {name: partial(fit, TREES) for name, fit in fits.items()}
    work = f"Regression fit {shape.rows:,} x {shape.columns}"
    return Contest(work, 2, sides, quality, lambda: [fit(2) for fit in fits.values()])


def _fit_and_predict(shape, scale):
    """The contest of fits, and a function that gives the contest of their predictions."""
    tested = shape._replace(rows=min(TESTED, 100 * TESTED // shape.columns)).scaled(scale)
    shape = shape.scaled(scale)
    features, bad = simulate(shape)
    test_features, test_bad = simulate(tested, seed=1)
    fitted = {}

    def fit(name):
        fitted[name] = FITS[name](features, bad, shape.categorical)
        return fitted[name]

    def warm_up():
        for fit_side in FITS.values():
            fit_side(features[:20_000], bad[:20_000], shape.categorical, trees=2)

    def predicting():  # LightGBM is always slower than XGBoost.
        count = shape.rows // 5
        rows = np.array(test_features[:count], order=shape.order)
        sides = {name: partial(fitted[name], rows) for name in (OURS, "XGBoost")}
        return Contest(f"Predict {count:,} of those", 4, sides, auc_of(test_bad[:count]))

    names = [name for name in FITS if shape.rows >= 250_000 or "sampling" not in name]
    sides = {name: partial(fit, name) for name in names}
    quality = auc_of(test_bad, lambda predict: predict(test_features))
    return Contest(f"Fit {shape}", 2, sides, quality, warm_up), predicting
