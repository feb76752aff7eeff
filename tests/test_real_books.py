"""The shipped scenarios, on the public books that they were written for."""

import tomllib
from pathlib import Path

import polars as pl
import pytest

import creditml

SCENARIOS = Path(__file__).parents[1] / "scenarios"


def pooled_auc(result):
    table = result.metrics.filter(period="all", sample="test", metric="auc")
    return dict(table.select("model", "value").rows())


@pytest.fixture(scope="module")
def lending_club(real_data):
    path = real_data / "loans" / "lending_club.parquet"
    return pl.read_parquet(path), creditml.run(SCENARIOS / "lending_club.toml", path)


def test_lending_club_trains_and_tests_on_the_known_counts(lending_club):
    _, result = lending_club
    assert result.periods["train_rows"].to_list() == [2_412, 3_891, 6_353, 10_449]
    actual = result.predictions.filter(model="logistic")["actual"]
    assert (len(actual), actual.sum()) == (34_258, 1_551)


def test_the_interest_rate_ranks_loans_as_the_raw_column_does(lending_club):
    frame, result = lending_club
    for rows in result.predictions.filter(model="int_rate").partition_by("period"):
        assert rows["prediction"].rank().equals(frame["int_rate"].gather(rows["row"]).rank())


@pytest.mark.parametrize("model", ["logistic", "boosting"])
def test_lending_club_accuracy(lending_club, model):
    assert pooled_auc(lending_club[1])[model] >= 0.655


@pytest.mark.parametrize(
    ("scenario", "file", "tested", "least_auc"),
    [("taiwan", "UCI_Credit_Card.csv", 10_000, 0.75), ("hmeq", "hmeq.csv", 5_960, 0.88)],
)
def test_the_other_books_run(real_data, scenario, file, tested, least_auc):
    settings = tomllib.loads((SCENARIOS / f"{scenario}.toml").read_text())
    settings["models"] = [{"kind": "logistic", "transform": "woe"}]  # The line-up is tested below.
    result = creditml.run(settings, real_data / "loans" / file)
    assert result.record["rows"]["tested"] == tested
    assert pooled_auc(result)["logistic"] > least_auc


def test_the_default_champion_on_lending_club(real_data):
    scenario = tomllib.loads((SCENARIOS / "lending_club.toml").read_text()) | {"models": []}
    result = creditml.run(scenario, real_data / "loans" / "lending_club.parquet")
    assert len(result.pipelines) == 6
    assert pooled_auc(result)[result.champion] >= 0.672
    assert pooled_auc(result)["scorecard"] >= 0.650  # OptBinning's.


@pytest.mark.parametrize(
    ("file", "target", "best_peer", "optbinning"),
    [
        ("UCI_Credit_Card.csv", "default_payment_next_month", 0.789, 0.769),
        ("hmeq.csv", "BAD", 0.971, 0.896),
    ],
)
def test_the_default_champion_on_every_third_row(real_data, file, target, best_peer, optbinning):
    book = pl.read_csv(real_data / "loans" / file, infer_schema_length=None)
    scenario = {
        "data": {"features": [name for name in book.columns if name not in ("ID", target)]},
        "target": {"column": target},
        "backtest": {"scheme": "holdout", "test": "place % 3 = 2"},
    }
    result = creditml.run(scenario, book.with_row_index("place"))
    assert pooled_auc(result)[result.champion] >= best_peer - 0.002
    assert pooled_auc(result)["scorecard"] >= optbinning
