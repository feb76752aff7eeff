import datetime
import os
import sqlite3
import zipfile
from contextlib import closing

import pytest

import creditml
from creditml import CreditmlError
from tests.jobs.small_book import LOGIT, contents, loans, scenario


@pytest.fixture
def sqlite(tmp_path):
    rows = [(n, "2011-12-01", None, 1234.56789012) for n in range(2000)]
    with closing(sqlite3.connect(tmp_path / "a b.db")) as link, link:
        link.execute("CREATE TABLE loans (id, issued, late, mixed)")
        link.executemany("INSERT INTO loans VALUES (?, ?, ?, ?)", [*rows, (-1, None, 0.5, "")])
    return tmp_path / "a b.db"


@pytest.fixture
def server(monkeypatch):
    if "CREDITML_POSTGRESQL" not in os.environ:
        pytest.skip("CREDITML_POSTGRESQL does not name a server")
    monkeypatch.setenv("PGPASSWORD", os.environ["CREDITML_POSTGRESQL_PASSWORD"])
    return os.environ["CREDITML_POSTGRESQL"]


def test_sqlite_columns_are_typed_from_all_their_rows(load, sqlite):
    frame = load(sqlite, query="SELECT * FROM loans;").frame
    assert frame.row(0) == (0, datetime.date(2011, 12, 1), None, 1234.56789012)
    assert frame.row(-1) == (-1, None, 0.5, None)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        (None, r"needs data\.query"),
        ("SELECT * FROM loan", "no such table"),
        ("DELETE FROM loans", "failed"),
    ],
)
def test_a_bad_sqlite_query_is_told_and_changes_nothing(load, sqlite, query, said):
    before = sqlite.read_bytes()
    with pytest.raises(CreditmlError, match=said):
        load(sqlite, query=query)
    assert sqlite.read_bytes() == before


@pytest.mark.parametrize(
    "address",
    ["postgresql://me:hunter2@db.invalid/a", "postgresql://db.invalid/a?password=hunter2"],
)
def test_a_password_in_the_scenario_is_refused_unseen(address):
    with pytest.raises(CreditmlError, match="PGPASSWORD") as refusal:
        creditml.run(scenario(data={"path": address}), loans())
    assert "hunter2" not in str(refusal.value)


def test_postgresql_types_arrive_as_meant(load, server):
    query = "SELECT 1::int2 a, 1.234::numeric b, '2011-12-01'::date c, true d, 'é' e, NULL::real f"
    assert load(server, query=query).frame.rows() == [
        (1, 1.234, datetime.date(2011, 12, 1), True, "é", None)
    ]


def test_postgresql_is_only_read(load, server):
    with pytest.raises(CreditmlError, match="read-only"):
        load(server, query="CREATE TABLE made (a int)")


def test_a_wrong_password_is_not_repeated(load, server, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    with pytest.raises(CreditmlError, match="PGPASSWORD") as refusal:
        load(server, query="SELECT 1")
    assert "hunter2" not in str(refusal.value)


def test_a_run_on_a_query_equals_one_on_the_frame_and_keeps_no_password(server, tmp_path):
    from adbc_driver_postgresql import dbapi

    with dbapi.connect(server, autocommit=True) as link, link.cursor() as cursor:
        cursor.adbc_ingest("simulated_loans", loans().to_arrow(), mode="replace")
    settings = scenario(
        models=LOGIT, data={"path": server, "query": "SELECT * FROM simulated_loans"}
    )
    result = creditml.run(settings, out=tmp_path / "run")
    assert result.metrics.equals(creditml.run(scenario(models=LOGIT), loans()).metrics)
    with zipfile.ZipFile(tmp_path / "run/model.cml") as model:
        written = [model.read("manifest.json"), *filter(None, contents(tmp_path).values())]
    assert not any(os.environ["PGPASSWORD"].encode() in content for content in written)
