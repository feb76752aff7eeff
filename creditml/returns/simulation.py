"""A simulated panel of stocks, for `creditml demo returns`, the tests and the benchmarks."""

import datetime

import numpy as np
import polars as pl

SCENARIO = """\
# The stocks are simulated. Value, momentum and quality carry a small premium; the rest is noise.
task = "returns"
title = "Simulated stocks, next month's return"

[data]
path = "stocks.parquet"
date = "month"
group = "stock"
features = ["value", "momentum", "quality", "size", "volatility", "turnover", "excess_return"]

[target]
column = "excess_return"    # Over the month up to the row's date,
lead = true                 # so the target is its value in the next row.
horizon = "1mo"

[backtest]
start = 2013-01-01
step = "24mo"

[trading]
cost = 0.001                # Of each amount bought or sold.
quantiles = 5
"""
TRAITS = ("value", "momentum", "quality", "size", "volatility", "turnover")
_PERSISTENCE = np.array([0.97, 0.85, 0.98, 0.99, 0.95, 0.8])


def simulate_returns(stocks: int = 150, months: int = 216, seed: int = 0) -> pl.DataFrame:
    """A row for each stock and month. Its traits foretell about 1% of the next's variance."""
    random = np.random.default_rng(seed)
    traits = random.standard_normal((months, stocks, len(TRAITS)))
    for month in range(1, months):
        traits[month] *= np.sqrt(1 - _PERSISTENCE**2)
        traits[month] += _PERSISTENCE * traits[month - 1]
    value, momentum, quality, _, volatility, _ = np.moveaxis(traits, 2, 0)
    premium = (
        0.005 * value + 0.006 * np.tanh(1.5 * momentum) + 0.006 * (quality > 0) * value.clip(0)
    )
    market = 0.005 + 0.04 * random.standard_normal((months, 1))
    noise = 0.06 * np.exp(0.25 * volatility) * random.standard_t(6, (months, stocks))
    returns = random.normal(1, 0.25, stocks) * market + noise
    returns[1:] += premium[:-1]
    dates = [datetime.date(2005 + month // 12, month % 12 + 1, 1) for month in range(months)]
    names = pl.Series([f"S{number:04}" for number in range(stocks)])
    return pl.DataFrame(
        {
            "month": pl.Series(dates).gather(np.arange(months).repeat(stocks)),
            "stock": names.gather(np.tile(np.arange(stocks), months)),
            **dict(zip(TRAITS, traits.reshape(-1, len(TRAITS)).T.round(4), strict=True)),
            "excess_return": np.maximum(returns, -0.95).ravel().round(5),
        }
    )
