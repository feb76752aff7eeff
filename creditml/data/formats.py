"""A column's type and format: worked out once from all its rows, then applied to each row alone.

Training records each Format in the model, so a batch of one row is read as training read it.
"""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from creditml.data import dates, values
from creditml.data.numbers import MARKS, parse_numbers
from creditml.errors import CreditmlError

_INFINITE = r"(?i)^[-+]?(inf|infinity|∞)$"
_CURRENCY = re.compile(r".*[^\w%]|usd|eur|gbp|chf|jpy|cad|aud|inr")
_SCALES = {
    "k",
    "m",
    "mm",
    "b",
    "bn",
    "bp",
    "bps",
    "thousand",
    "million",
    "billion",
    "percent",
    "pct",
}
_PROBE, _FEW = 200, 20_000


@dataclass(frozen=True)
class Format:
    # A key is never reformatted as a number or a date.
    kind: Literal["number", "date", "boolean", "text", "key", "other"]
    decimal: str | None = None  # None if the column gave no sign of it.
    unit: str = ""  # Such as "%", "$" or "month".
    shares: bool = False  # Whether bare numbers were of the size of 0.135, not of 13.5.
    date_format: str | None = None

    def describe(self) -> str:
        parts = [
            "decimal comma" * (self.decimal == ","),
            "per cent, divided by 100" if self.unit == "%" else self.unit and f"in {self.unit}",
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


class _Verdict(NamedTuple):
    format: Format
    doubt: CreditmlError | None = None
    guess: Format | None = None


class Hints(NamedTuple):
    decimal: str | None  # For numbers such as 1,234, which either mark would read.
    decimal_is_given: bool
    date_format: str | None


_TEXT = Format("text")


def infer(column: pl.Series, hints: Hints, is_date: bool = False) -> Typed:
    """Type a column from its values. `is_date` says that the scenario uses it as a date."""
    if column.dtype.is_numeric() and (is_date or _may_be_dates(column)):
        typed = infer(values.to_labels(column), hints, is_date)
        if typed.format.kind == "date" or is_date:
            return typed
    if column.dtype != pl.String:
        return _already_typed(column, hints)
    if not is_date and (typed_plainly := _plain_numbers(column, hints)):
        return typed_plainly
    cells = _Cells(column)
    text = cells.text.drop_nulls()
    verdict = _Verdict(Format("date") if is_date else _TEXT)
    if len(text):
        verdict = _as_dates(cells, hints, is_date) or _as_numbers(cells, hints) or _Verdict(_TEXT)
        if verdict == _Verdict(_TEXT) and text.str.contains("(?i)^(true|false)$").all():
            verdict = _Verdict(Format("boolean"))
    elif not is_date:
        verdict = _Verdict(Format("number", hints.decimal))
    return _convert(cells, verdict.format)._replace(doubt=verdict.doubt, guess=verdict.guess)


def apply(column: pl.Series, form: Format, hints: Hints) -> Typed:
    """Read a column in a known format. A value that does not fit it is an error."""
    if form.kind == "date" and column.dtype.is_numeric():
        column = values.to_labels(column)
    if form.kind in ("number", "date") and values.is_text(column):
        column = column.cast(pl.String)
    if column.dtype != pl.String:
        return _already_typed(column, hints)._replace(format=form)
    if form.kind == "date" and (hints.date_format or not form.date_format):
        found = infer(column, hints, is_date=True)
        if found.doubt and not form.date_format:
            raise found.doubt
        if not form.date_format or found.format.date_format == hints.date_format:
            form = replace(form, date_format=found.format.date_format)
    if form.kind == "number":
        if hints.decimal_is_given or not form.decimal:
            form = replace(form, decimal=hints.decimal)
        elif (form.decimal, hints.decimal) == (".", ","):  # Here 1,234 may not be what it was.
            form = replace(form, decimal=None)
        if form.unit != "%" and (typed := _plain_numbers(column, Hints(form.decimal, True, None))):
            return typed._replace(format=form)
    return _convert(_Cells(column), form)


def salvage(column: pl.Series, guess: Format) -> pl.Series:
    """Text in which what `guess` can read is spelled plainly, and the rest is as it was."""
    cells = _Cells(column)
    read = _parse(cells.text, guess, lenient=False)
    return cells.spread(read.cast(pl.String).fill_null(cells.text))


class _Cells:
    """A text column by its distinct values, which are few in most columns."""

    def __init__(self, column: pl.Series) -> None:
        self.column, self.distinct = column, column.unique().drop_nulls()
        text = values.trimmed(self.distinct)
        self.text = text.set(text.str.contains(_INFINITE).fill_null(False), None)

    def spread(self, read: pl.Series) -> pl.Series:
        """From one result for each distinct value to one for each row."""
        if read.is_empty():
            return self.column.cast(read.dtype)
        if len(read) <= _FEW:  # Twice as quick.
            codes = self.column.cast(pl.Enum(self.distinct)).to_physical()
            return read.gather(codes).alias(self.column.name)
        return self.column.replace_strict(self.distinct, read, default=None)

    def rows(self, flags: pl.Series) -> pl.Series:
        return self.column.is_in(self.distinct.filter(flags).implode()).fill_null(False)

    def count(self, flags: pl.Series) -> int:
        return int(self.rows(flags).sum()) if flags.any() else 0

    def error(self, flags: pl.Series, rule: str) -> CreditmlError:
        rows = np.arange(len(self.column))
        return values.row_error(self.column, self.rows(flags).to_numpy(), rows, rule)

    def mostly(self, fits: pl.Series) -> bool:
        """Whether the values that do not fit are few enough to be mistakes."""
        filled = self.text.is_not_null()
        if int(fits.sum()) > 0.8 * int(filled.sum()):
            return True
        return bool(fits.any()) and self.count(fits) > 0.6 * self.count(filled)


def _may_be_dates(column: pl.Series) -> bool:
    if not column.dtype.is_integer() or not column.count():
        return False
    low, high = column.min(), column.max()
    assert isinstance(low, int) and isinstance(high, int)
    return 180001 <= low < high <= 209912 or 18000101 <= low < high <= 20991231


def _already_typed(column: pl.Series, hints: Hints, decimal: str | None = None) -> Typed:
    form = Format("other")
    if column.dtype.is_float():
        if not math.isfinite(column.sum()):
            column = column.set(~column.is_finite().fill_null(True), None)
        size = column.gather_every(len(column) // 10_000 + 1).abs().mean()
        form = Format("number", decimal, shares=isinstance(size, float) and size < 1)
    elif column.dtype == pl.Boolean:
        form = Format("boolean")
    elif values.is_number(column):
        form = Format("number", decimal)
    elif column.dtype in (pl.Date, pl.Datetime):
        column, form = column.dt.date(), Format("date")
    elif values.is_text(column):
        form = _TEXT
    return Typed(column, form, column.null_count(), 0)


def _plain_numbers(column: pl.Series, hints: Hints) -> Typed | None:
    """The quick way, for text that holds only numbers as a program writes them, and blanks."""
    if values.trimmed(column.head(_PROBE)).cast(pl.Float64, strict=False).count() == 0:
        return None
    numbers = column.cast(pl.Float64, strict=False)
    if values.trimmed(column.filter(numbers.is_null()).unique()).count():
        return None
    whole = column.cast(pl.Int64, strict=False)
    if whole.count() == numbers.is_finite().sum():
        if _may_be_dates(whole) or _are_codes(column):
            return None
        numbers = whole
    elif hints.decimal != "." or _are_codes(column):
        return None
    return _already_typed(numbers, hints, hints.decimal)


def _are_codes(text: pl.Series) -> bool:
    """Whole numbers with leading zeros, or too long for 64 bits, would lose their identity."""
    odd = text.filter(text.str.starts_with("0") | (text.str.len_bytes() > 18))
    long = odd.str.contains(r"^\d+$") & odd.cast(pl.Int64, strict=False).is_null()
    if not (odd.str.contains(r"^0\d+$") | long).any():
        return False
    return not text.str.contains(r"\d[.,]|[.,]\d|^-").any()


def _as_dates(cells: _Cells, hints: Hints, is_date: bool) -> _Verdict | None:
    text, given = cells.text, hints.date_format
    filled = text.drop_nulls()
    numeric = not filled.cast(pl.Float64, strict=False).has_nulls()
    if given and (is_date or not numeric) and dates.parse_as(filled, given).count():
        forms = [given]
    elif is_date and dates.are_serials(filled):
        forms = [dates.SERIAL]
    elif is_date or cells.mostly(text.str.contains(dates.LOOKS_LIKE_DATE)):
        forms = dates.likely_formats(filled)
        if dates.may_lack_year(filled):
            rule = (
                "That may be a day with no year. If it is a month and a year, set "
                f'data.date_format, such as "{(forms or ["%y-%b"])[0]}".'
            )
            return _Verdict(_TEXT, cells.error(text.is_not_null(), rule))
    else:
        return None
    if not forms:
        return _Verdict(_TEXT) if is_date else None
    read, guess = dates.parse_as(text, forms[0]), Format("date", date_format=forms[0])
    if len(forms) > 1 and not numeric:
        differ = read.ne_missing(dates.parse_as(text, forms[1]))
        choices = " or ".join(f'"{form}"' for form in forms)
        rule = f"The order of day and month is not clear. Set data.date_format to {choices}."
        return _Verdict(_TEXT, cells.error(differ, rule))
    unread = read.is_null() & text.is_not_null()
    if not unread.any():
        return None if numeric and not is_date and len(filled) < 2 else _Verdict(guess)
    if not is_date and (numeric or not cells.mostly(read.is_not_null())):
        return None
    in_iso = unread & dates.parse_as(text, dates.ISO).is_not_null()
    if forms == [given] and in_iso.equals(unread):
        return _Verdict(guess)
    rule = f"The column's other dates are in the form {forms[0]}. Mend it, or set data.date_format."
    # A spreadsheet that took some of the text for dates may have swapped their days and months.
    is_mixed = in_iso.any() and forms != [given]
    return _Verdict(_TEXT, cells.error(unread, rule), None if is_mixed else guess)


def _as_numbers(cells: _Cells, hints: Hints) -> _Verdict | None:
    text = cells.text
    if not cells.mostly(text.str.contains(r"^\W*(\p{Lu}{1,3}[ $])?\W*\d")) or _are_codes(text):
        return None
    read = parse_numbers(text)
    counts = {mark: read[mark].count() for mark in MARKS}
    mark = hints.decimal
    if not hints.decimal_is_given and counts["."] != counts[","]:
        mark = max(MARKS, key=counts.__getitem__)
    units = read["unit"].filter(read[mark or "."].is_not_null())
    named = units.filter(units != "")
    is_usual = len(named) and (2 * len(named) >= len(units) or _CURRENCY.fullmatch(named[0]))
    guess = Format("number", mark, named.mode().sort()[0] if is_usual else "")
    fits = _parse(text, replace(guess, decimal=mark or "."), lenient=False).is_not_null()
    unread = ~fits & text.is_not_null()
    if unread.any():
        is_scale = guess.unit.isalpha() and not _CURRENCY.fullmatch(guess.unit)  # "10+ years"
        numeric = read["."].is_not_null() | read[","].is_not_null()
        if not cells.mostly(numeric) or (is_scale and len(text) < 30 and not numeric.all()):
            return None
        return _Verdict(_TEXT, cells.error(unread, _number_rule(guess)), guess)
    if mark is None and (differ := read["."].ne_missing(read[","])).any():
        return _Verdict(_TEXT, cells.error(differ, _number_rule(guess)))
    size = read[mark or "."].abs().mean()
    return _Verdict(replace(guess, shares=not guess.unit and isinstance(size, float) and size < 1))


def _number_rule(form: Format) -> str:
    if form.decimal is None:
        return 'It must be a number with a clear decimal mark. Set data.decimal to "." or ",".'
    mark = "comma" if form.decimal == "," else "point"
    unit = f"in {form.unit}" if form.unit else "with no unit"
    return (
        f"It must be a number like the column's others: {unit}, and with a decimal {mark} "
        "(data.decimal). Mend it, or list the column in data.categorical."
    )


def _parse(text: pl.Series, form: Format, lenient: bool) -> pl.Series:
    """Null where a value does not fit. If `lenient`, a unit may be left off, or be new."""
    if form.kind == "date":
        return dates.parse_dates(text, form.date_format)
    if form.kind == "boolean":
        spelled = {"true": True, "false": False, "1": True, "0": False}
        return text.str.to_lowercase().replace_strict(
            spelled, default=None, return_dtype=pl.Boolean
        )
    read = parse_numbers(text)
    numbers, unit = read[form.decimal or "."], read["unit"]
    fits = (unit == form.unit) | (numbers == 0)
    if form.unit == "%":
        fits |= (unit == "") & (numbers.abs() <= 1) & lenient
    elif form.unit:
        fits |= (unit == "") & bool(_CURRENCY.fullmatch(form.unit) or lenient)
    elif lenient:
        fits |= ~unit.is_in([*_SCALES, *["%"] * (not form.shares)])
    if form.decimal is None:
        fits &= read["."].eq_missing(read[","])
    return numbers.set(~fits.fill_null(False), None)


def _convert(cells: _Cells, form: Format) -> Typed:
    text = cells.text
    if form.kind not in ("number", "date", "boolean"):
        return _convert_text(cells, form)
    read = _parse(text, form, lenient=True)
    if (unread := read.is_null() & text.is_not_null()).any():
        rules = {
            "number": _number_rule(form),
            "date": f"It must be a date in the form {form.date_format or dates.ISO} "
            "(data.date_format).",
            "boolean": "It must be true or false.",
        }
        raise cells.error(unread, rules[form.kind])
    if form.kind == "number":
        changed = read.ne_missing(text.cast(pl.Float64, strict=False))
        exact = text.cast(pl.Int64, strict=False)
        if exact.count() == read.count():
            read = exact
        elif ((read == read.floor()) & (read.abs() < 2**53)).all() and form.unit != "%":
            read = read.cast(pl.Int64)
    else:
        changed = read.cast(pl.String).ne_missing(text.str.to_lowercase())
    typed = cells.spread(read)
    return Typed(typed, form, typed.null_count(), cells.count(changed))


def _convert_text(cells: _Cells, form: Format) -> Typed:
    """Spaces are trimmed. A key becomes integers if each prints back unchanged, unlike 007."""
    column, stripped = cells.column, cells.distinct.str.strip_chars().replace("", None)
    blank = values.trimmed(stripped).is_null()
    blanks = column.null_count() + cells.count(blank)
    changed = stripped.ne_missing(cells.distinct)
    if form.kind == "key":
        whole = stripped.cast(pl.Int64, strict=False)
        if (whole.cast(pl.String).eq_missing(stripped)).all():
            typed = column.str.strip_chars().cast(pl.Int64, strict=False)
            return Typed(typed, form, blanks, 0)
    typed = cells.spread(stripped) if changed.any() else column
    return Typed(typed, form, blanks, cells.count(changed & ~blank))
