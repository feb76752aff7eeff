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

LARGE, SMALL = Shape(1_000_000, 36, 0.1), Shape(3_000, 16, 0.1)
ODD = [Shape(10_000_000, 5, 0.1), Shape(20_000, 500, 0.1)]


def contests(scale):
    warnings.simplefilter("ignore")  # Both sides say that five epochs are too few.
    for shape, large in [(LARGE.scaled(scale), True), (SMALL, False)]:
        X, bad, y = _data(shape)
        yield from (_least_squares(work, X, y) for work in ("OLS", "Ridge", "Elastic net"))
        yield _lasso_path(X, y, large)
        yield _probit(X, bad, large)
        yield _descent(X, bad)
        rows = max(len(X) // 5, 3000)
        yield _logit_path(X[:rows], bad[:rows], large)
    yield _stepwise(X, bad)
    for shape in ODD:
        X, _, y = _data(shape.scaled(scale))
        yield _least_squares("Ridge", X, y)


def one_thread(scale):
    X, _, y = _data(LARGE.scaled(scale / 2))
    yield _least_squares("Ridge", X, y)


def _data(shape):
    """Standardised columns, a 0/1 target and a continuous one."""
    X, bad = simulate(shape)
    X -= X.mean(axis=0)
    X /= X.std(axis=0)
    return X, bad, bad + 0.1 * X[:, :5].sum(axis=1)


def _size(X):
    return f"{len(X):,} x {X.shape[1]}"


def _as_reference(peer):
    """The peer, and a quality that is the distance from its result, which then costs no fit."""
    results = []

    def side():
        results[:] = [peer()]
        return results[0]

    return side, distance_from(0)._replace(measure=lambda ours: np.abs(ours - results[0]).max())


def _coefficients(model, X, y):
    return lambda: np.append(model.fit(X, y).intercept_, model.coef_)


def _least_squares(work, X, y):
    ours, twin, settings = {
        "OLS": (models.LinearRegression(), "LinearRegression", {}),
        "Ridge": (models.Ridge(l2=0.01), "Ridge", {"alpha": 0.01 * len(y)}),
        "Elastic net": (
            models.ElasticNet(l1=0.01, l2=0.005),
            "ElasticNet",
            {"alpha": 0.01, "l1_ratio": 0.5, "tol": 1e-7, "precompute": True},
        ),
    }[work]
    peer, quality = _as_reference(_coefficients(getattr(linear_model, twin)(**settings), X, y))
    sides = {OURS: _coefficients(ours, X, y), "scikit-learn": peer}
    if twin != "ElasticNet":
        sides["intelex"] = _coefficients(getattr(intel, twin)(**settings), X, y)
    return Contest(f"{work}, {_size(X)}", 2, sides, quality)


def _lasso_path(X, y, large):
    def ours():
        return penalty_path(models.Lasso(), X, y, values=100).best.coef_

    peer, quality = _as_reference(lambda: linear_model.LassoCV(tol=1e-7).fit(X, y).coef_)
    work = f"LASSO path, 100 values x 5 folds, {_size(X)}"
    return Contest(work, 20 if large else 2, {OURS: ours, "scikit-learn": peer}, quality)


def _probit(X, bad, large):
    """glum and scikit-learn have no probit."""
    constant, ours = sm.add_constant(X), _coefficients(models.ProbitRegression(), X, bad)
    peer, quality = _as_reference(lambda: sm.Probit(bad, constant).fit(disp=0).params)
    sides = {OURS: ours, "statsmodels": peer}
    return Contest(f"Probit, {_size(X)}", 8 if large else 2, sides, quality)


def _descent(X, bad):
    ours = models.LogisticRegression(solver="sgd", l2=1e-4, max_iter=5, standard_errors=False)
    peer = linear_model.SGDClassifier(
        "log_loss", alpha=2e-4, max_iter=5, tol=None, learning_rate="constant", eta0=40 / len(bad)
    )
    sides = {OURS: lambda: ours.fit(X, bad), "scikit-learn": lambda: peer.fit(X, bad)}
    quality = Quality(lambda fit: log_loss(bad, fit.predict_proba(X)), "loss {:.4f}", False, 1e-3)
    return Contest(f"Stochastic descent, 5 epochs, {_size(X)}", 2, sides, quality)


def _logit_path(X, bad, large):
    folds = Study.of(models.LogisticRegression(), X, bad).folds()

    def ours():
        return penalty_path(models.LogisticRegression(), X, bad, folds=folds)

    values = ours().values  # This warms our side up too.

    def glum():
        model = GeneralizedLinearRegressorCV(family="binomial", l1_ratio=1, alphas=values, cv=folds)
        return model.fit(X, bad).predict(X)

    sides = {OURS: lambda: ours().best.forecast(X), "glum": glum}
    quality = Quality(lambda pd: log_loss(bad, pd), "loss {:.5f}", False, 1e-4)
    work = f"L1 logit path, 50 values x 5 folds, {_size(X)}"
    return Contest(work, 10 if large else 2, sides, quality, warm_up=lambda: None)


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

    work = f"Backward stepwise logit, {_size(X)}"
    return Contest(
        work, 2, {OURS: ours, "statsmodels": loop}, Quality(float, "AIC {:.2f}", False, 1e-6)
    )
