"""Which rows train and which are tested, and what happens when there are too few."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import creditml
from creditml.errors import CreditmlError
from tests import books
from tests.books import add_months

BOOK = books.loans()


def quick(frame=BOOK, form="default_date", **changes):
    return creditml.run(books.scenario(form, **{"models": [books.INCUMBENT]} | changes), frame)


@pytest.mark.parametrize("window", [None, 17])
@pytest.mark.parametrize("start", [date(2020, 1, 1), date(2020, 1, 31)])
def test_walk_forward_matches_a_loop_over_the_rows(start, window):
    result = quick(backtest={"start": start, "step": "1mo", "window": window and f"{window}mo"})
    known = [(row, day, add_months(add_months(day, 6), 2)) for row, day in enumerate(BOOK["date"])]
    mature = [loan for loan in known if loan[2] <= books.AS_OF]
    refits = [add_months(start, months) for months in range(len(result.periods) + 1)]
    assert refits[-2] <= max(day for _, day, _ in mature) < refits[-1]
    for period, refit, following in zip(
        result.periods.to_dicts(), refits, refits[1:], strict=False
    ):
        oldest = add_months(refit, -(window or 999))
        assert period["period"] == refit.isoformat()
        assert period["train_rows"] == sum(day >= oldest and on <= refit for _, day, on in mature)
        rows = result.predictions.filter(period=period["period"])["row"]
        assert sorted(rows) == [row for row, day, _ in mature if refit <= day < following]


def test_the_recorded_scenario_repeats_a_run_with_default_dates():
    result = quick(backtest={"start": None, "step": None})
    recorded = result.record["scenario"]
    assert recorded["backtest"]["start"] == result.periods["period"][0]
    assert creditml.run(recorded, BOOK).predictions.equals(result.predictions)


def test_k_fold_tests_each_row_once_and_shares_out_the_bad_ones():
    frame = BOOK.head(100).with_columns(flag=pl.int_range(100) < 10)
    scenario = {
        "data": {"features": ["signal"]},
        "target": {"column": "flag"},
        "backtest": {"folds": 10},
        "models": [books.LOGIT],
    }
    result = creditml.run(scenario, frame)
    assert sorted(result.predictions["row"]) == list(range(100))
    assert result.periods.select("test_rows", "test_events").rows() == [(10, 1)] * 10


def test_the_default_holdout_is_a_stratified_quarter():
    (period,) = quick(backtest=books.scheme("holdout")).periods.to_dicts()
    for count in ("rows", "events"):
        assert abs(3 * period[f"test_{count}"] - period[f"train_{count}"]) < 4


def test_a_holdout_that_splits_groups_says_so():
    result = quick(data={"group": "borrower"}, backtest=books.scheme("holdout", test="id % 3 = 0"))
    assert (result.predictions["id"] % 3 == 0).all()
    assert any("groups on both sides" in note for note in result.record["notes"])


@pytest.mark.parametrize("scheme", ["kfold", "holdout"])
def test_groups_keep_a_model_from_recognising_borrowers(scheme):
    random = np.random.default_rng(0)
    borrowers = pl.DataFrame(random.standard_normal((600, 4)), list("abcd")).with_columns(
        borrower=np.arange(600), flag=random.random(600) < 0.4
    )
    frame = pl.concat([borrowers] * 5)

    def auc_and_inner_loss(**group):
        scenario = {
            "data": {"features": list("abcd"), **group},
            "target": {"column": "flag"},
            "backtest": {"scheme": scheme, "inner": 0.3},
            "models": [
                {"kind": "boosting", "n_estimators": 60, "max_leaf_nodes": 31, "learning_rate": 0.3}
            ],
        }
        result = creditml.run(scenario, frame)
        auc = result.metrics.filter(period="all", sample="test", metric="auc")
        return auc["value"].item(), result.tuning["inner_loss"].mean()

    (auc, loss), (leaked_auc, leaked_loss) = (
        auc_and_inner_loss(group="borrower"),
        auc_and_inner_loss(),
    )
    assert auc == pytest.approx(0.5, abs=0.08) and leaked_auc > 0.8
    assert leaked_loss < 0.67 < loss  # The loss of the base rate alone.


def paid_where(condition):
    return BOOK.with_columns(status=pl.when(condition).then(pl.lit("paid")).otherwise("status"))


def test_a_period_that_trains_on_one_class_is_skipped_and_says_why():
    result = quick(paid_where(pl.col("date") < date(2019, 6, 1)))
    assert result.predictions["period"].unique().to_list() == ["2020-08-01"]
    assert "hold 0 bad loans" in result.periods["skipped"][0]
    assert "2020-01-01 was skipped" in result.record["notes"][0]
    assert result.account["rows"].sum() == len(BOOK)


@pytest.mark.parametrize("since", [date(2020, 1, 1), date(2020, 8, 1)])
def test_a_period_that_tests_one_class_has_no_auc(since, tmp_path):
    result = quick(paid_where(pl.col("date") >= since), models=[books.INCUMBENT, books.LOGIT])
    found = result.metrics.filter(model="selected", period="2020-08-01", sample="test")
    assert found.filter(pl.col("value").is_null())["metric"].to_list() == ["auc"]
    result.save(tmp_path / "run")
    assert (tmp_path / "run" / "report.html").exists()


def test_a_period_with_no_rows_is_skipped():
    result = quick(BOOK.filter(~pl.col("date").is_between(date(2020, 1, 1), date(2020, 7, 31))))
    assert result.periods["skipped"].to_list() == ["it has no row to test", None]


@pytest.mark.parametrize(
    ("frame", "backtest", "message"),
    [
        (paid_where(True), {}, "No period can be tested.*0 bad loans"),
        (paid_where(True), books.scheme("kfold"), "No period can be tested.*0 bad loans"),
        (BOOK.filter(pl.col("date") > date(2020, 9, 1)), {}, "no row to train on"),
        (BOOK.filter(pl.col("date") > date(2020, 9, 1)), {"start": None}, "too little history"),
        (BOOK.filter(pl.col("date") > date(2021, 3, 1)), {}, "No row is left.*not yet known"),
        (BOOK, {"window": "6mo"}, r"(?s)no row to train on.*backtest\.window = '6mo'"),
        (BOOK, {"start": date(2030, 1, 1)}, "Start earlier"),
        (BOOK, {"start": date(2000, 1, 1), "step": "1d"}, "more than 2,000 periods"),
        (BOOK, books.scheme("holdout", test="id < 0"), "no row to test"),
        (BOOK, books.scheme("holdout", test="id >= 0"), "no row to train on"),
    ],
)
def test_too_little_to_test_is_an_error(frame, backtest, message):
    with pytest.raises(CreditmlError, match=message):
        quick(frame, backtest=backtest)


@pytest.mark.parametrize("inner", [None, 2, 20, 0.2, 0.75])
def test_the_fewest_bad_loans_that_may_train_do_train(inner):
    frame = BOOK.head(40).with_columns(flag=pl.int_range(40) % 30 < 5, late=pl.int_range(40) >= 30)
    scenario = {
        "data": {"features": books.FEATURES},
        "target": {"column": "flag"},
        "backtest": {"scheme": "holdout", "test": "late"} | ({"inner": inner} if inner else {}),
        "models": [
            {"kind": "logistic", "calibration": "platt"},
            {"kind": "boosting", "calibration": "isotonic"},
            books.INCUMBENT,
        ],
    }
    result = creditml.run(scenario, frame)
    assert result.periods["train_events"].item() == 5
    assert result.predictions["prediction"].is_between(0, 1, "none").all()
