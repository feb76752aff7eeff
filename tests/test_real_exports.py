"""`init` and the leakage audit, on public books whose leaks are known."""

import tomllib

import polars as pl
import pytest

import creditml
from creditml.data.sources import open_source
from tests.audits import audit
from tests.test_real_books import SCENARIOS, pooled_auc

LENDING_CLUB = tomllib.loads((SCENARIOS / "lending_club.toml").read_text())
AT_ORIGINATION = LENDING_CLUB["data"]["features"]
STATUSES = {key: LENDING_CLUB["target"][key] for key in ("bad", "good")}
TIMING = {"default_date": LENDING_CLUB["derive"]["missed"], "horizon": "12mo", "lag": "4mo"}
PLAIN_LEAKS = [
    "total_pymnt", "total_pymnt_inv", "total_rec_prncp", "total_rec_int", "recoveries",
    "collection_recovery_fee", "last_pymnt_amnt", "settlement_amount",
]  # fmt: skip
LEAKS = [*PLAIN_LEAKS, "total_rec_late_fee", "debt_settlement_flag", "last_pymnt_d"]


@pytest.fixture(scope="module")
def lending_club(real_data):
    return pl.read_parquet(real_data / "loans" / "lending_club.parquet")


def test_the_download_gives_an_honest_backtest(real_data, tmp_path):
    path = real_data / "loans" / "lending_club_download_layout.csv.gz"
    draft = creditml.init(path, "loan_status", out=tmp_path / "club.toml", **STATUSES, **TIMING)
    assert set(AT_ORIGINATION) <= set(draft.features)
    assert set(LEAKS) <= set(draft.by_reason()["suspected leak"])
    draft.path.write_text(draft.text() + '[[models]]\nkind = "logistic"\nl2 = 0.001\n')
    result = creditml.run(draft.path)
    assert result.record["scenario"]["backtest"]["scheme"] == "walk_forward"
    assert 0.64 < pooled_auc(result)[result.champion] < 0.75


@pytest.mark.parametrize("timed", [False, True])
def test_leaks_are_caught_with_the_names_hidden(lending_club, timed):
    hide = {name: f"c{place}" for place, name in enumerate(lending_club.columns, 1)}
    missed = TIMING["default_date"]
    for name in ("last_pymnt_d", "issue_d"):
        missed = missed.replace(name, hide[name])
    timing = TIMING | {"default_date": missed} if timed else {}
    draft = creditml.init(lending_club.rename(hide), hide["loan_status"], **STATUSES, **timing)
    honest = [*AT_ORIGINATION, "funded_amnt", "funded_amnt_inv"]
    assert draft.scenario["data"]["date"] == hide["issue_d"]
    assert {hide[name] for name in honest} <= set(draft.features)
    assert {hide[name] for name in LEAKS} <= set(draft.by_reason()["suspected leak"])


@pytest.mark.parametrize("leak", PLAIN_LEAKS)
def test_one_hidden_leak_among_honest_columns_is_the_only_suspect(lending_club, leak):
    scenario = LENDING_CLUB | {"data": {"date": "issue_d", "features": [*AT_ORIGINATION, "x"]}}
    assert list(audit(scenario, lending_club.with_columns(x=leak)).suspects) == ["x"]


@pytest.mark.parametrize(
    ("file", "bad", "features", "protected"),
    [
        ("UCI_Credit_Card.csv", None, 21, ["SEX", "MARRIAGE"]),
        ("taiwan_two_row_header.xlsx", None, 21, ["SEX", "MARRIAGE"]),
        ("german.data", [2], 20, []),
        ("hmeq.csv", None, 12, []),
    ],
)
def test_no_honest_predictor_is_left_out(real_data, file, bad, features, protected):
    path = real_data / "loans" / file
    target = "BAD" if file == "hmeq.csv" else open_source(path).columns[-1]
    draft = creditml.init(path, target, bad=bad)
    assert len(draft.features) == features
    assert list(draft.left_out) == protected
