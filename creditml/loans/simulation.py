"""A simulated book of instalment loans, with a credit cycle, blanks, categories and young loans."""

import datetime

import numpy as np
import polars as pl

from creditml.kernels.arrays import Floats

FIRST_MONTH, AS_OF = datetime.date(2016, 1, 1), datetime.date(2024, 12, 31)
_MONTHS = 108
_RECORDING_MONTHS = 3
_PURPOSES = {"car": -0.3, "card refinancing": -0.1, "consolidation": 0.0, "home": -0.15,
             "medical": 0.3, "small business": 0.7}  # fmt: skip
_HOMES = {"mortgage": -0.15, "own": -0.1, "rent": 0.15}
_REGIONS = ["central", "east", "north", "south", "west"]

SCENARIO = f"""\
task = "loans"
title = "Simulated consumer loans, 12-month default"

[data]
path = "loans.parquet"
id = "loan_id"
date = "issued"
features = [
    "amount", "term", "rate", "bureau_score", "income", "debt_to_income", "utilisation",
    "years_employed", "months_since_arrears", "enquiries", "purpose", "home", "region",
    "amount_to_income",
]

[derive]
amount_to_income = "amount / income"
cash = "received - amount"

[target]
column = "status"
bad = ["Charged off"]
good = ["Repaid"]
open = ["Current"]
default_date = "defaulted"
horizon = "12mo"
lag = "{_RECORDING_MONTHS}mo"
as_of = {AS_OF}

[backtest]
start = 2019-01-01
step = "6mo"

[costs]
exposure = "amount"
lgd = 0.7
margin = "rate"
realised = "cash"

[[models]]
kind = "logistic"

[[models]]
kind = "boosting"

[[models]]
kind = "column"
name = "bureau_score"
column = "bureau_score"
"""


def simulate_loans(count: int = 40_000, seed: int = 0) -> pl.DataFrame:
    """Loans issued over nine years, as they stood on AS_OF."""
    random = np.random.default_rng(seed)
    month = np.sort(random.integers(_MONTHS, size=count))
    loans, risk = _borrowers(random, count)
    recession = 0.7 * np.exp(-(((month - 50) / 8) ** 2)) + 0.15 * np.sin(month / 9)
    hazard = 1 / (1 + np.exp(5.8 - risk - recession))  # Of default, in the first months.
    issued = pl.repeat(FIRST_MONTH, count, eager=True).dt.offset_by(_in_months(month))
    head = {"loan_id": np.arange(count) + 100_001, "issued": issued}
    return pl.concat(
        [pl.DataFrame(head), loans, _fates(random, loans, hazard, issued, _MONTHS - 1 - month)],
        how="horizontal",
    )


def _borrowers(random: np.random.Generator, count: int) -> tuple[pl.DataFrame, Floats]:
    """What the lender knew, and the log-odds that it adds to the hazard."""

    def noise() -> Floats:
        return random.standard_normal(count)

    quality = noise()
    score = np.clip(690 + 45 * quality + 25 * noise(), 450, 850).round()
    income = np.exp(10.8 + 0.12 * quality + 0.45 * noise()).round(-2)
    amount = np.clip(income * np.exp(-1.6 + 0.55 * noise()), 1000, 50_000).round(-2)
    debt = np.clip(0.22 - 0.02 * quality + 0.1 * noise(), 0, 0.7).round(3)
    utilisation = np.clip(0.5 - 0.12 * quality + 0.22 * noise(), 0, 1.2).round(3)
    employed = random.gamma(1.6, 4, count).round()
    no_job, arrears = random.random(count) < 0.06, noise() - 0.6 * quality > 0.6
    since_arrears = random.integers(1, 72, count)
    enquiries = random.poisson(np.exp(-0.1 - 0.3 * quality))
    purpose = random.choice(len(_PURPOSES), count, p=[0.12, 0.22, 0.4, 0.14, 0.06, 0.06])
    home, term = random.choice(3, count, p=[0.42, 0.1, 0.48]), random.choice([12, 24, 36], count)
    risk = (
        -0.6 * quality
        + 1.4 * (amount / income - 0.25)
        + 6 * np.maximum(debt - 0.3, 0)
        + 0.9 * (utilisation > 0.8) * (enquiries > 1)
        + 0.12 * enquiries
        + 0.9 * arrears * np.exp(-since_arrears / 18)
        + np.where(no_job, 0.45, -0.02 * employed)
        + np.array(list(_PURPOSES.values()))[purpose]
        + np.array(list(_HOMES.values()))[home]
    )
    loans = {
        "amount": amount,
        "term": term,
        "rate": np.clip(0.13 + (690 - score) * 0.0004 + 0.008 * noise(), 0.06, 0.29).round(4),
        "bureau_score": score,
        "income": np.where(random.random(count) < 0.03, np.nan, income),
        "debt_to_income": debt,
        "utilisation": utilisation,
        "years_employed": np.where(no_job, np.nan, employed),
        "months_since_arrears": np.where(arrears, since_arrears, np.nan),
        "enquiries": enquiries,
        "purpose": pl.Series(list(_PURPOSES))[purpose],
        "home": pl.Series(list(_HOMES))[home],
        "region": pl.Series(_REGIONS)[random.integers(len(_REGIONS), size=count)],
    }
    return pl.DataFrame(loans, nan_to_null=True), risk


def _fates(
    random: np.random.Generator,
    loans: pl.DataFrame,
    hazard: Floats,
    issued: pl.Series,
    age: np.ndarray,
) -> pl.DataFrame:
    """Each loan defaults, is repaid early or runs to its term, whichever comes first."""
    amount, term, monthly = (
        loans["amount"].to_numpy(),
        loans["term"].to_numpy(),
        loans["rate"].to_numpy() / 12,
    )
    fails = np.minimum(random.geometric(hazard), 999)
    repays = np.minimum(random.geometric(0.015, len(loans)), term)
    bad = (fails <= repays) & (fails + _RECORDING_MONTHS <= age)
    repaid = (fails > repays) & (repays <= age)
    paid = np.minimum(np.minimum(fails - 1, repays), age)
    instalment = amount * monthly / (1 - (1 + monthly) ** -term)
    balance = instalment * (1 - (1 + monthly) ** (paid - term)) / monthly
    recovered = np.where(repaid, 1.0, bad * random.beta(1.5, 7, len(loans)))
    fates = {
        "status": pl.Series(["Current", "Repaid", "Charged off"])[repaid + 2 * bad],
        "defaulted": issued.dt.offset_by(_in_months(fails)).set(pl.Series(~bad), None),
        "received": (paid * instalment + recovered * balance).round(2),
    }
    return pl.DataFrame(fates)


def _in_months(counts: np.ndarray) -> pl.Series:
    return pl.Series(counts).cast(pl.String) + "mo"
