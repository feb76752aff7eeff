import datetime

import numpy as np
import polars as pl
import pytest

import creditml
from creditml import CreditmlError
from tests.jobs import small_book
from tests.jobs.small_book import LOGIT, loans, scenario

ODD_LABELS = ["True", "False", "unknown", "007", "7", "1.50", "Café", None]


def load(result, folder, name="logistic"):
    result.save(folder)
    return creditml.load_model(folder / "models" / f"{name}.cml")


@pytest.fixture(scope="module", params=["logistic", "boosting", "bureau"])
def model(request, tmp_path_factory):
    return load(small_book.result(), tmp_path_factory.mktemp("run"), request.param)


@pytest.fixture(scope="module")
def odd_book():
    book = loans().sort("bureau_score")
    return book.with_columns(home=pl.Series(ODD_LABELS).gather(np.arange(3000) // 375))


@pytest.fixture(scope="module")
def odd_model(odd_book, tmp_path_factory):
    result = creditml.run(scenario(models=LOGIT, data={"features": ["home"]}), odd_book)
    return load(result, tmp_path_factory.mktemp("run"))


def test_a_loaded_model_scores_as_the_final_pipeline(model):
    pipeline, rows = small_book.result().pipelines[model.pipeline.name], np.arange(3000)
    book = loans().with_columns(burden=pl.col("amount") / pl.col("income"))
    columns = {name: pipeline.schema.column(book[name], rows) for name in pipeline.schema.features}
    scores = model.score(loans())
    assert scores["pd"].to_list() == pipeline.predict(columns, rows).tolist()
    assert scores["pd"].n_unique() > 50
    assert 0.04 < scores["pd"].mean() < 0.09
    assert scores.columns[:6] == ["loan_id", "pd", "decision", "score_date", "model_id", "z"]
    assert (scores["decision"] == "decline").equals(scores["pd"] >= pipeline.cutoff.z)
    assert scores["score_date"].dtype == pl.Date


def test_a_loan_scores_the_same_alone(model, tmp_path):
    book = loans()
    together = model.score(book)["pd"]
    for row in [0, 1, 1500, 2999, *book["income"].is_null().arg_true()[:2]]:
        book[row].write_csv(tmp_path / "one.csv")
        for alone in (book[row], book[row].to_pandas(), tmp_path / "one.csv"):
            assert model.score(alone)["pd"].item() == together[row]


def test_container_and_column_order_do_not_matter(model, tmp_path):
    book, date = loans(), datetime.date(2025, 1, 1)
    turned = book.select(reversed(book.columns)).with_columns(pd=1.0).drop("status", "received")
    turned.write_csv(tmp_path / "a.csv")
    turned.write_parquet(tmp_path / "a.parquet")
    for data in (turned, turned.to_pandas(), turned.to_arrow(), *tmp_path.iterdir()):
        assert model.score(data, date).equals(model.score(book, date))


def test_an_empty_batch_gives_an_empty_table(model, tmp_path):
    loans().clear().write_csv(tmp_path / "a.csv")
    for data in (loans().clear(), loans().clear().to_pandas(), tmp_path / "a.csv"):
        scores = model.score(data)
        assert scores.is_empty() and scores.schema == model.score(loans()).schema


def test_a_missing_feature_is_named_and_an_id_is_optional(model):
    with pytest.raises(CreditmlError, match="no column 'bureau_score', which the model uses"):
        model.score(loans().drop("bureau_score"))
    assert model.score(loans().drop("loan_id")).columns[0] == "pd"


@pytest.mark.parametrize("id", [None, "Total", "Grand total"])
def test_a_row_of_totals_or_of_blanks_gets_no_decision(model, id):
    with pytest.raises(CreditmlError, match=r"'loan_id' .* row 2\. Every row must be a loan"):
        model.score(loans()[:2].with_columns(loan_id=pl.Series(["a", id])))


@pytest.mark.parametrize("label", ODD_LABELS)
def test_a_batch_of_one_category_scores_the_same(odd_model, odd_book, label, tmp_path):
    scored = odd_book.with_columns(odd_model.score(odd_book)["pd"])
    assert scored["pd"].n_unique() == len(ODD_LABELS)
    batch = scored.filter(pl.col("home").eq_missing(label))
    batch.write_csv(tmp_path / "a.csv")
    for data in (batch, batch.cast({"home": pl.Categorical}), tmp_path / "a.csv"):
        assert odd_model.score(data)["pd"].equals(batch["pd"])


@pytest.mark.parametrize(
    ("given", "label"),
    [(True, "True"), (7, "7"), (7.0, "7"), (" 007 ", "007"), ("Cafe\u0301", "Café"), ("NA", None)],
)
def test_a_category_is_known_however_it_was_typed(odd_model, given, label):
    typed, trained = (odd_model.score(pl.DataFrame({"home": [v]})) for v in (given, label))
    assert typed["pd"].item() == trained["pd"].item()


def test_break_even_reads_each_loans_margin(tmp_path):
    settings = scenario(models=LOGIT, data={"features": ["home"]}, threshold={"rule": "break_even"})
    model, rate = load(creditml.run(settings, loans()), tmp_path), loans()["rate"]
    assert model.score(loans())["z"].to_numpy() == pytest.approx(rate / (rate + 0.7))
    with pytest.raises(CreditmlError, match=r"Write 13\.5% as 0\.135"):
        model.score(loans().with_columns(rate * 100))


def test_a_model_without_costs_decides_nothing(tmp_path):
    model = load(creditml.run(scenario(models=LOGIT, costs=None), loans()), tmp_path)
    stamps, more = ["score_date", "model_id"], ["grade", "points", "unseen", "error"]
    assert model.score(loans()).columns == ["loan_id", "pd", *stamps, *more]
