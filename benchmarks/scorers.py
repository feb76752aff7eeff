"""Boosting of one size on the simulated book, saved by us and by each peer, for timing scoring."""

import json
import pickle

import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier

import creditml
from benchmarks.loan_book import FEATURES, TREES
from benchmarks.suites.boosting import fit_xgboost
from creditml.loans.simulation import AS_OF, simulate_loans

LABEL = {
    "bad": ["Charged off"], "good": ["Repaid"], "open": ["Current"],
    "default_date": "defaulted", "horizon": "12mo", "lag": "3mo", "as_of": AS_OF,
}  # fmt: skip
Z = 0.15


def is_bad(loans):
    within = loans["defaulted"] <= loans["issued"].dt.offset_by("12mo")
    return within.fill_null(False).to_numpy()


def save_ours(folder, loans):
    """Return the model file's path."""
    model = {"n_estimators": TREES, "max_leaf_nodes": 31, "learning_rate": 0.1, "l2": 10}
    scenario = {
        "data": {"id": "loan_id", "date": "issued", "features": FEATURES},
        "target": {"column": "status"} | LABEL,
        "backtest": {"scheme": "holdout", "inner": 0.2},
        "threshold": {"rule": "fixed", "value": Z},
        "models": [{"kind": "boosting", "max_features": 1.0} | model],
    }
    creditml.run(scenario, loans, out=folder / "ours")
    return folder / "ours" / "model.cml"


def save_peers(folder, loans):
    """Write the files `pipeline` and `xgboost`, from the rows that our model is fitted on."""
    loans = loans.filter(pl.col("issued").dt.offset_by("15mo") <= AS_OF)
    table, bad = loans.select(FEATURES), is_bad(loans)
    labels = {
        name: table[name].unique().sort().to_list()
        for name in FEATURES
        if table[name].dtype == pl.String
    }
    pipeline = HistGradientBoostingClassifier(
        max_iter=TREES, early_stopping=False, categorical_features=list(labels)
    )
    (folder / "pipeline").write_bytes(pickle.dumps(pipeline.fit(table.to_pandas(), bad)))
    coded = table.with_columns(pl.col(list(labels)).rank("dense") - 1).to_numpy()
    model = fit_xgboost(coded, bad, [FEATURES.index(name) for name in labels], TREES).__self__
    model.set_attr(features=json.dumps(FEATURES), labels=json.dumps(labels))
    (folder / "xgboost").write_bytes(model.save_raw())


def save_all(folder, scale):
    loans = simulate_loans(round(200_000 * max(scale, 0.1)), seed=1)
    save_peers(folder, loans)
    return save_ours(folder, loans)


def many_loans(rows):
    """A book over and over, with new ids, since simulating millions takes longer than scoring."""
    book = simulate_loans(min(rows, 250_000), seed=2)
    return pl.concat([book] * -(-rows // len(book)))[:rows].with_columns(
        loan_id=pl.int_range(pl.len())
    )
