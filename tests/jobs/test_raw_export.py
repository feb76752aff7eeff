"""A run on a file as people save it, and the scores of such files."""

import polars as pl
import pytest
from click.testing import CliRunner

import creditml
from creditml import CreditmlError
from creditml.cli import main
from creditml.report.account import reading_lines
from tests.jobs.small_book import LOGIT, loans, scenario

SETTINGS = scenario(
    models=LOGIT,
    data={"features": ["rate", "income", "home", "month"]},
    derive={"month": "EXTRACT(month FROM issued)"},
)


def book():
    days = pl.duration(days=pl.col("loan_id") % 20)
    rounded = pl.col("rate").round(4), pl.col("income").round()
    return loans().with_columns(pl.col(pl.Date) + days, *rounded)


def export(frame):
    def german(number):
        return f"{number:,.0f}".replace(",", ".")

    spelled = frame.with_columns(
        pl.col("rate").map_elements(lambda rate: f"{100 * rate:.2f}%".replace(".", ",")),
        pl.col("income").map_elements(german).fill_null("n/a"),
        pl.col("issued").dt.strftime("%m/%d/%Y"),
        pl.col("defaulted").dt.strftime("%d-%b-%y"),
        pl.col("status").str.to_uppercase(),
    )
    text = spelled.rename(str.title).write_csv(separator=";", decimal_comma=True)
    return f"<b>Loans</b>\n{text}Total\n"


def save(folder, text):
    (folder / "a.csv").write_text(text, "cp1252")
    return folder / "a.csv"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("export")


@pytest.fixture(scope="module")
def result(folder):
    return creditml.run(SETTINGS, save(folder, export(book())), out=folder / "run")


@pytest.fixture(scope="module")
def model(result, folder):
    return creditml.load_model(folder / "run/model.cml")


def test_an_export_gives_the_result_of_the_clean_table(result):
    assert result.predictions.equals(creditml.run(SETTINGS, book()).predictions)


def test_every_change_is_accounted_for(result, folder):
    said = "\n".join(reading_lines(result.tables))
    assert "Skipped line 1 (title)" in said and "Skipped line 3,003 (heading): Total" in said
    assert f"income {book()['income'].null_count()}" in said
    assert "rate 3,000 (decimal comma, per cent, divided by 100)" in said
    assert pl.read_parquet(folder / "run/values.parquet").equals(result.tables["values"])


def test_one_row_means_what_it_did_in_training(model, tmp_path):
    together = model.score(book())["pd"]
    unclear = (book()["issued"].dt.day() <= 12) & (book()["income"] < 10**6)
    for row in unclear.arg_true()[:4]:
        assert model.score(save(tmp_path, export(book()[row])))["pd"].item() == together[row]


@pytest.mark.parametrize(
    ("column", "value"), [("rate", "13,5"), ("income", "1234.5"), ("issued", "31/01/2020")]
)
def test_a_value_in_another_format_is_refused(model, column, value):
    with pytest.raises(CreditmlError, match=f"'{column}' holds '{value}'"):
        model.score(book()[:1].with_columns(pl.lit(value).alias(column)))


def test_score_tells_what_it_skipped_and_takes_the_readers_options(model, folder, tmp_path):
    data = book()[:5].with_columns(pl.col("issued").dt.strftime("%d/%m/%Y"))
    path, out = save(tmp_path, "Tonight\n" + data.write_csv()), tmp_path / "scores.parquet"
    arguments = ["score", folder / "run/model.cml", path, "--out", out]
    options = ["--decimal", ".", "--date-format", "%d/%m/%Y"]
    done = CliRunner().invoke(main, [*map(str, arguments), *options])
    assert "Skipped line 1 (title): Tonight" in done.stderr
    assert pl.read_parquet(out)["pd"].equals(model.score(book()[:5])["pd"])


def test_damage_stops_a_run_only_in_rows_that_it_uses(tmp_path):
    first = int(book()["issued"].arg_min())
    incomes = book()["income"].cast(pl.String).scatter(first, "oops")
    path = save(tmp_path, "Loans\n" + book().with_columns(incomes).write_csv())
    settings = scenario(models=LOGIT, data={"features": ["income"]}, derive={"burden": None})
    with pytest.raises(CreditmlError, match=rf"(?s)'oops'.*line {first + 3:,} of"):
        creditml.run(settings, path)
    settings["data"]["where"] = f"loan_id <> {book()['loan_id'][first]}"
    assert creditml.run(settings, path).record["column_types"] == {"income": "number"}


def test_a_loose_spelling_cannot_make_the_target_a_feature():
    with pytest.raises(CreditmlError, match="Spell it one way"):
        creditml.run(scenario(data={"features": ["STATUS"]}), book())


def test_a_status_that_could_be_in_two_lists_is_refused():
    settings = scenario(target={"bad": ["charged off"], "ignore": ["CHARGED OFF"]})
    with pytest.raises(CreditmlError, match="'Charged off' could be any of"):
        creditml.run(settings, book())
