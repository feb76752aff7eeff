"""Working out a column's type and format from all its rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.data import dates, values
from creditml.data.cells import Cells
from creditml.data.conversion import (
    already_typed,
    convert,
    number_error,
    parse,
    plain_dates,
    plain_numbers,
)
from creditml.data.formats import Format, Hints, Typed
from creditml.data.numbers import MARKS, is_currency, parse_numbers
from creditml.errors import CreditmlError

_TEXT = Format("text")
_SPELLED = [*filter(str.isalpha, values.BLANK_SPELLINGS), "N/A", "true", "false", "inf", "infinity"]
_NO_WORD = rf"(?i)[0-9]|^[^a-z]|[^a-z]$|^({'|'.join(_SPELLED)}|)$"  # Any other text needs no look.


class _Verdict(NamedTuple):
    format: Format
    doubt: CreditmlError | None = None
    guess: Format | None = None


def infer(column: pl.Series, hints: Hints, is_date: bool = False) -> Typed:
    """Type a column from its values. `is_date` says that the scenario uses it as a date."""
    if column.dtype.is_numeric() and (is_date or _may_be_dates(column)):
        typed = infer(values.to_labels(column), hints, is_date)
        if typed.format.kind == "date" or is_date:
            return typed
    if column.dtype != pl.String:
        return _by_its_type(column, None)
    numbers = None if is_date else plain_numbers(column, hints.decimal)
    if numbers is not None and not _may_be_dates(numbers) and not _are_codes(column):
        return _by_its_type(numbers, hints.decimal)
    if hints.date_format in (None, dates.ISO) and (days := plain_dates(column)) is not None:
        return already_typed(days, Format("date", date_format=dates.ISO))
    cells = Cells(column)
    if not is_date and len(cells.distinct) and not cells.distinct.str.contains(_NO_WORD).any():
        return already_typed(column, _TEXT)
    verdict = _Verdict(Format("date") if is_date else Format("number", hints.decimal))
    if cells.text.count():
        verdict = _Verdict(_TEXT)
        if is_date or values.has_digits(cells.distinct) or cells.dashes.any():
            verdict = _as_dates(cells, hints, is_date) or _as_numbers(cells, hints) or verdict
        if verdict == _Verdict(_TEXT) and cells.text.str.contains("(?i)^(true|false)$").all():
            verdict = _Verdict(Format("boolean"))
    return convert(cells, verdict.format)._replace(doubt=verdict.doubt, guess=verdict.guess)


def _by_its_type(column: pl.Series, decimal: str | None) -> Typed:
    typed = already_typed(column, _TEXT if values.is_text(column) else Format("other"))
    if column.dtype == pl.Boolean:
        return typed._replace(format=Format("boolean"))
    if column.dtype in (pl.Date, pl.Datetime):
        return typed._replace(format=Format("date"))
    if column.dtype.is_float():
        shares = _are_shares(typed.column, step=len(column) // 10_000 + 1)
        return typed._replace(format=Format("number", decimal, shares=shares))
    return typed._replace(format=Format("number", decimal)) if values.is_number(column) else typed


def _are_shares(numbers: pl.Series, step: int = 1) -> bool:
    """Whether the rows that are `step` apart average under 1 in size."""
    # A call to Polars costs as much as copying some 50,000 rows.
    some = numbers.gather_every(step).to_numpy() if step > 5 else numbers.to_numpy()[::step]
    sizes = np.abs(some[~np.isnan(some)])
    return bool(sizes.sum(dtype=float) < len(sizes))


def _may_be_dates(column: pl.Series) -> bool:
    if not column.dtype.is_integer() or not column.count():
        return False
    low, high = column.min(), column.max()
    assert isinstance(low, int) and isinstance(high, int)
    return 180001 <= low < high <= 209912 or 18000101 <= low < high <= 20991231


def _are_codes(text: pl.Series) -> bool:
    """Whole numbers with leading zeros, or too long for 64 bits, would lose their identity."""
    odd = text.filter(text.str.starts_with("0") | (text.str.len_bytes() > 18))
    long = odd.str.contains(r"^\d+$") & odd.cast(pl.Int64, strict=False).is_null()
    if not (odd.str.contains(r"^0\d+$") | long).any():
        return False
    return not text.str.contains(r"\d[.,]|[.,]\d|^-").any()


def _as_dates(cells: Cells, hints: Hints, is_date: bool) -> _Verdict | None:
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


def _as_numbers(cells: Cells, hints: Hints) -> _Verdict | None:
    dash = _meaning_of_dashes(cells, hints)
    text = cells.numerals(dash)
    like_numbers = text.str.contains(r"^\W*(\p{Lu}{1,3}[ $])?\W*\d")
    if not cells.mostly(like_numbers, bool(dash)) or _are_codes(text):
        return None
    read = parse_numbers(text)
    counts = {mark: read[mark].count() for mark in MARKS}
    mark = hints.decimal
    if not hints.decimal_is_given and counts["."] != counts[","]:
        mark = max(MARKS, key=counts.__getitem__)
    units = read["unit"].filter(read[mark or "."].is_not_null() & ~cells.dashes)
    named = units.filter(units != "")
    unit = named.mode().sort()[0] if len(named) else ""
    is_usual = 2 * len(named) >= len(units) or is_currency(unit)
    guess = Format("number", mark, unit if is_usual else "", dash=dash)
    fits = parse(text, replace(guess, decimal=mark or "."), lenient=False).is_not_null()
    unread = ~fits & text.is_not_null()
    if unread.any():
        is_scale = guess.unit.isalpha() and not is_currency(guess.unit)  # "10+ years"
        numeric = read["."].is_not_null() | read[","].is_not_null()
        if not cells.mostly(numeric, bool(dash)) or (
            is_scale and len(text) < 30 and not numeric.all()
        ):
            return None
        return _Verdict(_TEXT, number_error(cells, unread, guess), guess)
    if mark is None and (differ := read["."].ne_missing(read[","])).any():
        return _Verdict(_TEXT, number_error(cells, differ, guess))
    return _Verdict(replace(guess, shares=not guess.unit and _are_shares(read[mark or "."])))


def _meaning_of_dashes(cells: Cells, hints: Hints) -> str | None:
    """A dash is zero among amounts written as accountants write them, if no 0 stands there too."""
    if hints.dash or not cells.dashes.any():
        return hints.dash
    if cells.zero_dashes.any():
        return "zero"
    grouped = r"\d[.' ]\d{3}" if hints.decimal == "," else r"\d[,' ]\d{3}"

    def shows(pattern: str) -> bool:
        return cells.distinct.str.contains(pattern).any()

    # An accounting format pads its dash by the decimals. Spaces alone may only align a table.
    are_accounts = (
        shows(r"^\s*\(")
        or (shows("^ - $") and shows(grouped))
        or (shows("^ -   $") and shows(r"\d[.,]\d\d $"))
    )
    return "zero" if are_accounts and not shows(r"^\D*0[0.,]*\D*$") else None
