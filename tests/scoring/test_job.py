"""`creditml score`: its output, bad rows and drift."""

import datetime
import hashlib
import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import creditml
from creditml.cli import main
from creditml.jobs import score as job
from creditml.loans.lending import SCALE
from creditml.loans.simulation import simulate_loans
from creditml.scoring import drift
from tests.jobs.small_book import LOGIT, loans, scenario

DATE = datetime.date(2025, 1, 1)


@pytest.fixture
def score(models, tmp_path):
    """Score a table through a file. Gives the outcome, the scores and the summary."""

    def run(table, *options, name="a.parquet", model="logistic", status=0):
        data, out = tmp_path / name, tmp_path / "scores.parquet"
        table.write_csv(data) if name.endswith(".csv") else table.write_parquet(data)
        line = ["score", models / f"{model}.cml", data, "--out", out, "--date", DATE, *options]
        outcome = CliRunner().invoke(main, list(map(str, line)), catch_exceptions=False)
        assert outcome.exit_code == status, outcome.output
        if not out.exists():
            return outcome, None, None
        summary = json.loads((tmp_path / "scores.parquet.json").read_text())
        assert summary["output_sha256"] == hashlib.sha256(out.read_bytes()).hexdigest()
        return outcome, pl.read_parquet(out), summary

    return run


@pytest.fixture(scope="module")
def logit(models):
    return creditml.load_model(models / "logistic.cml")


def spoiled(rows, column="rate", value="high"):
    return loans().with_columns(loans()[column].cast(pl.String).scatter(rows, value))


@pytest.mark.parametrize("model", ["logistic", "boosting"])
def test_the_command_and_python_agree_bit_for_bit(model, models, score, request):
    expected = creditml.load_model(models / f"{model}.cml").score(loans(), DATE)
    _, scores, whole = score(loans(), model=model)
    assert scores.equals(expected) and scores.schema == expected.schema
    request.getfixturevalue("small_pieces")
    turned = loans().select(reversed(loans().columns))
    for name, threads in (("a.parquet", 1), ("a.csv", 3)):
        _, scores, summary = score(turned, "--threads", threads, name=name, model=model)
        assert scores.equals(expected)
        assert summary["drift"] == whole["drift"] and summary["rows"] == whole["rows"]


def test_what_follows_from_the_pd(tmp_path):
    settings = scenario(models=LOGIT, threshold={"rule": "fixed", "value": 0.055})
    creditml.run(settings, loans(), out=tmp_path)
    logit = creditml.load_model(tmp_path / "model.cml")
    scores = logit.score(loans())
    pd, limits = scores["pd"].to_numpy(), logit.pipeline.record.get("grades") or SCALE
    assert scores["grade"].to_list() == np.searchsorted(limits, pd, "right").tolist()
    assert scores["points"].to_numpy() == pytest.approx(
        600 + 20 * np.log2((1 / pd - 1) / 50), abs=0.5
    )
    assert scores["expected_loss"].to_numpy() == pytest.approx(
        pd * loans()["amount"].to_numpy() * 0.7
    )
    declined = scores["decision"] == "decline"
    assert declined.to_list() == (pd >= 0.055).tolist() and 0.2 < declined.mean() < 0.8
    assert scores["reason_1"].is_not_null().equals(declined)
    everyone = logit.score(loans(), reasons="all")
    assert everyone.filter(declined).equals(scores.filter(declined))
    assert everyone["reason_1"].count() > 2000


def test_no_reasons(score):
    assert "reason_1" not in score(loans(), "--no-reasons")[1]


def test_a_scorecard_gives_its_points_and_a_derived_exposure_is_optional(tmp_path):
    settings = scenario(
        models=[{"kind": "scorecard", "pdo": 40}],
        data={"features": ["bureau_score", "months_since_arrears"]},
        derive={"drawn": "amount / 2"},
        costs={"exposure": "drawn"},
    )
    creditml.run(settings, loans(), out=tmp_path)
    model = creditml.load_model(tmp_path / "model.cml")
    book = loans().with_columns(loans()["amount"].clone().scatter(0, None))
    scores = model.score(book)
    assert scores["points"].n_unique() > 3
    assert scores["points"].rank().equals(scores["pd"].rank(descending=True))
    assert np.polyfit(np.log2(1 / scores["pd"] - 1), scores["points"], 1)[0] == pytest.approx(40)
    assert scores["expected_loss"][:2].to_list() == [
        None,
        pytest.approx(scores["pd"][1] * book["amount"][1] * 0.35),
    ]
    assert "expected_loss" not in model.score(loans().drop("amount"))


def test_an_unreadable_row_stays_with_its_cause(score, logit, small_pieces):
    book = spoiled([5, 2500]).with_columns(spoiled([5, 900], "income", "lots")["income"])
    outcome, scores, summary = score(book, name="a.csv")
    bad = scores["error"].is_not_null()
    assert bad.arg_true().to_list() == [5, 900, 2500]
    assert scores["error"][900].startswith("income: It must be a number")
    assert scores.filter(bad).select("pd", "decision", "grade").count().row(0) == (0, 0, 0)
    assert scores["loan_id"].equals(loans()["loan_id"])
    assert scores.filter(~bad).equals(logit.score(loans(), DATE).filter(~bad))
    assert summary["rows"] == {"read": 3000, "scored": 2997, "rejected": 3}
    assert "No score for 3 rows" in outcome.stdout


def test_too_many_unreadable_rows_write_nothing(score, small_pieces, tmp_path):
    book = spoiled(range(2000, 2031))
    outcome, *_ = score(book, name="a.csv", status=1)
    assert "'rate' holds 'high' in data row 2,001" in outcome.stderr
    assert "line 2,002 of" in outcome.stderr and "31 of 3,000 rows" in outcome.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
    assert score(book, "--max-bad-share", 0.02)[1]["pd"].null_count() == 31


def test_ids_that_turn_to_text_late_are_kept_as_given(score, small_pieces):
    book = spoiled([2999], "loan_id", "007")
    assert score(book, name="a.csv")[1]["loan_id"].equals(book["loan_id"])


def test_a_new_category_is_flagged_and_counted(score):
    outcome, scores, summary = score(spoiled([1, 2], "home", "boat"))
    assert scores["unseen"][:4].to_list() == [None, "home", "home", None]
    assert scores["pd"].null_count() == 0 and summary["unseen"] == {"home": 2}
    assert "new to the model: home 2" in outcome.stdout


def test_a_label_in_another_case_is_neither_new_nor_drift(score):
    _, scores, summary = score(loans())
    shouted = loans().with_columns(pl.col("home").str.to_uppercase())
    _, again, same = score(shouted, "--fail-on-drift")
    assert again.equals(scores) and same == summary


def test_a_per_cent_without_its_sign_is_refused_in_a_typed_column_too(tmp_path):
    written = (pl.col("rate", "utilisation") * 100).round(2).cast(pl.String) + "%"
    loans().with_columns(written).write_csv(data := tmp_path / "loans.csv")
    settings = scenario(models=LOGIT, data={"features": ["rate", "utilisation"]})
    creditml.run(settings, data, out=tmp_path / "run")
    model = creditml.load_model(tmp_path / "run/model.cml")
    book = loans()[:3].with_columns(
        rate=pl.Series([0.135, 13.5, 0.135]), utilisation=pl.Series([1.05, 0.5, 50])
    )
    scores = model.score(book, max_bad_share=1)
    assert scores["pd"].is_null().to_list() == [False, True, True]
    assert scores["error"][1].startswith("rate: ") and "0.135" in scores["error"][1]


def test_a_blend_with_a_deep_forest_raises_no_alert_on_new_rows(tmp_path):
    forests = [
        {"kind": "forest", "name": f"f{size}", "n_estimators": size, "min_samples_leaf": 1}
        for size in (30, 40)
    ]
    settings = scenario(
        models=[*forests, {"kind": "blend"}], backtest={"start": datetime.date(2023, 1, 1)}
    )
    creditml.run(settings, loans(), out=tmp_path / "run")
    simulate_loans(3000, seed=9).write_parquet(data := tmp_path / "new.parquet")
    summary = job.score(
        tmp_path / "run/models/blend.cml", [data], tmp_path / "s.csv", reasons="none"
    )
    assert summary["drift"]["score"]["verdict"] != "drift"


def test_an_alert_that_may_be_chance_says_so(score):
    book = loans().sample(40, seed=0)
    slight = book.with_columns(book["bureau_score"].clone().scatter(range(3), None))
    assert "may be chance" in score(slight, "--fail-on-drift", status=3)[0].stdout
    clear = book.with_columns(bureau_score=None)
    assert "may be chance" not in score(clear, "--fail-on-drift", status=3)[0].stdout


@pytest.mark.parametrize("model", ["logistic", "boosting"])
def test_new_rows_like_the_old_raise_no_alert(score, model):
    outcome, _, summary = score(simulate_loans(3000, seed=9), "--fail-on-drift", model=model)
    assert "No drift alert" in outcome.stdout and summary["drift"]["score"]["psi"] < 0.05


def test_a_blank_feature_is_an_alert_and_the_others_are_still_checked(score):
    book = loans().with_columns(home=None, bureau_score=pl.col("bureau_score") - 300)
    outcome, scores, summary = score(book, "--fail-on-drift", status=3)
    found = summary["drift"]["features"]
    assert [name for name in found if found[name]["verdict"] != "stable"] == [
        "bureau_score",
        "home",
    ]
    assert found["home"]["blank"] == len(scores) == 3000
    assert found["bureau_score"]["out_of_range"] == (book["bureau_score"] < 500).sum()
    assert "Drift in the score" in outcome.stdout
    score(book, status=0)


@pytest.mark.parametrize(("rows", "verdict"), [(200, "stable"), (3000, "drift")])
def test_a_sparse_feature_that_is_all_blank_is_an_alert_too(rows, verdict):
    sparse = {"edges": [], "range": None, "shares": [0.02, 0.98], "rows": 3000, "chi_square": 3.84}
    found = drift.judge(sparse, drift.tally(sparse, np.full(rows, np.nan)))
    assert found["psi"] < 0.25 and found["verdict"] == verdict


@pytest.mark.parametrize("rows", [0, 1, 20])
def test_a_small_batch_says_so(score, rows):
    outcome, scores, _ = score(simulate_loans(3000, seed=9).sample(rows, seed=0), "--fail-on-drift")
    assert len(scores) == rows and "Too few rows to judge drift" in outcome.stdout


def test_the_reference_is_weighted_and_holds_no_borrowers_value():
    book = spoiled([0], "home", "Ann's castle").with_columns(
        loans()["income"].clone().scatter(0, 7_654_321),
        weight=pl.when(home="rent").then(10).otherwise(1),
    )
    settings = scenario(models=LOGIT, data={"weight": "weight"})
    result = creditml.run(settings, book)
    reference = result.pipelines["logistic"].record["reference"]
    assert "Ann" not in json.dumps(reference) and "7654321" not in json.dumps(reference)
    home, used = (
        reference["features"]["home"],
        book.remove(pl.int_range(3000).is_in(result.exclusions["row"].implode())),
    )
    renting = used.filter(home="rent")["weight"].sum() / used["weight"].sum()
    assert home["shares"][home["labels"].index("rent")] == pytest.approx(renting)
    assert home["rows"] < 0.7 * len(used)
