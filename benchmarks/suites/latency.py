"""Scoring from Python, warm."""

import statistics
import timeit
import tomllib
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import creditml
from creditml.loans.simulation import SCENARIO, simulate_loans


def table(scale):
    scenario = tomllib.loads(SCENARIO) | {"backtest": {"scheme": "holdout"}, "models": []}
    loans = simulate_loans(10_000)
    yield "| Model | One loan | 10,000 loans, with reasons for those declined |"
    yield "| --- | --- | --- |"
    with TemporaryDirectory() as folder:
        creditml.run(scenario, loans, out=folder)
        for name in ("logistic", "boosting", "blend"):
            model = creditml.load_model(Path(folder, "models", f"{name}.cml"))
            times = (
                statistics.median(timeit.repeat(partial(model.score, rows), number=1, repeat=7))
                for rows in (loans[:1], loans)
            )
            yield f"| {name} | {' | '.join(f'{1000 * each:.0f} ms' for each in times)} |"
