"""A text column by its distinct values, which are few in most columns."""

from functools import cached_property

import numpy as np
import polars as pl

from creditml.data import values
from creditml.data.distinct import places_among, values_of
from creditml.data.numbers import DASH, ZERO_DASH
from creditml.errors import CreditmlError


class Cells:
    """Flags and results, taken or given, have one element for each of the `distinct` values."""

    def __init__(self, column: pl.Series) -> None:
        self.column, self.distinct = column, values_of(column)

    @cached_property
    def text(self) -> pl.Series:
        """Trimmed, with null for a blank.

        Whatever Polars reads as NaN or infinity is one, since it is in a column of plain numbers.
        """
        text = values.trimmed(self.distinct)
        is_number = text.cast(pl.Float64, strict=False).is_finite()
        return values.blanked(text, ~is_number | text.str.contains("^[-+]?∞$"))

    @cached_property
    def dashes(self) -> pl.Series:
        return self.distinct.str.contains(DASH)

    @cached_property
    def zero_dashes(self) -> pl.Series:
        """The dashes with a currency's sign, which are 0 whatever a lone one means."""
        return self.distinct.str.contains(ZERO_DASH)

    def numerals(self, dash: str | None) -> pl.Series:
        """The text, with what its dashes mean in their place."""
        if not self.dashes.any():
            return self.text
        text = self.text.set(self.dashes, None if dash == "blank" else "0") if dash else self.text
        return text.set(self.zero_dashes, "0")

    def spread(self, read: pl.Series) -> pl.Series:
        """From one result for each distinct value to one for each row."""
        if read.is_empty():
            return self.column.cast(read.dtype)
        return read.gather(places_among(self.column, self.distinct)).alias(self.column.name)

    def rows(self, flags: pl.Series) -> pl.Series:
        return self.column.is_in(self.distinct.filter(flags).implode()).fill_null(False)

    def count(self, flags: pl.Series) -> int:
        return int(self.rows(flags).sum()) if flags.any() else 0

    def error(self, flags: pl.Series, rule: str) -> CreditmlError:
        rows = np.arange(len(self.column))
        return values.row_error(self.column, self.rows(flags).to_numpy(), rows, rule)

    def mostly(self, fits: pl.Series, but_dashes: bool = False) -> bool:
        """Whether the values that do not fit are few enough to be mistakes."""
        filled = self.text.is_not_null()
        if but_dashes:
            filled, fits = filled & ~self.dashes, fits & ~self.dashes
        if int(fits.sum()) > 0.8 * int(filled.sum()) or not filled.any():
            return True
        return bool(fits.any()) and self.count(fits) > 0.6 * self.count(filled)
