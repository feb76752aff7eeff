import datetime

import numpy as np
import polars as pl
import pytest

import creditml
from tests.returns.helpers import months, panel, scenario, series

MODELS = ["ols", "lasso", {"kind": "forest", "n_estimators": 5}, "blend", "logistic"]
BACKTEST = {"start": datetime.date(1993, 1, 1), "step": "6mo", "inner": 2}
SCENARIO = scenario(
    ["a", "b"], MODELS, "stock", {"horizon": "3mo", "lag": "1mo"}, backtest=BACKTEST
)
DATA = panel(stocks=12)


@pytest.fixture(scope="module")
def original():
    return creditml.run(SCENARIO, DATA)


def in_period(result, refit):
    own = result.predictions.filter(period=str(refit))
    signs = result.sign_predictions.filter(pl.col("row").is_in(own["row"].implode()))
    return own.drop("actual").rows(), signs["p_rise"].to_list()


@pytest.mark.parametrize("period", range(3))  # The second keeps the first's settings.
def test_the_future_does_not_change_a_period(original, period):
    refit, following = months(70)[36 + 6 * period :: 6][:2]
    noise = pl.Series(np.random.default_rng(period).normal(0, 0.1, len(DATA)))
    unknown, later = pl.col("date").dt.offset_by("4mo") > refit, pl.col("date") >= following
    changed = DATA.with_columns(
        ret=pl.when(unknown).then(noise).otherwise("ret"),
        a=pl.when(later).then(noise.reverse() * 50).otherwise("a"),
    )
    result = creditml.run(SCENARIO, changed)
    assert in_period(result, refit) == in_period(original, refit)
    assert not result.predictions["prediction"].equals(original.predictions["prediction"])


def test_the_last_known_return_does_change_it(original):
    last = pl.col("date") == datetime.date(1992, 9, 1)
    result = creditml.run(SCENARIO, DATA.with_columns(ret=pl.col("ret") + 0.1 * last))
    assert in_period(result, BACKTEST["start"])[0] != in_period(original, BACKTEST["start"])[0]


def test_neither_row_order_nor_threads_matter(original):
    shuffled = creditml.run(SCENARIO, DATA.sample(fraction=1, shuffle=True, seed=1), threads=1)
    assert shuffled.metrics.equals(original.metrics)
    assert shuffled.strategies.equals(original.strategies)


def test_settings_are_kept_for_a_year_and_the_fit_is_not(original):
    losses = original.tuning.filter(model="lasso", chosen=True)["inner_loss"].to_list()
    assert losses[0] == losses[1] != losses[2] == losses[3]
    every_time = creditml.run(SCENARIO | {"backtest": BACKTEST | {"retune": "6mo"}}, DATA)
    assert every_time.tuning.filter(model="lasso", chosen=True)["inner_loss"].n_unique() == 5
    assert every_time.predictions.filter(model="ols").equals(
        original.predictions.filter(model="ols")
    )


def test_a_lone_model_makes_no_inner_predictions_and_forecasts_the_same():
    alone, paired = (creditml.run(scenario("a", one), series()) for one in (["ols"], MODELS[:2]))
    assert alone.tuning["inner_loss"].is_null().all()
    assert alone.predictions.equals(paired.predictions.filter(model="ols"))
