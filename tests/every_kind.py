"""One small run with a model of every kind, on simulated loans."""

from functools import cache

import numpy as np

import creditml
from tests import books

FEATURES = [*books.FEATURES, "score"]
_TREES = {"n_estimators": 5, "max_depth": 4}
MODELS = [
    {"kind": "ols"},
    {"kind": "ridge", "l2": 0.01},
    {"kind": "lasso", "l1": 0.001},
    {"kind": "elastic_net", "l1": 0.001, "l2": 0.01},
    {"kind": "logistic", "l2": 0.001},
    {"kind": "probit", "l2": 0.001},
    {"kind": "scorecard"},
    {"kind": "tree", "max_depth": 4, "calibration": "isotonic"},
    {"kind": "bagging", **_TREES},
    {"kind": "forest", **_TREES},
    {"kind": "adaboost", "n_estimators": 5},
    {"kind": "boosting", **_TREES},
    {"kind": "knn", "n_neighbors": 25},
    {"kind": "svm", "C": 1.0},
    {"kind": "neural_net", "hidden_layer_sizes": [4], "max_iter": 5, "n_networks": 1},
    {"kind": "column", "column": "score"},
    {"kind": "logistic", "name": "products", "l2": 0.001, "interactions": True},
    {"kind": "logistic", "name": "components", "l2": 0.001, "components": 2},
    {"kind": "blend", "members": ["logistic", "scorecard", "forest", "boosting", "neural_net"]},
]
NAMES = [model.get("name", model["kind"]) for model in MODELS]


@cache
def result():
    backtest = books.scheme("kfold", folds=2, inner=0.3)
    scenario = books.scenario(data={"features": FEATURES}, backtest=backtest, models=MODELS)
    return creditml.run(scenario, books.loans())


def columns_of(pipeline, frame):
    rows, schema = np.arange(len(frame)), pipeline.schema
    return {name: schema.column(frame[name], rows) for name in schema.features}, rows
