"""Spans of calendar time, written as Polars writes them: "12mo", "1y6mo", "90d"."""

import re
from typing import NamedTuple

_PART = re.compile(r"(\d{1,4})(y|q|mo|w|d)")
_MONTHS = {"y": 12, "q": 3, "mo": 1}
_DAYS = {"w": 7, "d": 1}


class Duration(NamedTuple):
    months: int
    days: int

    def times(self, count: int) -> str:
        """`count` of these, for Polars' `offset_by`."""
        sign = "-" if count < 0 else ""
        return f"{sign}{self.months * abs(count)}mo{self.days * abs(count)}d"


def is_duration(text: str) -> bool:
    return bool(text) and not _PART.sub("", text)


def parse_duration(text: str) -> Duration:
    if not is_duration(text):
        raise ValueError(
            f'{text!r} is not a duration. Write it like "12mo", with y, q, mo, w or d for the unit.'
        )
    parts = [(int(count), unit) for count, unit in _PART.findall(text)]
    months, days = (sum(n * units.get(unit, 0) for n, unit in parts) for units in (_MONTHS, _DAYS))
    return Duration(months, days)
