"""Finding the column that says whose row this is, from how alike the rows that share a value are.

Rows with the same amount or score are alike too, but no more than rows with the next amount are.
Only under a key are rows with the same value alike, and those with the next value strangers.
"""

from collections.abc import Collection
from typing import cast

import numpy as np
import polars as pl

from creditml.data import values
from creditml.data.words import mentions
from creditml.jobs.drafting.profile import filled_values
from creditml.kernels.arrays import Ints, Singles
from creditml.kernels.threads import parallel_map

FEWEST_OWNERS = 20
_MOST_VALUES, _MOST_WITNESSES = 4_000, 40
_LEAST_Z = 4.0
_OUTCOME_LIKENESS, _COLUMN_LIKENESS = 0.2, 0.4
_AMOUNT = r"amount|amt|income|salary|balance|limit|price|value|score|days|months|total"
# Rows of one place or trade share the figures joined to it, but not a borrower.
_SEGMENT = r"state|region|province|county|country|city|zip\w*|post ?code|branch|sector|industry"


def find_owner(frame: pl.DataFrame, outcome: pl.Series, passed_over: Collection[str]) -> str | None:
    """The column whose rows end alike, or are alike in many other columns. The clearest wins."""
    plain = [one for one in frame if _is_comparable(one) and one.name not in passed_over]
    pairs = zip(plain, parallel_map(_pairs, plain), strict=True)
    keys = [(key, rows) for key, rows in pairs if rows is not None]
    if not keys:
        return None
    used = np.unique(np.concatenate([rows.ravel() for _, rows in keys]))
    witnesses = pl.DataFrame(plain[:: len(plain) // _MOST_WITNESSES + 1])[used]
    ranks = witnesses.select(pl.all().rank().fill_null(0)).to_numpy()
    ranks = np.column_stack([outcome[used].rank().to_numpy(), ranks]).astype(np.float32)
    found = {}
    for key, rows in keys:
        own, *rest = _likeness(*ranks[np.searchsorted(used, rows)])
        others = np.array(rest)[~np.isnan(rest) & (np.array(witnesses.columns) != key.name)]
        alike = np.count_nonzero(others >= _COLUMN_LIKENESS)
        if own >= _OUTCOME_LIKENESS or alike >= max(2, len(others) / 4):
            found[key.name] = (np.nansum([own, *others]), values.is_text(key))
    return max(found, key=found.__getitem__, default=None)


def _is_comparable(column: pl.Series) -> bool:
    return values.is_text(column) or column.dtype.is_numeric() or column.dtype == pl.Date


def _pairs(column: pl.Series) -> Ints | None:
    """Two rows for each value that repeats, in order of value. None if the column is no key."""
    count = cast(int, column.approx_n_unique()) if _may_be_key(column) else 0
    if count < max(FEWEST_OWNERS, column.count() ** 0.5 / 2):  # So few are categories.
        return None
    repeats = max(column.count() - count, count // 20)  # The count is only roughly right.
    stride = min(count, repeats) // _MOST_VALUES + 1
    key, row = pl.col("key"), pl.col("row")
    rows = column.rename("key").to_frame().with_row_index("row")
    some = rows.filter(key.is_not_null() & (key.hash() % stride == 0))
    if values.is_text(column):
        some = some.filter(key.is_in(filled_values(some["key"].unique()).implode()))
    # Rows that stand together in a file may be alike for that reason alone.
    chosen = some.group_by(key).agg(row.bottom_k_by(row.hash(), 2)).filter(row.list.len() == 2)
    if len(chosen) < FEWEST_OWNERS:
        return None
    return chosen.sort(key)["row"].list.to_array(2).to_numpy().T.astype(np.int64)


def _may_be_key(column: pl.Series) -> bool:
    """Whether it holds text, or whole numbers that are not named like amounts."""
    if mentions(column.name, _SEGMENT):
        return False
    if not column.dtype.is_numeric():
        return values.is_text(column)
    some = column.gather_every(len(column) // 1000 + 1).cast(pl.Float64).to_numpy()
    return not (mentions(column.name, _AMOUNT) or (some > np.floor(some)).any())


def _likeness(first: Singles, second: Singles) -> Singles:
    """For each column of ranks, how much nearer a row is to its partner than to the next value's.

    The unit is the distance between strangers, and NaN says that there is none. What chance could
    give counts as 0.
    """
    strangers = np.abs(first - np.roll(second, len(second) // 2, axis=0)).mean(axis=0)
    gains = np.abs(first[:-1] - second[1:]) - np.abs(first - second)[:-1]
    gain = gains.mean(axis=0)
    is_clear = gain > _LEAST_Z * gains.std(axis=0) / np.sqrt(len(gains))
    likeness: Singles = is_clear * gain / np.where(strangers > 0, strangers, np.nan)
    return likeness
