"""The default scorecard against OptBinning's at its defaults, on the same rows and features."""

import tomllib
from pathlib import Path

import polars as pl
import pytest

import creditml

SCENARIOS = Path(__file__).parents[3] / "scenarios"


def pooled_auc(scenario, data):
    result = creditml.run(scenario | {"models": [{"kind": "scorecard"}]}, data)
    return result.metrics.filter(period="all", sample="test", metric="auc")["value"].item()


@pytest.mark.parametrize(
    ("file", "target", "optbinning"),
    [("UCI_Credit_Card.csv", "default_payment_next_month", 0.769), ("hmeq.csv", "BAD", 0.896)],
)
def test_every_third_row(real_data, file, target, optbinning):
    book = pl.read_csv(real_data / "loans" / file, infer_schema_length=None)
    scenario = {
        "data": {"features": [name for name in book.columns if name not in ("ID", target)]},
        "target": {"column": target},
        "backtest": {"scheme": "holdout", "test": "place % 3 = 2", "inner": 2},
    }
    assert pooled_auc(scenario, book.with_row_index("place")) >= optbinning


def test_lending_club_walk_forward(real_data):
    scenario = tomllib.loads((SCENARIOS / "lending_club.toml").read_text())
    del scenario["costs"], scenario["derive"]["cash"]
    assert pooled_auc(scenario, real_data / "loans" / "lending_club.parquet") >= 0.650
