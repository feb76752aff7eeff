from creditml.models import (
    ElasticNet,
    Lasso,
    LinearRegression,
    LogisticRegression,
    ProbitRegression,
    Ridge,
)
from tests.models.contract import Contract

CODED = {"categorical_features": [0]}
TOO_SMALL = {"values near 1e-200": "Any useful coefficient would be penalised out of existence."}


class Linear(Contract):
    threaded, threaded_rows = (CODED,), 50_000
    refused = {
        "blank column": "NaN or infinity, first in row 0 of column 4",
        "one value of 1e300": "Column 0 of X holds 1e.300",
        "one infinity": "NaN or infinity, first in row 0 of column 0",
    }


class TestLogit(Linear):
    model, grid = LogisticRegression(), {"l2": [0, 0.1]}
    threaded = (CODED, CODED | {"l1": 1e-3, "l2": 1e-3}, CODED | {"solver": "sgd", "max_iter": 2})
    warned = dict.fromkeys(["perfect separation", "more columns than rows"], "perfectly separated")


class TestProbit(TestLogit):
    model, threaded = ProbitRegression(), (CODED,)


class TestOls(Linear):
    model, grid = LinearRegression(), {"fit_intercept": [True, False]}
    threaded = ({}, CODED | {"stepwise": "forward"})


class TestRidge(Linear):
    model, grid, flat = Ridge(), {"l2": [0.1, 1]}, TOO_SMALL


class TestLasso(Linear):
    model, grid, flat = Lasso(), {"l1": [0.01, 0.1]}, TOO_SMALL


class TestElasticNet(TestLasso):
    model = ElasticNet()
