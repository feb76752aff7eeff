import datetime

import numpy as np
import polars as pl


def months(count, year=1990):
    return [datetime.date(year + month // 12, month % 12 + 1, 1) for month in range(count)]


def weekdays(first=datetime.date(2021, 1, 4), last=datetime.date(2022, 12, 30)):
    dates = pl.date_range(first, last, eager=True)
    return dates.filter(dates.dt.weekday() <= 5)


def scenario(features, models=("ols",), group=None, target=None, **tables):
    data = {"date": "date", "features": list(features)} | ({"group": group} if group else {})
    return {
        "task": "returns",
        "data": data | tables.pop("data", {}),
        "target": {"column": "ret", "horizon": "1mo"} | (target or {}),
        "models": [{"kind": one} if isinstance(one, str) else one for one in models],
    } | tables


def series(count=240, slope=0.0, seed=0, horizon=1):
    """Returns over the `horizon` months after each date, and two slow predictors."""
    random = np.random.default_rng(seed)
    slow = random.standard_normal((count, 2))
    for month in range(1, count):
        slow[month] = 0.9 * slow[month - 1] + 0.44 * slow[month]
    monthly = 0.005 + 0.04 * random.standard_normal(count + horizon - 1)
    returns = np.convolve(monthly, np.ones(horizon), "valid") + slope * slow[:, 0]
    return pl.DataFrame({"date": months(count), "a": slow[:, 0], "b": slow[:, 1], "ret": returns})


def panel(stocks=20, count=60, slope=0.01, seed=0):
    random, rows = np.random.default_rng(seed), stocks * count
    a, b = random.standard_normal((2, rows))
    market = random.normal(0.005, 0.04, count).repeat(stocks)
    return pl.DataFrame(
        {
            "date": pl.Series(months(count)).gather(np.arange(count).repeat(stocks)),
            "stock": [f"S{number}" for number in range(stocks)] * count,
            "a": a,
            "b": b,
            "market": market,
            "ret": market + slope * a + random.normal(0, 0.06, rows),
        }
    )


def pooled(result, metric, model="ols"):
    return result.metrics.filter(model=model, period="all", metric=metric)["value"].item()
