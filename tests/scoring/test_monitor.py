import datetime
import re
from xml.etree import ElementTree

import polars as pl
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

import creditml
from creditml import CreditmlError
from creditml.cli import main
from creditml.jobs.monitor import monitor
from creditml.jobs.score import score
from creditml.loans.simulation import simulate_loans
from creditml.report.monitor import verdict
from creditml.scoring.history import keyed_like
from tests.jobs.small_book import LOGIT, loans, scenario

AS_OF = datetime.date(2024, 12, 31)
BOOK = simulate_loans(6000, seed=4).filter(pl.col("issued").dt.year() >= 2022)
BAD = (pl.col("defaulted") <= pl.col("issued").dt.offset_by("12mo")).fill_null(False)
YEARS = {year: BOOK.filter(pl.col("issued").dt.year() == year) for year in (2022, 2023, 2024)}


def scored(model, table, out, date):
    table.write_parquet(data := out.parent.parent / "data.parquet")
    score(model, [data], out, date, reasons="none")
    return out


@pytest.fixture(scope="module")
def model(models):
    return models / "logistic.cml"


@pytest.fixture(scope="module")
def runs(model, tmp_path_factory):
    """A run each year, with incomes lost in the last, and an earlier try at part of the first."""
    folder = tmp_path_factory.mktemp("history") / "scores"
    early = YEARS[2022][:50].with_columns(bureau_score=500)
    scored(model, early, folder / "z.parquet", datetime.date(2022, 6, 1))
    for year, table in YEARS.items():
        table = table.with_columns(income=None) if year == 2024 else table
        name = f"{year}.csv" if year == 2023 else f"{year}.parquet"
        scored(model, table, folder / name, datetime.date(year, 12, 31))
    return folder


def test_volume_and_drift_keep_one_score_for_each_id(model, runs, tmp_path):
    tables, record = monitor(model, [runs, runs / "2023.csv"], tmp_path, period="year")
    first = creditml.load_model(model).score(YEARS[2022])
    volume = pl.read_parquet(tmp_path / "volume.parquet")
    assert volume["scored"].to_list() == [len(table) for table in YEARS.values()]
    assert volume["mean_score"][0] == pytest.approx(first["pd"].mean())
    assert volume["approval_rate"][0] == pytest.approx((first["decision"] == "approve").mean())
    drifted = tables["drift"].filter(verdict="drift").select("period", "feature").rows()
    assert drifted == [("2024-01-01", "income"), ("2024-01-01", "burden")]
    assert record["notes"] == ["50 scores gave way to a later one for the same id and year."]


def test_outcomes_follow_the_label_rule_on_matured_periods_only(model, runs, tmp_path):
    outcomes = BOOK.select("loan_id", "issued", "status", "defaulted")
    outcomes = outcomes.join(YEARS[2022][:7], on="loan_id", how="anti")
    tables, _ = monitor(model, [runs], tmp_path, outcomes, AS_OF, "year")
    known = pl.concat([YEARS[2022][7:], YEARS[2023]]).with_columns(bad=BAD)
    pd = creditml.load_model(model).score(known)["pd"]
    found = tables["outcomes"]
    assert (known["status"] == "Charged off").sum() > known["bad"].sum()
    assert found["matured"].to_list() == [True, True, False, True]
    assert found["no_outcome"].to_list() == [7, 0, 0, 7]
    assert found["default_rate"][2] is None
    assert found["default_rate"][-1] == pytest.approx(known["bad"].mean())
    assert found["auc"][-1] == pytest.approx(roc_auc_score(known["bad"], pd))
    assert tables["grades"]["defaults"].sum() == known["bad"].sum()


def test_a_loan_scored_again_is_pooled_once_by_its_first_score(model, tmp_path):
    later = YEARS[2022][300:].with_columns(bureau_score=500)
    scored(model, later, tmp_path / "s/a.parquet", datetime.date(2023, 2, 1))
    scored(model, YEARS[2022][:600], tmp_path / "s/b.parquet", datetime.date(2023, 1, 1))
    found = monitor(model, [tmp_path / "s"], tmp_path / "out", BOOK, AS_OF)[0]["outcomes"]
    firsts = pl.concat([YEARS[2022][:600], later[300:]], how="vertical_relaxed")
    assert found["loans"].to_list() == [600, len(later), len(firsts)]
    assert found["mean_pd"][-1] == pytest.approx(
        creditml.load_model(model).score(firsts)["pd"].mean()
    )


def test_a_run_whose_rows_were_all_rejected_has_no_outcomes(model, tmp_path):
    YEARS[2022][:5].with_columns(income=pl.lit("high")).write_parquet(tmp_path / "data.parquet")
    scores = creditml.load_model(model).score(tmp_path / "data.parquet", max_bad_share=1)
    scores.write_parquet(run := tmp_path / "run.parquet")
    tables, _ = monitor(model, [run], tmp_path / "out", BOOK, AS_OF)
    assert tables["volume"].select("scored", "rejected").rows() == [(0, 5)]
    assert tables["outcomes"].select("period", "matured", "loans").rows() == [("all", False, None)]


def test_a_blank_status_is_no_outcome(model, runs, tmp_path):
    booked = ~pl.col("loan_id").is_in(YEARS[2022]["loan_id"][:7].implode())
    blanked = BOOK.with_columns(pl.when(booked).then(pl.col("status", "issued")))
    found, expected = (
        monitor(model, [runs], tmp_path, outcomes, AS_OF, "year")[0]["outcomes"]
        for outcomes in (blanked, BOOK.filter(booked))
    )
    assert found.equals(expected) and found["no_outcome"][-1] == 7


def test_ids_that_match_nothing_are_not_called_immature(model, runs, tmp_path):
    outcomes = BOOK.with_columns(pl.format("L{}", "loan_id").alias("loan_id"))
    assert "Check that the ids" in verdict(*monitor(model, [runs], tmp_path, outcomes, AS_OF))[-1]


@pytest.mark.parametrize(
    ("keys", "expected"), [([7], [7, None, None, 8]), (["007"], ["7", "007", "A1", "8"])]
)
def test_ids_match_by_their_spelling(keys, expected):
    ids = pl.Series(["7", "007", "A1", " 8.0"])
    assert keyed_like(ids, pl.Series(keys)).to_list() == expected


def test_a_flag_without_timing_waits_while_it_is_blank(tmp_path):
    settings = {
        "data": {"id": "loan_id", "features": ["rate"]},
        "target": {"column": "bad"},
        "backtest": {"folds": 2, "inner": 2},
        "models": LOGIT,
    }
    creditml.run(settings, loans().with_columns(bad=BAD), out=tmp_path / "run")
    model = tmp_path / "run/model.cml"
    for year in (2022, 2024):
        scored(model, YEARS[year], tmp_path / f"s/{year}.csv", datetime.date(year, 1, 1))
    outcomes = BOOK.with_columns(bad=pl.when(BAD | (pl.col("issued").dt.year() < 2024)).then(BAD))
    tables, record = monitor(model, [tmp_path / "s"], tmp_path / "out", outcomes, AS_OF)
    assert tables["outcomes"]["matured"].to_list() == [True, False, True]
    assert "taken as final" in record["notes"][0]


def test_outcomes_without_a_date_count_from_the_score(model, runs, tmp_path):
    outcomes = BOOK.with_columns(defaulted=pl.date(2024, 12, 31)).drop("issued")
    tables, _ = monitor(model, [runs], tmp_path, outcomes, AS_OF, "year")
    late = (YEARS[2023]["status"] == "Charged off").sum()
    assert tables["outcomes"]["defaults"].to_list() == [0, late, None, late]


def test_a_label_without_timing_waits_for_loans_to_close(tmp_path):
    untimed = dict.fromkeys(["default_date", "horizon", "as_of"])
    settings = scenario(
        models=LOGIT, target=untimed, data={"date": None}, backtest={"start": None, "step": None}
    )
    closed = pl.col("status") != "Current"
    creditml.run(settings, loans().filter(closed), out=tmp_path / "run")
    model, batches = tmp_path / "run/model.cml", [YEARS[2022].filter(closed), YEARS[2024]]
    for month, table in enumerate(batches, 1):
        scored(model, table, tmp_path / f"s/{month}.csv", datetime.date(2024, month, 1))
    found = monitor(model, [tmp_path / "s"], tmp_path / "out", BOOK, AS_OF)[0]["outcomes"]
    assert found["matured"].to_list() == [True, False, True]
    assert found["defaults"][0] == (batches[0]["status"] == "Charged off").sum()


def test_a_panel_is_judged_from_the_snapshot_that_was_scored(tmp_path):
    month, account = pl.col("month"), pl.col("account")
    panel = (
        pl.DataFrame({"account": range(300)})
        .join(pl.DataFrame({"month": range(1, 13)}), how="cross")
        .with_columns(
            day=pl.date(2020, month, 1),
            bad=(month >= account % 30 + 2).cast(pl.Int8),
            x=account % 30 + account % 7 * 3.0,
        )
    )
    settings = {
        "data": {"id": "account", "group": "account", "date": "day", "features": ["x"]},
        "target": {"column": "bad", "panel": True, "horizon": "3mo"},
        "backtest": {"scheme": "kfold", "folds": 2, "inner": 2},
        "models": LOGIT,
    }
    creditml.run(settings, panel, out=tmp_path / "run")
    model = tmp_path / "run/model.cml"
    for number in (2, 11):
        out, date = tmp_path / f"s/{number}.csv", datetime.date(2020, number, 5)
        scored(model, panel.filter(month=number), out, date)
    tables, _ = monitor(
        model, [tmp_path / "s"], tmp_path / "out", panel, datetime.date(2020, 12, 1)
    )
    assert tables["outcomes"].select("matured", "loans", "defaults").rows()[:2] == [
        (True, 290, 30),
        (False, None, None),
    ]


def test_the_command_writes_an_offline_page(model, runs, tmp_path):
    BOOK.write_csv(outcomes := tmp_path / "book.csv")
    line = f"monitor {model} {runs} --outcomes {outcomes} --as-of {AS_OF} --out {tmp_path / 'out'}"
    for _ in range(2):
        outcome = CliRunner().invoke(main, line, catch_exceptions=False)
        assert outcome.exit_code == 0 and "drift in income, burden" in outcome.stdout
    html = (tmp_path / "out/report.html").read_text()
    assert "Their AUC is" in html and "not matured" in html
    assert not re.search(r"\b(nan|inf|None)\b|https?:|<script", html)
    assert len([*map(ElementTree.fromstring, re.findall(r"<svg.*?</svg>", html, re.S))]) > 6


def test_a_summary_of_another_run_is_not_used(model, runs, tmp_path):
    (copy := tmp_path / "a.parquet").write_bytes((runs / "2022.parquet").read_bytes())
    (tmp_path / "a.parquet.json").write_bytes((runs / "2024.parquet.json").read_bytes())
    tables, record = monitor(model, [copy], tmp_path / "out")
    assert tables["drift"]["feature"].to_list() == [None]
    assert "No summary matches 'a.parquet'" in record["notes"][0]
    assert "features were not checked" in verdict(tables, record)[1]


def test_what_is_refused(model, models, runs, tmp_path):
    with pytest.raises(CreditmlError, match="no score by the model"):
        monitor(models / "boosting.cml", [runs], tmp_path / "out")
    with pytest.raises(CreditmlError, match="Give one outcome for each loan"):
        monitor(model, [runs], tmp_path / "out", pl.concat([BOOK, BOOK[:1]]), AS_OF)
    undated = pl.read_parquet(runs / "2022.parquet").with_columns(pl.col("score_date").shift())
    undated.write_parquet(tmp_path / "undated.parquet")
    with pytest.raises(CreditmlError, match="has a blank score_date"):
        monitor(model, [tmp_path / "undated.parquet"], tmp_path / "out")
    creditml.run(scenario(models=LOGIT), loans(), out=tmp_path / "run")
    with pytest.raises(CreditmlError, match="was not replaced"):
        monitor(model, [runs], tmp_path / "run")
