"""The shipped scenarios, on the public books that they were written for."""

import tomllib
from pathlib import Path

import polars as pl
import pytest

import creditml
from benchmarks.suites.accuracy import BOOKS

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


@pytest.mark.parametrize(
    ("book", "least", "optbinning"),
    [
        ("Lending Club", 0.672, 0.650),
        ("Taiwan cards", 0.789 - 0.002, 0.769),  # The best peer's, less a margin.
        ("HMEQ", 0.971 - 0.002, 0.896),
    ],
)
def test_the_default_champion(real_data, book, least, optbinning):
    result = creditml.run(*BOOKS[book](real_data / "loans"))
    assert len(result.pipelines) == 6
    assert pooled_auc(result)[result.champion] >= least
    assert pooled_auc(result)["scorecard"] >= optbinning
