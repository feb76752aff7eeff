"""The default line-up on the public books, in the folder that CREDITML_DATA names."""

import os
import time
import tomllib
from pathlib import Path

import polars as pl

import creditml

KINDS = {
    "logistic": "Logit",
    "scorecard": "Scorecard",
    "forest": "Forest",
    "boosting": "Boosting",
    "neural_net": "Network",
    "blend": "Blend",
}


def table(scale):
    if not (folder := os.environ.get("CREDITML_DATA")):
        return
    yield f"| Book | {' | '.join(KINDS.values())} | Time |"
    yield "| --- " * (len(KINDS) + 2) + "|"
    books = {name: book(Path(folder, "loans")) for name, book in BOOKS.items()}
    creditml.run(*books["HMEQ"])  # Loads the kernels.
    for name, (scenario, data) in books.items():
        start = time.perf_counter()
        result = creditml.run(scenario, data)
        seconds = time.perf_counter() - start
        pooled = result.metrics.filter(period="all", sample="test", metric="auc")
        cells = {model: f"{auc:.3f}" for model, auc in pooled.select("model", "value").rows()}
        cells[result.champion] = f"**{cells[result.champion]}**"
        yield f"| {name} | {' | '.join(cells[kind] for kind in KINDS)} | {seconds:.0f} s |"


def _lending_club(folder):
    path = Path(__file__).parents[2] / "scenarios" / "lending_club.toml"
    return tomllib.loads(path.read_text()) | {"models": []}, folder / "lending_club.parquet"


def _every_third_row(path, target):
    book = pl.read_csv(path, infer_schema_length=None)
    scenario = {
        "data": {"features": [name for name in book.columns if name not in ("ID", target)]},
        "target": {"column": target},
        "backtest": {"scheme": "holdout", "test": "place % 3 = 2"},
    }
    return scenario, book.with_row_index("place")


BOOKS = {
    "Lending Club": _lending_club,
    "Taiwan cards": lambda folder: _every_third_row(
        folder / "UCI_Credit_Card.csv", "default_payment_next_month"
    ),
    "HMEQ": lambda folder: _every_third_row(folder / "hmeq.csv", "BAD"),
}
