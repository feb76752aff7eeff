"""Least squares, the probit, paths, stepwise selection and gradient descent.

Quality is the largest distance of a coefficient from a tight reference fit, or else the loss.
"""

import warnings

import numpy as np
import statsmodels.api as sm
from glum import GeneralizedLinearRegressorCV
from sklearn import linear_model
from sklearn.metrics import log_loss
from sklearnex import linear_model as intel

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, Quality, distance_from
from creditml import models
from creditml.selection import Study, penalty_path


def contests(scale):
    warnings.simplefilter("ignore")  # Both sides say that five epochs are too few.
    for shape, large in [(Shape(1_000_000, 36, 0.1), True), (Shape(3_000, 16, 0.1), False)]:
        shape = shape.scaled(scale if large else 1)
        X, bad = simulate(shape)
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        y, name = bad + 0.1 * X[:, :5].sum(axis=1), f"{shape.rows:,} x {shape.columns}"
        yield from _least_squares(name, X, y, large)
        yield _probit(name, X, bad, large)
        yield _descent(name, X, bad)
        X, bad = X[: max(len(X) // 5, 3000)], bad[: max(len(X) // 5, 3000)]
        yield _logit_path(f"{len(X):,} x {shape.columns}", X, bad, large)
    yield _stepwise(X, bad)


def _coefficients(model, X, y):
    return lambda: np.append(model.fit(X, y).intercept_, model.coef_)


def _least_squares(name, X, y, large):
    rows = len(y)
    twins = {
        "OLS": (models.LinearRegression(), "LinearRegression", {}),
        "Ridge": (models.Ridge(l2=0.01), "Ridge", {"alpha": 0.01 * rows}),
        "Elastic net": (
            models.ElasticNet(l1=0.01, l2=0.005),
            "ElasticNet",
            {"alpha": 0.01, "l1_ratio": 0.5, "tol": 1e-7},
        ),
    }
    for work, (ours, twin, settings) in twins.items():
        gram = {"precompute": True} if "tol" in settings else {}
        sides = {
            OURS: _coefficients(ours, X, y),
            "scikit-learn": _coefficients(getattr(linear_model, twin)(**settings, **gram), X, y),
        }
        if not gram:
            sides["intelex"] = _coefficients(getattr(intel, twin)(**settings), X, y)
        yield Contest(f"{work}, {name}", 2, sides, distance_from(sides["scikit-learn"]()))

    def ours():
        return penalty_path(models.Lasso(), X, y, values=100).best.coef_

    def peer():
        return linear_model.LassoCV(tol=1e-7).fit(X, y).coef_

    work, sides = f"LASSO path, 100 values x 5 folds, {name}", {OURS: ours, "scikit-learn": peer}
    yield Contest(work, 20 if large else 2, sides, distance_from(peer()), warm_up=ours)


def _probit(name, X, bad, large):
    """glum and scikit-learn have no probit."""
    constant, ours = sm.add_constant(X), _coefficients(models.ProbitRegression(), X, bad)
    sides = {OURS: ours, "statsmodels": lambda: sm.Probit(bad, constant).fit(disp=0).params}
    reference = distance_from(sides["statsmodels"]())
    return Contest(f"Probit, {name}", 8 if large else 2, sides, reference, warm_up=ours)


def _descent(name, X, bad):
    ours = models.LogisticRegression(solver="sgd", l2=1e-4, max_iter=5, standard_errors=False)
    peer = linear_model.SGDClassifier(
        "log_loss", alpha=2e-4, max_iter=5, tol=None, learning_rate="constant", eta0=40 / len(bad)
    )
    sides = {OURS: lambda: ours.fit(X, bad), "scikit-learn": lambda: peer.fit(X, bad)}
    quality = Quality(lambda fit: log_loss(bad, fit.predict_proba(X)), "loss {:.4f}", False, 1e-3)
    return Contest(f"Stochastic descent, 5 epochs, {name}", 2, sides, quality, sides[OURS])


def _logit_path(name, X, bad, large):
    folds = Study.of(models.LogisticRegression(), X, bad).folds()

    def ours():
        return penalty_path(models.LogisticRegression(), X, bad, folds=folds)

    values = ours().values

    def glum():
        model = GeneralizedLinearRegressorCV(family="binomial", l1_ratio=1, alphas=values, cv=folds)
        return model.fit(X, bad).predict(X)

    sides = {OURS: lambda: ours().best.forecast(X), "glum": glum}
    quality = Quality(lambda pd: log_loss(bad, pd), "loss {:.5f}", False, 1e-4)
    work = f"L1 logit path, 50 values x 5 folds, {name}"
    return Contest(work, 10 if large else 2, sides, quality, warm_up=ours)


def _stepwise(X, bad):
    def ours():
        return models.LogisticRegression(stepwise="backward").fit(X, bad).statistics_["AIC"]

    def loop():
        def aic(columns):
            return sm.Logit(bad, sm.add_constant(X[:, sorted(columns)])).fit(disp=0).aic

        kept = set(range(X.shape[1]))
        best = aic(kept)
        while (move := min((aic(kept - {column}), column) for column in kept))[0] < best:
            best, kept = move[0], kept - {move[1]}
        return best

    work = f"Backward stepwise logit, {len(X):,} x {X.shape[1]}"
    return Contest(
        work, 2, {OURS: ours, "statsmodels": loop}, Quality(float, "AIC {:.2f}", False, 1e-6)
    )
