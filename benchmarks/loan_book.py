"""The simulated loan books and the scenario that whole commands are timed on."""

import subprocess
import sys

import numpy as np
import polars as pl

from creditml.loans.simulation import AS_OF, simulate_loans

TREES = 100
FEATURES = [
    "amount", "term", "rate", "bureau_score", "income", "debt_to_income", "utilisation",
    "years_employed", "months_since_arrears", "enquiries", "purpose", "home", "region",
]  # fmt: skip


def write_book(folder, rows, step="12mo", reshape=None):
    """Write loans.parquet and scenario.toml, and return the scenario's path.

    `reshape` takes the loans and a random generator. Any columns that it adds are features.
    """
    large, plain = rows >= 200_000, simulate_loans(rows, seed=1)
    loans = reshape(plain, np.random.default_rng(1)) if reshape else plain
    features = FEATURES + loans.columns[plain.width :]
    loans.write_parquet(folder / "loans.parquet")
    (folder / "scenario.toml").write_text(f"""
        data = {{ path = "loans.parquet", id = "loan_id", date = "issued", features = {features} }}
        backtest = {{ start = 2020-01-01, step = "{step}", inner = {0.2 if large else 5} }}
        costs = {{ exposure = "amount", lgd = 0.7, margin = "rate" }}

        [target]
        column = "status"
        bad = ["Charged off"]
        good = ["Repaid"]
        open = ["Current"]
        default_date = "defaulted"
        horizon = "12mo"
        lag = "3mo"
        as_of = {AS_OF}

        [[models]]
        kind = "logistic"
        transform = "standard"
        l2 = 1e-5

        [[models]]
        kind = "boosting"
        n_estimators = {TREES}
        max_leaf_nodes = {31 if large else 8}
        learning_rate = 0.1
        l2 = 10
        max_features = 1.0
        """)
    return folder / "scenario.toml"


def widened(loans, random):
    """500 features in all, the new ones noise."""
    noise = random.standard_normal((500 - len(FEATURES), len(loans))).round(3)
    return loans.with_columns(**{f"noise_{place}": values for place, values in enumerate(noise)})


def with_postcodes(loans, random):
    """5,000 categories, a few of them common."""
    codes = (5_000 * random.random(len(loans)) ** 3).astype(int)
    return loans.with_columns(postcode="P" + pl.Series(codes).cast(pl.String))


def mostly_blank(loans, random):
    """Twenty more columns, each blank in nine rows of ten."""
    values = random.standard_normal((20, len(loans)))
    values[random.random(values.shape) < 0.9] = np.nan
    return loans.with_columns(
        pl.Series(f"sparse_{place}", own, nan_to_null=True) for place, own in enumerate(values)
    )


def seldom_bad(loans, random):
    """About 1% bad, with the other defaults turned into repayments."""
    spared = pl.col("defaulted").is_not_null() & pl.Series(random.random(len(loans)) > 0.14)
    return loans.with_columns(
        status=pl.when(spared).then(pl.lit("Repaid")).otherwise("status"),
        defaulted=pl.when(~spared).then("defaulted"),
    )


def python(*arguments, **options):
    """Run a Python process to its end, and return its output."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout
