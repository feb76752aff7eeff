"""Scoring from Python, warm.

The peers give a PD alone. We also check the rows, and give the decision, grade and points. Quality
is the AUC of each side's model on 50,000 loans.
"""

import json
import pickle
import statistics
import timeit
import tomllib
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import xgboost

import creditml
from benchmarks import timing
from benchmarks.loan_book import FEATURES
from benchmarks.scorers import is_bad, save_all
from creditml.loans.simulation import SCENARIO, simulate_loans


def table(scale):
    yield from timing.table(_contests(scale, [1, 10_000]), repeats=5)
    yield "\n| Model | One loan | 10,000 loans, with reasons for those declined |"
    yield "| --- | --- | --- |"
    scenario = tomllib.loads(SCENARIO) | {"backtest": {"scheme": "holdout"}, "models": []}
    loans = simulate_loans(10_000)
    with TemporaryDirectory() as folder:
        creditml.run(scenario, loans, out=folder)
        for name in ("logistic", "boosting", "blend"):
            model = creditml.load_model(Path(folder, "models", f"{name}.cml"))
            times = (
                statistics.median(timeit.repeat(partial(model.score, rows), number=1, repeat=7))
                for rows in (loans[:1], loans)
            )
            yield f"| {name} | {' | '.join(f'{1000 * each:.1f} ms' for each in times)} |"


def one_thread(scale):
    return _contests(scale / 4, [10_000])


def _contests(scale, sizes):
    with TemporaryDirectory() as name:
        ours = creditml.load_model(save_all(folder := Path(name), scale))
        pipeline = pickle.loads((folder / "pipeline").read_bytes())
        booster = xgboost.Booster(model_file=bytearray((folder / "xgboost").read_bytes()))
    labels = json.loads(booster.attr("labels"))
    codes = [pl.col(name).cast(pl.Enum(known)).to_physical() for name, known in labels.items()]

    def by_xgboost(loans):
        coded = loans.lazy().with_columns(codes).select(pl.col(FEATURES).cast(pl.Float32))
        return booster.inplace_predict(coded.collect().to_numpy(order="c"))

    scorers = {
        timing.OURS: lambda loans: ours.score(loans, reasons="none")["pd"],
        "scikit-learn": lambda loans: pipeline.predict_proba(loans[FEATURES])[:, 1],
        "XGBoost": by_xgboost,
    }
    loans = simulate_loans(50_000, seed=2)
    frames = dict.fromkeys(scorers, loans) | {"scikit-learn": loans.to_pandas()}

    def side(name, batch):
        scorers[name](batch)
        return name

    quality = timing.auc_of(is_bad(loans), lambda name: scorers[name](frames[name]))
    for rows in sizes:
        sides = {name: partial(side, name, frames[name][:rows]) for name in scorers}
        yield timing.Contest(f"Boosting, a frame of {rows:,}", 2, sides, quality)
