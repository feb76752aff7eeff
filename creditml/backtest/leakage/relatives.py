"""Columns too weak to convict alone, which are tied to a suspect.

Late fees are part of the cash received, and a collection fee is charged only on a recovery.
"""

from collections.abc import Mapping

import numpy as np

from creditml.backtest.leakage.tally import Tally
from creditml.features.categories import BLANK, Categories
from creditml.features.encoder import Column
from creditml.kernels.arrays import Flags, Floats

_MOST_PARTS = 8
_SHARE_OF_ROWS = 0.97
_LEAST_MARKED, _MOST_SHARE_MARKED = 30, 0.6


def parts_of(total: str, columns: Mapping[str, Floats]) -> list[str]:
    """The columns that sum to `total` on nearly every row, the largest first, or none.

    A part is an amount that fits into what is left of the total. A greedy search starts from each.
    """
    amounts = {name: np.nan_to_num(column) for name, column in columns.items()}
    whole = amounts.pop(total)
    slack = 1e-4 * np.abs(whole)
    if np.count_nonzero(whole) < 50 or len(np.unique(whole)) < 20:
        return []

    def fitting(left: Floats, names: list[str]) -> list[str]:
        return [name for name in names if _nearly_all(amounts[name], amounts[name] <= left + slack)]

    positive = [name for name, amount in amounts.items() if amount.min() >= 0 and amount.any()]
    candidates = fitting(whole, sorted(positive, key=lambda name: -amounts[name].sum()))
    for start in range(min(len(candidates), _MOST_PARTS)):
        parts: list[str] = []
        left, rest = whole, candidates[start:]
        while rest and len(parts) < _MOST_PARTS:
            parts.append(rest[0])
            left = left - amounts[rest[0]]
            rest = [name for name in fitting(left, rest[1:]) if (amounts[name] > slack).any()]
        if len(parts) > 1 and _nearly_all(whole, np.abs(left) <= slack):
            return parts
    return []


def marked(column: Column, tally: Tally) -> Flags:
    """The rows that hold something: neither a blank nor the commonest value."""
    mode = int(np.argmax(tally.events + tally.others))
    usual = list(tally.values[mode : mode + 1])
    if isinstance(column, Categories):
        return np.array([label not in (BLANK, *usual) for label in column.labels])[column.codes]
    return ~np.isnan(column) & ~np.isin(column, usual)


def occurs_only_with(marks: Flags, other: Flags) -> bool:
    """Whether one column's marks fall within another's, which are too sparse for chance."""
    return bool(
        np.count_nonzero(marks) >= _LEAST_MARKED
        and other.mean() <= _MOST_SHARE_MARKED
        and _nearly_all(marks, other)
    )


def _nearly_all(amount: Floats | Flags, holds: Flags) -> bool:
    """Only the rows with an amount count, or a column of zeros would fit anywhere."""
    return bool(np.mean(holds[amount != 0]) >= _SHARE_OF_ROWS)
