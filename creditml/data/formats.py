"""A column's type and format: worked out once from all its rows, then applied to each row alone.

Training records each Format in the model, so a batch of one row is read as training read it.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from creditml.data import dates
from creditml.errors import CreditmlError


@dataclass(frozen=True)
class Format:
    # A key is never reformatted as a number or a date.
    kind: Literal["number", "date", "boolean", "text", "key", "other"]
    decimal: str | None = None  # None if the column gave no sign of it.
    unit: str = ""  # Such as "%", "$" or "month".
    shares: bool = False  # Whether bare numbers were of the size of 0.135, not of 13.5.
    date_format: str | None = None
    dash: str | None = None  # What a lone dash among numbers means: "zero" or "blank".

    def describe(self) -> str:
        parts = [
            "decimal comma" * (self.decimal == ","),
            "per cent, divided by 100" if self.unit == "%" else self.unit and f"in {self.unit}",
            f"a dash is {self.dash}" if self.dash else "",
            self.date_format or "",
            f"years from {dates.FIRST_SHORT_YEAR}" * ("%y" in (self.date_format or "")),
        ]
        return ", ".join(filter(None, parts))


class Typed(NamedTuple):
    column: pl.Series
    format: Format
    blanks: int
    reformatted: int
    # Why text that looks like numbers or dates stayed text, and what the rest of it is, if clear.
    doubt: CreditmlError | None = None
    guess: Format | None = None


class Hints(NamedTuple):
    decimal: str | None  # For numbers such as 1,234, which either mark would read.
    decimal_is_given: bool
    date_format: str | None
    dash: str | None
