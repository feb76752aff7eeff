"""One column as numbers, dates or labels. A value that does not fit is an error, never a blank.

Where a function takes `rows`, it is each value's 0-based place among the input's data rows.
"""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from creditml.data import dates as date_text
from creditml.data.distinct import factorised
from creditml.errors import CreditmlError
from creditml.features.categories import BLANK, Categories
from creditml.kernels.arrays import Flags, Floats, Ints

BLANK_SPELLINGS = [
    "", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", ".", "?",
    "#N/A", "#DIV/0!", "\\N", "<NA>",
]  # fmt: skip
_BLANKS = pl.Series([BLANK_SPELLINGS])
_BOOLEANS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}
_UNTIDY = rf"[^ -~]|^ | $|\.0+$|^({'|'.join(_BOOLEANS)})$"  # Any other text is its own label.
_SHORT = 50  # Python goes through so many rows sooner than Polars starts a query.


class Fault(NamedTuple):
    """What is wrong with one value."""

    row: int
    column: str
    shown: str
    rule: str

    def describe(self, others: int = 0) -> str:
        more = f" (and {others:,} more)" if others else ""
        return (
            f"Column {self.column!r} {self.shown} in data row {self.row + 1:,}{more}. {self.rule}"
        )


class RowError(CreditmlError):
    """An error about some rows, which names the first. `Source.locating` adds its line."""

    fault: Fault
    rows: Ints


def row_error(column: pl.Series, wrong: Flags, rows: Ints, rule: str) -> RowError:
    """An error that names the first `wrong` value in the input, and the rule."""
    place = int(np.flatnonzero(wrong)[rows[wrong].argmin()])
    value = column[place]
    shown = "is blank" if value in (None, BLANK) or value != value else f"holds {str(value)[:60]!r}"
    fault = Fault(int(rows[place]), column.name, shown, rule)
    error = RowError(fault.describe(int(wrong.sum()) - 1))
    error.fault, error.rows = fault, rows[wrong]
    return error


def refuse(column: pl.Series, wrong: Flags, rows: Ints, rule: str) -> None:
    if wrong.any():
        raise row_error(column, wrong, rows, rule)


def is_text(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum)


def is_number(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)


def has_digits(text: pl.Series) -> bool:
    """If not, it holds neither numbers nor dates."""
    return text.cast(pl.String).str.contains(r"\d").any()


def exact_integers(text: pl.Series) -> pl.Series | None:
    """The text as integers, if each prints back unchanged, unlike 007."""
    whole = text.cast(pl.Int64, strict=False)
    is_exact = whole.null_count() == text.null_count() and whole.cast(pl.String).equals(text)
    return whole if is_exact else None


def to_numbers(column: pl.Series, rows: Ints) -> Floats:
    """Floats, with NaN for a blank and for an infinite ratio."""
    if is_text(column):
        text = trimmed(column)
        parsed = text.cast(pl.Float64, strict=False)
        refuse(
            column, (parsed.is_null() & text.is_not_null()).to_numpy(), rows, "It must be a number."
        )
        column = parsed
    elif not is_number(column):
        raise CreditmlError(f"Column {column.name!r} holds {column.dtype} values, not numbers.")
    values = column.cast(pl.Float64).to_numpy()
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def parse_dates(column: pl.Series, date_format: str | None) -> pl.Series:
    """Dates, with null for a blank and for text in neither ISO form nor `date_format`."""
    if column.dtype in (pl.Date, pl.Datetime, pl.Null):
        return column.cast(pl.Date) if column.dtype == pl.Null else column.dt.date()
    return date_text.parse_dates(trimmed(column), date_format)


def to_dates(column: pl.Series, rows: Ints, date_format: str | None) -> pl.Series:
    """Dates, with null for a blank."""
    dates = parse_dates(column, date_format)
    if column.dtype not in (pl.Date, pl.Datetime):
        expected = f"data.date_format, {date_format!r}" if date_format else "the form 2011-12-31"
        rule = f'It must be a date in {expected}. Set data.date_format, such as "%d/%m/%Y".'
        refuse(column, (dates.is_null() & trimmed(column).is_not_null()).to_numpy(), rows, rule)
    return dates


def to_labels(column: pl.Series) -> pl.Series:
    """Text that is the same however the value was typed: 36, 36.0 and " 36" are all "36"."""
    _require_plain(column)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    try:
        text = column.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise CreditmlError(f"Column {column.name!r} holds {column.dtype} values.") from None
    text = text.fill_null(BLANK) if text.has_nulls() else text
    if column.dtype.is_decimal():
        text = text.str.replace(r"(\.\d+?)0+$", "$1")
    if column.dtype.is_integer() or not _is_untidy(text):
        return text
    text = text.str.strip_chars().str.normalize("NFKC")
    text = text.str.strip_chars("\0 ")  # No-break spaces, and padding.
    return text.str.replace(r"^(-?\d+)\.0+$", "$1").replace(_BOOLEANS)


def _is_untidy(text: pl.Series) -> bool:
    if len(text) <= _SHORT:
        return any(re.search(_UNTIDY, one) for one in text.to_list())
    return text.str.contains(_UNTIDY).any()


def label_of(value: Any) -> str:
    return str(to_labels(pl.Series([value]))[0])


def to_categories(column: pl.Series, blanks: Collection[str] = ()) -> Categories:
    """The labels in `blanks` count as blank."""
    _require_plain(column)
    column = column.cast(pl.String) if is_text(column) or column.dtype == pl.Null else column
    if column.dtype == pl.String and len(column) <= _SHORT:
        distinct, places = column, pl.Series(np.arange(len(column)))  # Repeats do no harm.
    else:
        distinct, places = factorised(column)
    spelled = [BLANK if label in blanks else label for label in to_labels(distinct).to_list()]
    if places.has_nulls():
        places, spelled = places.cast(pl.UInt32).fill_null(len(spelled)), [*spelled, BLANK]
    ranks = {label: rank for rank, label in enumerate(sorted(set(spelled)))}
    codes = np.array([ranks[label] for label in spelled], np.int32).take(places.to_numpy())
    return Categories(codes, list(ranks))


def key_ranks(column: pl.Series, rows: Ints) -> Ints:
    """A rank for each id or group, in an order that is the same for 7 and for "7".

    Two keys keep their order whatever the other rows hold, or later rows would change earlier fits.
    """
    keys = column if column.dtype.is_integer() else to_labels(column).replace(BLANK, None)
    refuse(column, keys.is_null().to_numpy(), rows, "Every row needs one.")
    if keys.dtype == pl.String:
        keys = pl.DataFrame({"whole": keys.cast(pl.Int64, strict=False), "text": keys}).to_struct()
    return keys.rank("dense").cast(pl.Int64).to_numpy() - 1


def trimmed(column: pl.Series) -> pl.Series:
    """Text to parse as a number or a date, with null for each spelling of a blank."""
    text = column.cast(pl.String).str.strip_chars() if is_text(column) else to_labels(column)
    return blanked(text, text.is_in(_BLANKS))


def blanked(column: pl.Series, flags: pl.Series) -> pl.Series:
    """With null wherever a flag is true."""
    return column.set(flags.fill_null(False), None) if flags.any() else column


def _require_plain(column: pl.Series) -> None:
    if column.dtype.is_nested() or column.dtype.is_object():
        raise CreditmlError(
            f"Column {column.name!r} holds {column.dtype} values. It must be text or numbers."
        )
