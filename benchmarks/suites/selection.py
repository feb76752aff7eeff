"""Validation and searches.

In a random or genetic search the peer is given the settings that ours tried, and only fits them.
"""

import numpy as np
from sklearn import linear_model, model_selection

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, Quality
from creditml import models
from creditml.selection import Study, learning_curve, power_scale, search, search_features

LOSS = Quality(float, "loss {:.5f}", False, 1e-5)
LOG_LOSS, SQUARED_ERROR = "neg_log_loss", "neg_mean_squared_error"


def contests(scale):
    X, bad = simulate(Shape(1_000, 10, 0.2))
    yield _bootstrap(X, bad, round(10_000 * scale))
    yield from _searches(X, bad)
    X, bad = simulate(Shape(100_000, 24, 0.08).scaled(scale))
    yield _leave_one_out(X, bad)
    yield from _searches(X, bad)
    X, bad = simulate(Shape(10_000, 16, 0.1).scaled(scale))
    yield from (_sampled_search(method, X, bad) for method in ("random", "genetic"))
    yield _feature_search(X, bad)


def one_thread(scale):
    yield _leave_one_out(*simulate(Shape(100_000, 24, 0.08).scaled(scale)))


def _bootstrap(X, y, draws):
    study = Study.of(models.LinearRegression(), X, y)

    def loop():
        errors = [
            linear_model.LinearRegression().fit(X[train], y[train]).predict(X[test]) - y[test]
            for train, test in study.bootstrap(draws)
        ]
        return np.mean(np.concatenate(errors) ** 2)

    sides = {OURS: lambda: study.validate(study.bootstrap(draws)).loss, "scikit-learn": loop}
    return Contest(
        f"OLS bootstrap, {draws:,} draws, {len(y):,} rows", 2, sides, LOSS, study.validate
    )


def _leave_one_out(X, y):
    def peer():
        return -linear_model.RidgeCV([0.01 * (len(y) - 1)]).fit(X, y).best_score_

    sides = {
        OURS: lambda: Study.of(models.Ridge(), X, y).leave_one_out().loss,
        "scikit-learn": peer,
    }
    return Contest(f"Ridge leave-one-out, {len(y):,} rows", 2, sides, LOSS)


def _searches(X, bad):
    study, values = Study.of(models.LogisticRegression(), X, bad), power_scale(0.1, 1e-5, 10)
    folds, rows = study.folds(), 0.8 * len(bad)

    def grid():
        model = linear_model.LogisticRegressionCV(
            Cs=[1 / (2 * rows * l2) for l2 in values], cv=folds, scoring=LOG_LOSS, l1_ratios=(0,),
            use_legacy_attributes=False,
        )  # fmt: skip
        return -model.fit(X, bad).scores_.mean(axis=0).max()

    sides = {OURS: lambda: search(study, {"l2": values}, splits=folds).loss, "scikit-learn": grid}
    yield Contest(f"Logit search, 10 values x 5 folds, {len(bad):,} rows", 2, sides, LOSS)

    def curve():
        model = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky")
        scores = model_selection.learning_curve(
            model, X, bad, train_sizes=shares, cv=folds, scoring=LOG_LOSS
        )
        return -scores[2][-1].mean()

    shares = [0.25, 0.5, 0.75, 1.0]
    sides = {
        OURS: lambda: learning_curve(study, shares, folds)["validation_loss"][-1],
        "scikit-learn": curve,
    }
    yield Contest(f"Logit learning curve, {len(bad):,} rows", 2, sides, LOSS)


def _sampled_search(method, X, y):
    study = Study.of(models.ElasticNet(), X, y)
    grid, folds = dict.fromkeys(["l1", "l2"], power_scale(0.1, 1e-5, 12)), study.folds()

    def ours():
        return search(study, grid, method, splits=folds)

    tried = [
        {"alpha": [l1 / 2 + l2], "l1_ratio": [l1 / (l1 + 2 * l2)]}
        for l1, l2, _ in ours().trials.rows()
    ]
    model = linear_model.ElasticNet(precompute=True)
    peer = model_selection.GridSearchCV(model, tried, scoring=SQUARED_ERROR, cv=folds)
    sides = {OURS: lambda: ours().loss, "scikit-learn": lambda: -peer.fit(X, y).best_score_}
    work = f"Elastic net, {method} search, {len(tried)} settings x 5 folds, {len(y):,} rows"
    return Contest(work, 2, sides, LOSS)


def _feature_search(X, bad):
    study = Study.of(models.LogisticRegression(), X, bad)
    folds, model = (
        study.folds(),
        linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky"),
    )

    def ours():
        return search_features(study, 30, folds)

    def loss(columns):
        settings = {"scoring": LOG_LOSS, "cv": folds}
        return -model_selection.cross_val_score(model, X[:, columns], bad, **settings).mean()

    tried = ours().trials["columns"].to_list()
    sides = {OURS: lambda: ours().loss, "scikit-learn": lambda: min(map(loss, tried))}
    work = f"Logit, genetic search of features, {len(tried)} subsets x 5 folds, {len(bad):,} rows"
    return Contest(work, 2, sides, LOSS)
