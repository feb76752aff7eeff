"""A small simulated book and its scenario, for the tests of what users see."""

import tomllib
from functools import cache

import creditml
from creditml.loans.simulation import simulate_loans

SCENARIO = """\
title = "A small simulated book"

[data]
path = "loans.parquet"
id = "loan_id"
date = "issued"
features = ["rate", "bureau_score", "income", "purpose", "home", "burden"]

[derive]
burden = "amount / income"
cash = "received - amount"

[target]
column = "status"
bad = ["Charged off"]
good = ["Repaid"]
open = ["Current"]
default_date = "defaulted"
horizon = "12mo"
as_of = 2024-12-31

[backtest]
start = 2021-01-01
step = "12mo"
inner = 2

[costs]
exposure = "amount"
lgd = 0.7
margin = "rate"
realised = "cash"

[[models]]
kind = "logistic"
l2 = 0.001

[[models]]
kind = "boosting"
n_estimators = 20

[[models]]
kind = "column"
name = "bureau"
column = "bureau_score"
"""
LOGIT = [{"kind": "logistic", "l2": 0.001}]


def loans():
    return simulate_loans(3000)


def scenario(**tables):
    """The scenario as a dictionary. A table given here is merged in, and None removes a key."""
    return _merged(tomllib.loads(SCENARIO), tables)


@cache
def result():
    return creditml.run(scenario(), loans())


def contents(folder):
    """Everything below a folder, hidden or not."""
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def _merged(base, changes):
    for key, value in changes.items():
        base[key] = _merged(base.get(key, {}), value) if isinstance(value, dict) else value
    return {key: value for key, value in base.items() if value is not None}
