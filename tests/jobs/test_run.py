import hashlib
import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import creditml
from creditml import CreditmlError
from tests.jobs import small_book
from tests.jobs.small_book import LOGIT, contents, loans, scenario

COLUMNS = {
    "predictions": {"row", "id", "model", "period", "actual", "prediction", "z", "decision"},
    "metrics": {"model", "period", "sample", "metric", "value", "low", "high"},
    "grades": {"model", "period", "grade", "loans", "defaults", "mean_pd", "jeffreys_p"},
    "exclusions": {"row", "reason"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("run")
    loans().write_parquet(home / "loans.parquet")
    creditml.run(scenario(), home / "loans.parquet", out=home / "run")
    return home / "run"


@pytest.fixture(scope="module")
def record(folder):
    return json.loads((folder / "run.json").read_text())


def test_the_folder_has_its_files_and_lists_them(folder, record):
    files = {name for name, content in contents(folder).items() if content}
    models = {f"models/{name}.cml" for name in ("logistic", "boosting", "bureau")}
    assert files == set(record["files"])
    assert files >= {"report.html", "run.json", "model.cml", *models}
    champion = folder / "models" / f"{record['champion']}.cml"
    assert (folder / "model.cml").read_bytes() == champion.read_bytes()


@pytest.mark.parametrize("name", COLUMNS)
def test_a_table_has_its_columns_on_disk_and_in_python(folder, name):
    table = pl.read_parquet(folder / f"{name}.parquet")
    assert len(table) and set(table.columns) >= COLUMNS[name]
    assert_frame_equal(table, getattr(small_book.result(), name))


def test_predictions_point_at_the_input_rows():
    predictions = small_book.result().predictions
    tested = loans()[predictions["row"]]
    assert tested["loan_id"].equals(predictions["id"])
    assert tested["issued"].dt.strftime("%Y-01-01").equals(predictions["period"])
    assert (predictions["decision"] == "decline").equals(
        predictions["prediction"] >= predictions["z"]
    )


def test_the_record_accounts_for_the_data(folder, record):
    result, data = small_book.result(), (folder.parent / "loans.parquet").read_bytes()
    assert record["data"]["sha256"] == hashlib.sha256(data).hexdigest()
    assert record["versions"]["polars"] == pl.__version__
    assert record["rows"]["read"] == result.account["rows"].sum() == 3000
    assert record["rows"]["tested"] == result.predictions["row"].n_unique()
    assert record["rows"]["excluded"] == len(result.exclusions)
    assert not set(result.exclusions["row"]) & set(result.predictions["row"])


def test_the_recorded_scenario_repeats_the_run(record):
    again = creditml.run(record["scenario"], loans())
    assert again.predictions.equals(small_book.result().predictions)


def as_csv(frame, folder):
    frame.write_csv(folder / "loans.csv", null_value="NA")
    return folder / "loans.csv"


@pytest.mark.parametrize(
    "convert",
    [
        as_csv,
        lambda frame, _: frame.lazy(),
        lambda frame, _: frame.to_arrow(),
        lambda frame, _: frame.to_pandas(),
        lambda frame, _: frame.to_pandas().convert_dtypes().astype({"home": "category"}),
        lambda frame, _: frame.cast({"amount": pl.Decimal(12, 2), "rate": pl.Decimal(8, 4)}),
        lambda frame, _: frame.cast({"issued": pl.String, "defaulted": pl.Datetime}),
    ],
    ids=["csv", "lazy", "arrow", "pandas", "nullable", "decimal", "other dates"],
)
def test_every_container_gives_the_same_run(convert, tmp_path):
    result = creditml.run(scenario(), convert(loans(), tmp_path))
    assert result.predictions.equals(small_book.result().predictions)
    assert_frame_equal(result.decisions, small_book.result().decisions)


def test_nothing_is_written_without_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    creditml.run(scenario(models=LOGIT), loans())
    assert contents(tmp_path) == {}


def test_a_file_that_appears_during_the_run_is_kept(tmp_path):
    def add_notes(stage, share):
        if stage == "Writing":
            (tmp_path / "notes.txt").write_text("mine")

    with pytest.raises(CreditmlError, match=r"notes\.txt"):
        creditml.run(scenario(models=LOGIT), loans(), out=tmp_path, progress=add_notes)
    assert contents(tmp_path) == {"notes.txt": b"mine"}


def test_another_programs_record_is_not_taken_for_a_run(tmp_path):
    (tmp_path / "run.json").write_text("[1]")
    with pytest.raises(CreditmlError, match=r"run\.json"):
        small_book.result().save(tmp_path)


def test_misuse_from_python_is_explained():
    with pytest.raises(CreditmlError, match="has no rows"):
        creditml.run(scenario(), loans().clear())
    with pytest.raises(CreditmlError, match="The scenario is a DataFrame"):
        creditml.run(loans(), scenario())
    with pytest.raises(CreditmlError, match=r"no data\.path"):
        creditml.run(scenario(data={"path": None}))
    with pytest.raises(AttributeError, match="It has account"):
        _ = small_book.result().prediction
