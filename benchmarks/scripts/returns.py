"""The return backtest as an analyst would script it on pandas and scikit-learn.

It reads the same scenario, and does the same fits, tests and portfolios. It draws no report.
"""

import pickle
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

path, out = map(Path, sys.argv[1:])
scenario = tomllib.loads(path.read_text())
features, backtest = scenario["data"]["features"], scenario["backtest"]
entries = {entry["kind"]: entry for entry in scenario["models"]}

data = pd.read_parquet(path.parent / scenario["data"]["path"])
data["month"] = pd.to_datetime(data["month"])
data["actual"] = data.groupby("stock")["excess_return"].shift(-1)
data = data.dropna(subset="actual").reset_index(drop=True)
X, y, month = data[features].to_numpy(), data["actual"].to_numpy(), data["month"].to_numpy()


def fit(kind, setting, rows):
    if kind == "ols":
        model = LinearRegression()
    elif kind == "ridge":
        model = make_pipeline(StandardScaler(), Ridge(alpha=setting * len(rows)))
    else:
        entry = entries[kind]
        model = HistGradientBoostingRegressor(
            max_iter=entry["n_estimators"],
            max_leaf_nodes=entry["max_leaf_nodes"],
            learning_rate=entry["learning_rate"],
            l2_regularization=entry["l2"],
            early_stopping=False,
        )
    return model.fit(X[rows], y[rows])


def tune(kind, rows):
    """The best setting on blocks of time, and its loss."""
    inner = backtest["inner"]
    blocks = np.array_split(np.unique(month[rows]), 5)[0 if inner > 1 else -1 :]
    losses = {}
    for setting in entries[kind].get("search", {}).get("l2", [None]):
        errors = []
        for block in blocks:
            held = (month[rows] >= block[0]) & (month[rows] <= block[-1])
            errors.append(fit(kind, setting, rows[~held]).predict(X[rows[held]]) - y[rows[held]])
        losses[setting] = np.mean(np.concatenate(errors) ** 2)
    return min(losses.items(), key=lambda pair: pair[1])


step = int(backtest["step"].removesuffix("mo"))
frames = []
for number, refit in enumerate(pd.date_range(backtest["start"], month.max(), freq=f"{step}MS")):
    train = np.flatnonzero(month < refit)
    test = np.flatnonzero((month >= refit) & (month < refit + pd.DateOffset(months=step)))
    if number * step % 12 == 0:
        tuned = {kind: tune(kind, train) for kind in entries}
    forecasts = {kind: fit(kind, tuned[kind][0], train).predict(X[test]) for kind in entries}
    forecasts["selected"] = forecasts[min(tuned, key=lambda kind: tuned[kind][1])]
    rows = data.loc[test, ["month", "stock", "actual"]].assign(benchmark=y[train].mean())
    frames += [rows.assign(model=name, prediction=one) for name, one in forecasts.items()]
predictions, everyone = pd.concat(frames, ignore_index=True), np.arange(len(y))
finals = {kind: fit(kind, tune(kind, everyone)[0], everyone) for kind in entries}

summary = []
for name, own in predictions.groupby("model"):
    ours, theirs = (own["actual"] - own["prediction"]) ** 2, (own["actual"] - own["benchmark"]) ** 2
    adjusted = theirs - ours + (own["prediction"] - own["benchmark"]) ** 2
    row = {"model": name, "r2_oos": 1 - ours.sum() / theirs.sum()}
    for title, gains in (("clark_west", adjusted), ("diebold_mariano", theirs - ours)):
        row[title] = stats.ttest_1samp(gains.groupby(own["month"]).mean(), 0).statistic
    if "group" in scenario["data"]:
        ranks = own.groupby("month")[["prediction", "actual"]].rank(pct=True)
        row["rank_correlation"] = ranks.groupby(own["month"]).corr().iloc[::2, 1].mean()
        sides = (ranks["prediction"] > 0.8) * 1 - (ranks["prediction"] <= 0.2)
        held = sides / (own.groupby("month")["actual"].transform("size") / 5)
    else:
        held = (own["prediction"] > 0) * 1.0
    traded = held.groupby(own["stock"]).diff().abs()
    row["net_return"] = (
        12 * (held * own["actual"] - 0.001 * traded).groupby(own["month"]).sum().mean()
    )
    summary.append(row)

out.mkdir(exist_ok=True)
predictions.to_parquet(out / "predictions.parquet")
pd.DataFrame(summary).to_parquet(out / "metrics.parquet")
(out / "models.pickle").write_bytes(pickle.dumps(finals))
