"""`creditml run` on returns, whole process, against the same job scripted on scikit-learn.

Both sides fit OLS, a tuned ridge and boosting, with the same periods, inner blocks and trees.
Quality is the best model's out-of-sample R2.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.timing import Quality
from benchmarks.whole_runs import against_script
from creditml.returns.simulation import TRAITS, simulate_returns

SCENARIO = """
task = "returns"
target = {{ column = "excess_return", horizon = "1mo", lead = true }}
backtest = {{ start = 2015-01-01, step = "{step}", inner = {inner} }}

[data]
path = "stocks.parquet"
date = "month"
features = {features}
{group}

[[models]]
kind = "ols"

[[models]]
kind = "ridge"
search = {{ l2 = [10.0, 1.0, 0.1, 0.01] }}

[[models]]
kind = "boosting"
n_estimators = 50
max_leaf_nodes = 8
learning_rate = 0.05
l2 = 10
max_features = 1.0
"""


def contests(scale):
    with TemporaryDirectory() as name:
        yield _run(Path(name), 1, step="1mo", inner=5)
        yield _run(Path(name), 100, step="12mo", inner=5)
        yield _run(Path(name), max(round(3_000 * scale), 10), step="24mo", inner=0.2)


def one_thread(scale):
    with TemporaryDirectory() as name:
        yield _run(Path(name), 100, step="24mo", inner=5)


def _run(folder, stocks, **backtest):
    simulate_returns(stocks, 240).write_parquet(folder / "stocks.parquet")
    scenario, group = folder / "scenario.toml", 'group = "stock"' * (stocks > 1)
    scenario.write_text(SCENARIO.format(features=list(TRAITS), group=group, **backtest))
    what = f"{stocks:,} stocks" if stocks > 1 else "one series"
    work = f"`run`, {what} by 240 months, refitted every {backtest['step']}"
    quality = Quality(_best_r2, "R2 {:.4f}", True, 1e-3)
    return against_script(work, ["run", scenario], "scikit-learn", "returns.py", quality)


def _best_r2(out):
    ours, mean = ((pl.col("actual") - pl.col(name)) ** 2 for name in ("prediction", "benchmark"))
    by_model = pl.read_parquet(out / "predictions.parquet").group_by("model")
    return by_model.agg(r2=1 - ours.sum() / mean.sum())["r2"].max()
