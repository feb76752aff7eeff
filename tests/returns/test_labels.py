import datetime

import numpy as np
import polars as pl
import pytest

import creditml
from creditml.backtest.table import prepare_table
from creditml.errors import CreditmlError
from creditml.returns.labels import label_returns
from creditml.scenario.loading import load_scenario
from tests.returns.helpers import panel, scenario, series

LEAD = {"lead": True}


def label(dates, stocks, horizon="1mo", **keys):
    count = len(stocks)
    frame = pl.DataFrame(
        {"date": pl.Series(dates).str.to_date(), "stock": list(stocks), "ret": np.arange(count) / 8}
    )
    target = LEAD | {"horizon": horizon}
    settings = load_scenario(scenario(["ret"], group="stock", target=target, **keys))
    table = prepare_table(settings, frame)
    labels = label_returns(settings, table)
    return {
        row: (labels.target[row] * 8, str(np.datetime64(int(labels.known[row]), "D")))
        for row in table.exclusions.remaining()
    }


def test_lead_goes_by_calendar_month_within_a_stock_and_a_gap_gives_no_target():
    dates = ["2021-03-31", "2021-02-26", "2021-01-29", "2021-01-29", "2021-03-31"]
    assert label(dates, "AAABB") == {1: (0, "2021-03-31"), 2: (1, "2021-02-28")}


def test_a_weekend_is_no_gap_unless_the_asset_trades_on_it():
    friday, sunday, monday, wednesday = (f"2021-01-{day:02}" for day in (8, 10, 11, 13))
    assert label([friday, monday, wednesday], "AAA", "1d") == {0: (1, monday)}
    assert label([friday, sunday, monday], "AAA", "1d") == {1: (2, monday)}


def test_a_row_outside_the_filter_still_gives_its_return():
    assert label(["2021-01-01", "2021-02-01"], "AA", data={"where": "ret < 0.1"}) == {
        0: (1, "2021-02-01")
    }


def test_lead_refuses_two_rows_in_a_month():
    with pytest.raises(CreditmlError, match="same series has that month"):
        label(["2021-01-01", "2021-01-15"], "AA")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (scenario(["a"]), "data.group"),
        (scenario(["ret"], group="stock"), "known only after"),
        (scenario(["a"], ["logistic"], "stock"), "only forecast a return's sign"),
        (scenario(["a"], backtest={"scheme": "bootstrap"}), "ignores time"),
        (scenario(["a"], group="stock", backtest={"inner": "leave_one_out"}), "ignores time"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(CreditmlError, match=message):
        creditml.run(settings, panel())


@pytest.mark.parametrize(
    ("backtest", "train_rows"),
    [
        ({"start": datetime.date(2000, 1, 1), "step": "10y"}, [109]),
        ({"scheme": "holdout"}, [169]),
        ({"scheme": "holdout", "test": "date >= '2000-01-01'"}, [109]),
        ({"scheme": "kfold", "folds": 3}, [149, 138, 149]),
    ],
)
def test_no_scheme_trains_on_a_return_that_overlaps_a_tested_one(backtest, train_rows):
    settings = scenario(["a"], target={"horizon": "12mo"}, backtest=backtest)
    assert creditml.run(settings, series(horizon=12)).periods["train_rows"].to_list() == train_rows


def test_a_return_that_is_recorded_late_is_no_feature():
    with pytest.raises(CreditmlError, match="known only after the outcome"):
        creditml.run(scenario(["ret"], target=LEAD | {"lag": "1mo"}), series())
