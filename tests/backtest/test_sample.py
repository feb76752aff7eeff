"""What the table and the sample accept."""

import numpy as np
import polars as pl
import pytest

import creditml
from creditml.backtest.sample import moved
from creditml.errors import CreditmlError
from tests import books

BOOK = books.loans()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data": {"features": ["signal", "status"]}}, r"'status', which is target\.column"),
        ({"costs": {"realised": "cash", "exposure": "cash"}}, r"which is costs\.realised"),
        (
            {"derive": {"blank": "defaulted IS NULL"}, "data": {"features": ["blank"]}},
            r"derived from 'defaulted', target\.default_date",
        ),
        ({"data": {"id": "borrower"}}, "An earlier row has that id"),
        ({"data": {"features": ["signl"]}}, "Did you mean 'signal'"),
        ({"models": [books.INCUMBENT | {"calibration": "none"}]}, "'incumbent'.*from 0 to 1"),
        (
            {"models": [books.INCUMBENT | {"column": "purpose", "calibration": "none"}]},
            "needs calibration",
        ),
    ],
)
def test_a_scenario_that_does_not_suit_the_data_is_refused(changes, message):
    with pytest.raises(CreditmlError, match=message):
        creditml.run(books.scenario(**changes), BOOK)


def test_a_weight_of_zero_is_as_good_as_no_row():
    scenario, kept = books.scenario(data={"weight": "weight"}), pl.col("id") % 4 > 0
    zeroed = creditml.run(scenario, BOOK.with_columns(pl.col("weight") * kept))
    dropped = creditml.run(scenario, BOOK.filter(kept))
    assert zeroed.predictions.drop("row").equals(dropped.predictions.drop("row"))
    assert "weight of zero" in zeroed.exclusions["reason"]


def test_the_unit_of_the_weights_changes_no_prediction():
    models = [books.LOGIT | {"calibration": "isotonic"}, {"kind": "boosting"}, books.INCUMBENT]
    scenario = books.scenario(data={"weight": "weight"}, models=models)
    small, large = (
        creditml.run(scenario, BOOK.with_columns(pl.col("weight") * unit)).predictions.drop(
            "weight"
        )
        for unit in (1, 1024)
    )
    assert small.equals(large)


def test_a_column_may_serve_twice_and_the_input_is_left_alone():
    frame, features = BOOK.clone(), ["signal", "amount", "rate", "term", "weight", "borrower"]
    data = {"features": features, "weight": "weight", "group": "borrower"}
    result = creditml.run(books.scenario("final_after", data=data), frame)
    assert list(result.record["column_types"]) == features
    assert frame.equals(BOOK)


@pytest.mark.parametrize("count", [0, 20, 5_000])
@pytest.mark.parametrize("offset", ["12mo", "1mo3d", "-3mo"])
def test_dates_move_as_the_calendar_has_it(count, offset):
    day = np.random.default_rng(0).integers(-400, 1_200, count)
    dates = pl.Series("issued", day).cast(pl.Date)
    assert moved(dates, offset).equals(dates.dt.offset_by(offset), check_names=True)
