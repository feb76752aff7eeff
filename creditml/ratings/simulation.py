"""Simulated issuers: ratios with heavy tails and blanks, rated on four scales or not at all."""

import datetime

import numpy as np
import polars as pl

from creditml.kernels.arrays import Floats
from creditml.ratings.scales import spell

_YEARS, _LAST_YEAR = 4, 2024
_UNRATED_SHARE = 0.12
# How many notches better than its ratios an issuer of each sector is rated.
_SECTORS = {"consumer": 0.0, "energy": -1.0, "health": 0.5, "industrials": 0.0, "technology": -0.5,
            "utilities": 2.0}  # fmt: skip
_AGENCIES = {"S&P": "sp", "Moody's": "moodys", "Fitch": "fitch", "DBRS": "dbrs"}

SCENARIO = """\
task = "ratings"
title = "Simulated issuers, implied ratings"

[data]
path = "issuers.parquet"
group = "issuer"
date = "rated_on"
features = [
    "sector", "total_assets", "debt_to_ebitda", "interest_cover", "operating_margin",
    "return_on_assets", "cash_flow_to_debt", "current_ratio", "return_on_equity",
]

[target]
column = "rating"

[ratings]
axes = ["debt_to_ebitda", "total_assets"]

[[models]]
kind = "svm"

[[models]]
kind = "svm"
name = "ordinal_svm"
ordinal = true

[[models]]
kind = "logistic"
"""


def simulate_ratings(count: int = 2_400, seed: int = 0) -> pl.DataFrame:
    """`count` yearly rows, four for an issuer. An agency also knows things that no ratio shows."""
    random, issuer, year = np.random.default_rng(seed), *np.divmod(np.arange(count), _YEARS)
    issuers = issuer[-1] + 1

    def noise() -> Floats:
        return random.standard_normal(count)

    def trait() -> Floats:
        """What lasts in an issuer, and moves a little from year to year."""
        return 0.95 * random.standard_normal(issuers)[issuer] + 0.3 * noise()

    size, debt, profit, liquidity, unseen = (trait() for _ in range(5))
    sector = random.integers(len(_SECTORS), size=issuers)[issuer]
    agency = random.choice(len(_AGENCIES), issuers, p=[0.45, 0.3, 0.15, 0.1])[issuer]
    quality = (
        1.6 * size - 1.7 * debt + 1.5 * np.tanh(profit) + 0.3 * liquidity + 1.4 * unseen
        - 1.2 * np.maximum(debt, 0) * np.maximum(-profit, 0)
        + np.array(list(_SECTORS.values()))[sector]
    )  # fmt: skip
    notches = np.clip(np.rint(10.2 - quality), 1, 21).astype(np.int64)
    notches[(random.random(issuers) < _UNRATED_SHARE)[issuer]] = 0
    spelled = pl.concat(spell(notches, scale) for scale in _AGENCIES.values())
    leverage, returns = np.exp(1 + 0.55 * debt + 0.15 * noise()), 0.045 + 0.04 * profit
    ratios = {
        "total_assets": np.exp(8.3 + 1.3 * size),
        "debt_to_ebitda": leverage,
        "interest_cover": np.exp(2.8 + 0.35 * profit + 0.4 * noise()) / leverage,
        "operating_margin": 0.13 + 0.07 * profit + 0.05 * noise(),
        "return_on_assets": returns + 0.015 * noise(),
        "cash_flow_to_debt": (0.7 + 0.15 * profit + 0.25 * noise()) / leverage,
        "current_ratio": np.exp(0.4 + 0.4 * liquidity),
        "return_on_equity": returns / (0.35 - 0.15 * debt + 0.1 * noise()),  # Equity can be near 0.
    }
    first = datetime.date(_LAST_YEAR - _YEARS + 1, 1, 1)
    days = pl.Series(365 * year + random.integers(365, size=count))
    head = {
        "issuer": "Issuer " + pl.Series(issuer + 1).cast(pl.String).str.zfill(4),
        "rated_on": (pl.Series([first]).cast(pl.Int64) + days).cast(pl.Date),
        "agency": pl.Series(list(_AGENCIES))[agency].set(pl.Series(notches == 0), None),
        "rating": spelled[agency * count + np.arange(count)],
        "sector": pl.Series(list(_SECTORS))[sector],
    }
    blanked = {
        name: np.where(random.random(count) < 0.02, np.nan, ratio.round(4))
        for name, ratio in ratios.items()
    }
    return pl.DataFrame(head | blanked, nan_to_null=True)
