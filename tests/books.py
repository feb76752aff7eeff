"""Small simulated books, and a scenario for each form of label."""

import calendar
import datetime

import numpy as np
import polars as pl

FIRST, AS_OF = datetime.date(2018, 1, 1), datetime.date(2021, 9, 30)
FEATURES = ["signal", "patchy", "purpose"]
LOGIT = {"kind": "logistic", "l2": 0.001}
INCUMBENT = {"kind": "column", "name": "incumbent", "column": "score"}
_STATUSES = {"column": "status", "bad": ["bad"], "good": ["paid"], "open": ["open"], "as_of": AS_OF}
TARGETS = {
    "default_date": _STATUSES | {"default_date": "defaulted", "horizon": "6mo", "lag": "2mo"},
    "final_after": _STATUSES | {"final_after": "term", "lag": "2mo"},
    "panel": _STATUSES | {"panel": True, "horizon": "6mo", "lag": "2mo"},
}


def add_months(date, months):
    year, month = divmod(date.year * 12 + date.month - 1 + months, 12)
    return datetime.date(year, month + 1, min(date.day, calendar.monthrange(year, month + 1)[1]))


def attributes(random, count):
    """All that is known on a row's date."""
    signal = random.standard_normal(count)
    patchy = np.where(random.random(count) < 0.2, np.nan, random.standard_normal(count))
    columns = {
        "signal": signal,
        "patchy": patchy,
        "purpose": random.choice(["car", "home", "shop", "boat"], count, p=[0.4, 0.3, 0.28, 0.02]),
        "score": (600 - 40 * signal + 40 * random.standard_normal(count)).round(-1),
        "amount": random.integers(1, 20, count) * 500.0,
        "rate": random.uniform(0.1, 0.3, count),
        "lgd": random.uniform(0.4, 0.9, count),
        "weight": random.uniform(0.5, 3, count),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def loans(count=900, seed=0, intercept=-1.3):
    """Whole loans in no order, many of them dated on a month's first or last day."""
    random = np.random.default_rng(seed)
    frame = attributes(random, count)
    dates = [
        add_months(FIRST, int(month)) + datetime.timedelta(int(day))
        for month, day in zip(
            random.integers(42, size=count), random.choice([-1, 0, 1, 14], count), strict=True
        )
    ]
    risk = (
        intercept + 1.2 * frame["signal"].to_numpy() + 0.5 * (frame["purpose"] == "shop").to_numpy()
    )
    bad = random.random(count) < 1 / (1 + np.exp(-risk))
    defaulted = [
        add_months(date, int(random.integers(1, 8))) + datetime.timedelta(int(random.integers(2)))
        for date in dates
    ]
    return frame.with_columns(
        id=random.permutation(count),
        borrower=random.integers(count // 2, size=count),
        date=pl.Series(dates),
        term=random.choice([3, 6, 9], count),
        status=np.where(bad, "bad", np.where(random.random(count) < 0.02, "open", "paid")),
        defaulted=pl.Series(defaulted).set(pl.Series(~bad), None),
        cash=frame["amount"] * np.where(bad, -random.random(count), 0.2 * random.random(count)),
    )


def panel(accounts=130, seed=0):
    """Month-end snapshots in no order, with cures, repayments, gaps and histories that stop."""
    random = np.random.default_rng(seed)
    rows = []
    for account in range(accounts):
        risk, first = random.standard_normal(), int(random.integers(40))
        for month in range(first, min(first + int(random.integers(4, 26)), 45)):
            draw = random.random()
            status = "bad" if draw < 0.04 * np.exp(risk) else "paid" if draw > 0.97 else "open"
            if random.random() < 0.9:
                date = add_months(FIRST, month + 1) - datetime.timedelta(1)
                rows.append((account, date, status, risk + 0.3 * random.standard_normal()))
            if status == "paid" or (status == "bad" and random.random() < 0.7):
                break
    frame = pl.DataFrame(rows, ["borrower", "date", "status", "signal"], orient="row")
    frame = frame.hstack(attributes(random, len(frame)).drop("signal"))
    return frame.with_columns(id="borrower")[random.permutation(len(frame))]


def book(form):
    return panel() if form == "panel" else loans()


def scenario(form="default_date", **changes):
    """A walk-forward with two refits. A table in `changes` is merged in, and None removes a key."""
    base = {
        "data": {"date": "date", "id": "id", "features": FEATURES}
        | ({"group": "borrower"} if form == "panel" else {}),
        "target": TARGETS[form],
        "backtest": {"start": datetime.date(2020, 1, 1), "step": "7mo"},
        "costs": {"exposure": "amount", "lgd": "lgd", "margin": "rate"},
        "models": [LOGIT],
    }
    return _merged(base, changes)


def scheme(name, **keys):
    """The `backtest` change that swaps the walk-forward for another scheme."""
    return {"scheme": name, "start": None, "step": None, **keys}


def _merged(base, changes):
    merged = dict(base)
    for key, value in changes.items():
        merged[key] = _merged(base.get(key, {}), value) if isinstance(value, dict) else value
    return {key: value for key, value in merged.items() if value is not None}
