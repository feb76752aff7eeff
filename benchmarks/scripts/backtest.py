"""The timed walk-forward, as an analyst would script it on Polars, glum and LightGBM.

It writes predictions, AUCs and the final models, but no intervals and no report.
Usage: python backtest.py SCENARIO FOLDER
"""

import pickle
import sys
import tomllib
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl
from glum import GeneralizedLinearRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

path, out = Path(sys.argv[1]), Path(sys.argv[2])
scenario = tomllib.loads(path.read_text())
features, inner = scenario["data"]["features"], scenario["backtest"]["inner"]
logit_entry, boosting_entry = scenario["models"]

issued, end = pl.col("issued"), pl.col("issued").dt.offset_by(scenario["target"]["horizon"])
loans = (
    pl.scan_parquet(path.parent / scenario["data"]["path"])
    .with_columns(
        bad=(pl.col("defaulted") <= end).fill_null(False).cast(pl.Float64),
        known=end.dt.offset_by(scenario["target"]["lag"]),
    )
    .filter(pl.col("known") <= scenario["target"]["as_of"])
    .collect()
)
text = [name for name in features if loans[name].dtype == pl.String]
numbers = loans.select(name for name in features if name not in text).to_numpy()
coded = loans.select(pl.col(text).rank("dense") - 1).to_numpy()
dummies = loans.select(text).to_dummies(drop_first=True).to_numpy()
bad = loans["bad"].to_numpy()
lgd = scenario["costs"]["lgd"]
earnings = loans["amount"].to_numpy() * np.where(bad > 0, -lgd, loans["rate"].to_numpy())


def logit(train):
    center, scale = np.nanmean(numbers[train], axis=0), np.nanstd(numbers[train], axis=0)
    gappy = np.isnan(numbers[train]).any(axis=0)

    def design(rows):
        scaled = (numbers[rows] - center) / scale
        return np.hstack([np.nan_to_num(scaled), np.isnan(scaled[:, gappy]), dummies[rows]])

    model = GeneralizedLinearRegressor(family="binomial", alpha=2 * logit_entry["l2"], l1_ratio=0)
    model.fit(design(train), bad[train])
    return model, lambda rows: model.predict(design(rows))


def boosting(train):
    def design(rows):
        return np.hstack([coded[rows], numbers[rows]])

    settings = {
        "objective": "binary",
        "num_leaves": boosting_entry["max_leaf_nodes"],
        "learning_rate": boosting_entry["learning_rate"],
        "lambda_l2": boosting_entry["l2"],
        "verbose": -1,
    }
    rows = lightgbm.Dataset(design(train), bad[train], categorical_feature=list(range(len(text))))
    model = lightgbm.train(settings, rows, boosting_entry["n_estimators"])
    return model, lambda rows: model.predict(design(rows))


def best_cutoff(fit, train):
    splitter = StratifiedShuffleSplit(1, test_size=inner, random_state=0)
    if inner > 1:
        splitter = StratifiedKFold(inner, shuffle=True, random_state=0)
    splits = [(train[np.sort(a)], train[np.sort(b)]) for a, b in splitter.split(train, bad[train])]
    scores = np.concatenate([fit(fitted)[1](held) for fitted, held in splits])
    order = np.argsort(scores)
    profit = np.cumsum(earnings[np.concatenate([held for _, held in splits])][order])
    return scores[order][profit.argmax()]


step, start = scenario["backtest"]["step"], scenario["backtest"]["start"]
predictions = []
out.mkdir(exist_ok=True)
for name, fit in {"logistic": logit, "boosting": boosting}.items():
    for refit in pl.date_range(start, loans["issued"].max(), step, eager=True):
        train = np.flatnonzero(loans["known"] <= refit)
        inside = issued.is_between(refit, pl.lit(refit).dt.offset_by(step), closed="left")
        test = np.flatnonzero(loans.select(inside).to_series())
        tested = pl.DataFrame({"actual": bad[test], "prediction": fit(train)[1](test)})
        predictions.append(
            tested.with_columns(model=pl.lit(name), period=refit, z=best_cutoff(fit, train))
        )
    everyone = np.arange(len(loans))
    (out / f"{name}.pickle").write_bytes(
        pickle.dumps((fit(everyone)[0], best_cutoff(fit, everyone)))
    )
predictions = pl.concat(predictions)
predictions.write_parquet(out / "predictions.parquet")
for key, rows in predictions.group_by("model", "period"):
    print(*key, roc_auc_score(rows["actual"], rows["prediction"]))
