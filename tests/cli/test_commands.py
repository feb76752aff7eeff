import datetime
import shutil
from functools import partial
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

import creditml
from creditml.cli import main
from tests.jobs import small_book
from tests.jobs.small_book import SCENARIO, contents

RUN = Path("reports/book")
READ_CSV = partial(pl.read_csv, schema_overrides={"score_date": pl.Date, "model_id": pl.String})


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first_run")
    (folder / "book.toml").write_text(SCENARIO)
    small_book.loans().write_parquet(folder / "loans.parquet")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return folder, succeed("run book.toml")


@pytest.fixture(autouse=True)
def beside_an_earlier_run(first_run, tmp_path, monkeypatch):
    shutil.copytree(first_run[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def succeed(line):
    outcome = CliRunner().invoke(main, line, catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome


def fail(line):
    """The message of a command that must stop cleanly and change no file."""
    before = contents(Path())
    outcome = CliRunner().invoke(main, line, catch_exceptions=False)
    message = outcome.stderr.partition("Error: ")[2]
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert 1 <= len(message.splitlines()) <= 5
    assert contents(Path()) == before
    return message


def edit(old, new):
    assert old in SCENARIO
    Path("book.toml").write_text(SCENARIO.replace(old, new), encoding="utf-8")


def test_results_go_to_stdout_and_progress_to_stderr(first_run):
    _, outcome = first_run
    auc = small_book.result().metrics.filter(
        model="selected", period="all", sample="test", metric="auc"
    )
    assert f"Expect an AUC of {auc['value'].item():.3f}" in outcome.stdout
    assert "3,000 read" in outcome.stdout
    assert str(RUN / "report.html") in outcome.stdout
    assert "Reading" in outcome.stderr and "Reading" not in outcome.stdout


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("loans.parquet", "lones.parquet", ["no data file", "lones.parquet"]),
        ('"purpose"', '"purpos"', ["'purpos'", "data.features", "Did you mean 'purpose'?"]),
        ("horizon =", "horizn =", ["target.horizn", "Did you mean 'horizon'?"]),
        ('open = ["Current"]', "", ["'Current'", "no list", "target.open"]),
        ('default_date = "defaulted"', "", ["bare status", "default_date", "final_after"]),
        ("amount / income", "amount / AVG(income)", ["derive.burden", "AVG"]),
        ("[derive]", 'where = "rate > MEDIAN(rate)"\n[derive]', ["data.where", "MEDIAN"]),
        ("[derive]", "where = \"status <> 'Charged off'\"\n[derive]", ["0 bad loans"]),
        ("[derive]", 'where = "rate > 1"\n[derive]', ["No row is left", "data.where"]),
        ("[derive]", "where = \"issued >= '2021-01-01' AND issued < '2021-09-01'\"\n[derive]",
         ["more history"]),
        ("start = 2021-01-01", "start = 2030-01-01", ["backtest.start", "Start earlier"]),
        ('"burden"]', '"cash"]', ["'cash'", "after the outcome"]),
        ("title =", 'champion = "boost"\ntitle =', ["Did you mean 'boosting'?"]),
        ("[costs]", "[costs", ["book.toml", "TOML", "line 27"]),
    ],
)  # fmt: skip
def test_a_faulty_scenario_is_explained(old, new, said):
    edit(old, new)
    message = fail("run book.toml")
    assert [words for words in said if words not in message] == []


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("run absent.toml --out reports/book", "no scenario file at absent.toml"),
        ("run loans.parquet --out reports/book", "cannot be read as TOML"),
        ("run book.toml --data book.toml", "book.toml has"),
        ("run book.toml --out loans.parquet", "is a file"),
        ("run book.toml --out .", "replaces its folder whole"),
        ("run book.toml --out reports", "'book'"),
        ("run book.toml --out loans.parquet/run", "cannot be written"),
        ("score absent.cml loans.parquet --out s.csv", "no model file at absent.cml"),
        ("score loans.parquet loans.parquet --out s.csv", "not a creditml model file"),
        ("score reports/book/model.cml loans.parquet absent.csv --out s.csv", "absent.csv"),
        ("score reports/book/model.cml loans.parquet --out s.xlsx", ".parquet or .csv"),
        ("score reports/book/model.cml loans.parquet --out loans.parquet", "is an input"),
    ],
)
def test_a_wrong_path_is_explained(line, said):
    assert said in fail(line)


@pytest.mark.parametrize("name", ["notes.txt", "models/mine.cml", "mine.parquet", ".hidden"])
@pytest.mark.parametrize("command", ["run book.toml", "demo --out reports/book"])
def test_a_folder_that_holds_anything_else_is_refused(command, name):
    (RUN / name).write_text("mine")
    assert repr(name) in fail(command)


def test_a_period_with_too_little_history_is_skipped_aloud():
    edit("start = 2021-01-01", "start = 2016-01-01")
    assert "Period 2016-01-01 was skipped" in succeed("run book.toml").stdout
    assert "2016-01-01" not in pl.read_parquet(RUN / "predictions.parquet")["period"]


def test_a_run_replaces_an_earlier_one_whole():
    edit('name = "bureau"', 'name = "incumbent"')
    succeed("run book.toml --threads 1")
    names = {path.stem for path in (RUN / "models").iterdir()}
    assert names == {"logistic", "boosting", "incumbent"}
    assert list(RUN.parent.iterdir()) == [RUN]


def test_the_summary_prints_where_only_ascii_can():
    edit('name = "bureau"', 'name = "buró"')
    outcome = CliRunner(charset="ascii").invoke(main, "run book.toml", catch_exceptions=False)
    assert outcome.exit_code == 0
    assert r"bur\xf3" in outcome.stdout and r"\u2212" not in outcome.stdout


def test_a_log_gets_a_sentence_on_one_line(first_run):
    lines = first_run[1].stdout.splitlines()
    (expectation,) = [line for line in lines if line.startswith("Expect an AUC")]
    assert len(expectation) > 80 and expectation.endswith(".")


def test_data_path_is_relative_to_the_scenario(monkeypatch):
    monkeypatch.chdir("reports")
    succeed("run ../book.toml --out again")
    assert contents(Path("again/models")) == contents(Path("book/models"))


def test_demo_leaves_a_scenario_that_runs_and_keeps_edits_to_it(monkeypatch):
    monkeypatch.setattr("creditml.loans.simulation.simulate_loans", small_book.loans)
    monkeypatch.setattr("creditml.loans.simulation.SCENARIO", SCENARIO)
    succeed("demo")
    succeed("run reports/demo/scenario.toml --out again")
    first, again = (Path(name, "predictions.parquet") for name in ("reports/demo", "again"))
    assert pl.read_parquet(first).equals(pl.read_parquet(again))
    Path("reports/demo/scenario.toml").write_text("# Mine now.")
    assert "'scenario.toml'" in fail("demo")


@pytest.mark.parametrize(("out", "read"), [("s.csv", READ_CSV), ("s.parquet", pl.read_parquet)])
def test_score_writes_the_rows_of_all_files_in_order(out, read):
    loans = small_book.loans()
    loans[:100].write_csv("a.csv")
    loans[100:].write_parquet("b.parquet")
    outcome = succeed(f"score {RUN}/model.cml a.csv b.parquet --out {out} --date 2025-02-03")
    expected = creditml.load_model(RUN / "model.cml").score(loans, datetime.date(2025, 2, 3))
    assert "3,000 rows" in outcome.stdout
    assert read(out).cast(expected.schema).equals(expected)


def test_formula_text_is_quoted_in_csv_and_kept_in_parquet():
    ids = ["=cmd()", "+1", "-x", "@SUM(A1)", " =1", "a=b", "007"]
    small_book.loans()[:7].with_columns(loan_id=pl.Series(ids)).write_csv("a.csv")
    for out in ("s.csv", "s.parquet"):
        succeed(f"score {RUN}/model.cml a.csv --out {out}")
    assert pl.read_csv("s.csv")["loan_id"].to_list() == [*(f"'{id}" for id in ids[:5]), *ids[5:]]
    assert pl.read_parquet("s.parquet")["loan_id"].to_list() == ids


def test_an_unreadable_value_keeps_the_earlier_scores():
    Path("s.csv").write_text("last night")
    small_book.loans()[:2].with_columns(rate=pl.Series(["0.1", "high"])).write_csv("a.csv")
    message = fail(f"score {RUN}/models/logistic.cml a.csv --out s.csv")
    assert "'rate' holds 'high' in data row 2" in message


@pytest.mark.parametrize(
    "line",
    [
        "run book.toml",
        "score reports/book/model.cml loans.parquet --out s.csv",
        "score reports/book/model.cml loans.parquet --out s.parquet",
    ],
)
def test_running_out_of_space_keeps_the_earlier_output(line):
    resource = pytest.importorskip("resource")
    succeed(line)
    before, limits = contents(Path()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        outcome = CliRunner().invoke(main, line, catch_exceptions=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome.exit_code == 1
    assert "cannot be written" in outcome.stderr
    assert contents(Path()) == before
