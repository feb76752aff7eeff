"""docs/outputs.md and what the jobs write have the same files, tables, columns and keys."""

import datetime
import json
import re
from functools import cache

import polars as pl
import pytest

import creditml
from creditml.jobs.monitor import monitor
from creditml.jobs.score import score
from creditml.ratings.simulation import simulate_ratings
from creditml.tasks import TASKS
from tests import books, every_kind
from tests.docs.manual import entries, names, sections
from tests.jobs import small_book
from tests.returns import helpers as markets

SECTIONS = sections("outputs")
SECTORS = pl.Series("sector", ["banks", "mines"] * 600)
DATA = {
    "loans": small_book.loans(),
    "returns": markets.panel().with_columns(SECTORS),
    "ratings": simulate_ratings(300).with_row_index("key").with_columns(called="issuer"),
}


def loan_runs():
    extras = books.scenario(
        data={"weight": "weight"},
        validation={"segments": ["purpose"]},
        backtest=books.scheme("holdout", inner=2),
        models=[books.LOGIT | {"diagnostics": True}],
    )
    scored = small_book.result().predictions.filter(model="logistic")
    return [
        small_book.result(),
        every_kind.result(),
        creditml.run(extras, books.loans()),
        creditml.validate(scored, "actual", "prediction", lgd=0.6, margin=0.1),
    ]


def return_runs():
    once = {"start": datetime.date(1993, 1, 1), "step": "20y", "inner": 2}
    models = ["ols", "ridge", "logistic"]
    stocks = markets.scenario(["a", "sector"], models, "stock", backtest=once)
    return [
        creditml.run(stocks, DATA["returns"]),
        creditml.run(markets.scenario("ab", backtest=once), markets.series()),
    ]


def rating_runs():
    features = ["sector", "debt_to_ebitda", "total_assets"]
    svm = {"kind": "svm", "C": 1.0}
    scenario = {
        "task": "ratings",
        "data": {"features": features, "id": "key", "group": "issuer", "date": "rated_on"},
        "target": {"column": "rating"},
        "ratings": {"name": "called"},
        "backtest": {"folds": 2, "inner": 2},
        "models": [svm, svm | {"name": "ordinal", "ordinal": True}],
    }
    return [creditml.run(scenario, DATA["ratings"])]


@cache
def runs(task):
    """Between them, they make every table and column that the task can have."""
    return {"loans": loan_runs, "returns": return_runs, "ratings": rating_runs}[task]()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A run folder and scores for each task, and the monitoring of the loans."""
    home = tmp_path_factory.mktemp("outputs")
    for task in TASKS:
        result, data = runs(task)[0], home / f"{task}.parquet"
        result.save(home / task)
        DATA[task].write_parquet(data)
        model = home / task / "models" / f"{next(iter(result.pipelines))}.cml"
        score(model, [data], home / f"{task}_scores.parquet", datetime.date(2020, 1, 1))
        if task == "loans":
            scores = [home / "loans_scores.parquet"]
            monitor(model, scores, home / "monitor", data, datetime.date(2024, 12, 31))
    return home


def documented_columns(heading):
    tables = entries(SECTIONS[heading])
    return {(table, column) for table, (columns, _) in tables.items() for column in names(columns)}


def written_columns(task):
    return {
        (name, column)
        for result in runs(task)
        for name, table in result.tables.items()
        for column in table.columns
    }


def documented_for(task, heading):
    """The names in a table whose second column says which tasks have them."""
    listed = entries(SECTIONS[heading]).items()
    return {name for name, (tasks, _) in listed if tasks == "all" or task in tasks.split(", ")}


def keys_in(path):
    return set(json.loads(path.read_text()))


def test_the_shared_tables_are_all_written():
    assert documented_columns("Tables of final fits") <= written_columns("loans")
    every_run = documented_columns("Tables of every run")
    assert every_run <= written_columns("loans")
    for result in (result for task in TASKS for result in runs(task)):
        assert {table for table, _ in every_run} <= set(result.tables)


@pytest.mark.parametrize("task", TASKS)
def test_the_other_tables_and_columns_are_the_tasks_own(task):
    fits = documented_columns("Tables of final fits")
    signs = {(f"sign_{table}", column) for table, column in fits if task == "returns"}
    shared = documented_columns("Tables of every run") | fits | signs
    assert written_columns(task) - shared == documented_columns(f"Tables for {task}")


@pytest.mark.parametrize("task", TASKS)
def test_the_metrics_are_the_same(task):
    written = {metric for result in runs(task) for metric in result.metrics["metric"]}
    assert written == documented_for(task, "Metrics")


@pytest.mark.parametrize("task", TASKS)
def test_the_run_folders_files_and_record_are_the_same(task, home):
    result, folder = runs(task)[0], home / task
    assert files_in(folder, result.tables) == set(entries(SECTIONS["The run folder"]))
    assert keys_in(folder / "run.json") == documented_for(task, "`run.json`")


def files_in(folder, tables):
    """As the page spells them."""
    general = {f"{table}.parquet": "<table>.parquet" for table in tables}
    found = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {general.get(name, re.sub(r"/\w+", "/<name>", name)) for name in found}


@pytest.mark.parametrize("task", TASKS)
def test_the_scores_and_their_summary_are_the_same(task, home):
    columns = list(pl.read_parquet_schema(home / f"{task}_scores.parquet"))
    if given := runs(task)[0].record["scenario"]["data"].get("id"):
        assert columns.pop(0) == given
    assert {re.sub("[1-4]", "N", name) for name in columns} == documented_for(task, "Scores")
    summary = keys_in(home / f"{task}_scores.parquet.json")
    assert summary == set(entries(SECTIONS["The summary of scores"]))


def test_the_monitoring_folder_is_the_same(home):
    folder = home / "monitor"
    tables = {path.stem: pl.read_parquet_schema(path) for path in folder.glob("*.parquet")}
    written = {(table, column) for table, columns in tables.items() for column in columns}
    assert written == documented_columns("Tables of monitoring")
    assert files_in(folder, tables) == set(entries(SECTIONS["The monitoring folder"]))
    assert keys_in(folder / "monitor.json") == set(entries(SECTIONS["`monitor.json`"]))
