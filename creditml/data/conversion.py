"""Reading a column in a known format. A row's value never depends on the other rows."""

import math
import re
from dataclasses import replace

import polars as pl

from creditml.data import dates, values
from creditml.data.cells import Cells
from creditml.data.distinct import factorised
from creditml.data.formats import Format, Hints, Typed
from creditml.data.numbers import SCALES, is_currency, parse_numbers
from creditml.errors import CreditmlError

_PROBE = 200
_PLAIN_DATE = re.compile("[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}")
_DASH_RULE = 'A dash may mean 0, or no value. Set data.dash to "zero" or "blank".'


def apply(column: pl.Series, form: Format, hints: Hints) -> Typed:
    """A value that does not fit the format is an error."""
    if form.kind == "date" and column.dtype.is_numeric():
        column = values.to_labels(column)
    if form.kind in ("number", "date") and values.is_text(column):
        column = column.cast(pl.String)
    if column.dtype != pl.String:
        return already_typed(column, form)
    if form.kind == "number":
        form = replace(form, dash=hints.dash or form.dash)
        if hints.decimal_is_given or not form.decimal:
            form = replace(form, decimal=hints.decimal)
        elif (form.decimal, hints.decimal) == (".", ","):  # Here 1,234 may not be what it was.
            form = replace(form, decimal=None)
        if form.unit != "%" and (numbers := plain_numbers(column, form.decimal)) is not None:
            return already_typed(numbers, form)
    if form.kind == "key" and (whole := values.exact_integers(column)) is not None:
        return already_typed(whole, form)
    is_iso = form.kind == "date" and {form.date_format, hints.date_format} <= {None, dates.ISO}
    if is_iso and (days := plain_dates(column)) is not None:
        return already_typed(days, form)
    if form.kind == "date" and (given := hints.date_format):
        # The column's own form still holds, unless one could be mistaken for the other.
        own = form.date_format
        also = own if own and own != given and not dates.clash(own, given) else None
        return _convert_dates(Cells(column), replace(form, date_format=given), also)
    return convert(Cells(column), form)


def salvage(column: pl.Series, guess: Format) -> pl.Series:
    """Text in which what `guess` can read is spelled plainly, and the rest is as it was."""
    cells = Cells(column)
    text = cells.numerals(guess.dash)
    return cells.spread(parse(text, guess, lenient=False).cast(pl.String).fill_null(text))


def already_typed(column: pl.Series, form: Format) -> Typed:
    """NaN and infinity become blank, and a time of day is dropped."""
    if column.dtype.is_float() and not math.isfinite(column.sum()):
        column = column.set(~column.is_finite().fill_null(True), None)
    elif column.dtype == pl.Datetime:
        column = column.dt.date()
    return Typed(column, form, column.null_count(), 0)


def plain_numbers(column: pl.Series, decimal: str | None) -> pl.Series | None:
    """The quick way, for text that holds only numbers as a program writes them, and blanks."""
    if column.head(_PROBE).cast(pl.Float64, strict=False).count() == 0:
        return None
    numbers = column.cast(pl.Float64, strict=False)
    unread = numbers.null_count() > column.null_count()
    if unread and values.trimmed(column.filter(numbers.is_null()).unique()).count():
        return None
    whole = column.cast(pl.Int64, strict=False)
    if whole.count() == numbers.is_finite().sum():
        return whole
    return numbers if decimal == "." else None


def plain_dates(column: pl.Series) -> pl.Series | None:
    """The quick way, for text that holds only dates such as 2011-12-01, and nulls."""
    if not _PLAIN_DATE.fullmatch(str(column.first(ignore_nulls=True))):
        return None
    text, places = factorised(column)
    if not all(map(_PLAIN_DATE.fullmatch, text.to_list())):
        return None
    days = text.str.to_date(dates.ISO, strict=False)
    return None if days.has_nulls() else days.gather(places).alias(column.name)


def number_error(cells: Cells, unread: pl.Series, form: Format) -> CreditmlError:
    if (dashes := unread & cells.dashes).any():
        return cells.error(dashes, _DASH_RULE)
    return cells.error(unread, _number_rule(form))


def _number_rule(form: Format) -> str:
    if form.decimal is None:
        return 'It must be a number with a clear decimal mark. Set data.decimal to "." or ",".'
    mark = "comma" if form.decimal == "," else "point"
    unit = f"in {form.unit}" if form.unit else "with no unit"
    return (
        f"It must be a number like the column's others: {unit}, and with a decimal {mark} "
        "(data.decimal). Mend it, or list the column in data.categorical."
    )


def parse(text: pl.Series, form: Format, lenient: bool) -> pl.Series:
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
        fits |= (unit == "") & (is_currency(form.unit) or lenient)
    elif lenient:
        fits |= ~unit.is_in([*SCALES, *["%"] * (not form.shares)])
    if form.decimal is None:
        fits &= read["."].eq_missing(read[","])
    return numbers.set(~fits.fill_null(False), None)


def convert(cells: Cells, form: Format) -> Typed:
    if form.kind == "date":
        return _convert_dates(cells, form)
    if form.kind not in ("number", "boolean"):
        return _convert_text(cells, form)
    text = cells.numerals(form.dash) if form.kind == "number" else cells.text
    read = parse(text, form, lenient=True)
    if (unread := read.is_null() & text.is_not_null()).any():
        if form.kind == "number":
            raise number_error(cells, unread, form)
        raise cells.error(unread, "It must be true or false.")
    if form.kind == "number":
        changed = read.ne_missing(cells.text.cast(pl.Float64, strict=False))
        exact = text.cast(pl.Int64, strict=False)
        if exact.count() == read.count():
            read = exact
        elif ((read == read.floor()) & (read.abs() < 2**53)).all() and form.unit != "%":
            read = read.cast(pl.Int64)
    else:
        changed = read.cast(pl.String).ne_missing(text.str.to_lowercase())
    return _spread(cells, form, read, changed)


def _convert_dates(cells: Cells, form: Format, also: str | None = None) -> Typed:
    read = dates.parse_dates(cells.text, form.date_format, also)
    if (unread := read.is_null() & cells.text.is_not_null()).any():
        forms = " or ".join(filter(None, [form.date_format or dates.ISO, also]))
        raise cells.error(unread, f"It must be a date in the form {forms} (data.date_format).")
    return _spread(cells, form, read, read.cast(pl.String).ne_missing(cells.text))


def _spread(cells: Cells, form: Format, read: pl.Series, changed: pl.Series) -> Typed:
    typed = cells.spread(read)
    return Typed(typed, form, typed.null_count(), cells.count(changed))


def _convert_text(cells: Cells, form: Format) -> Typed:
    """Spaces are trimmed. A key becomes integers if each prints back unchanged, unlike 007."""
    column, stripped = cells.column, cells.distinct.str.strip_chars().replace("", None)
    blank = values.trimmed(stripped).is_null()
    blanks = column.null_count() + cells.count(blank)
    changed = stripped.ne_missing(cells.distinct)
    typed = cells.spread(stripped) if changed.any() else column
    if form.kind == "key" and values.exact_integers(stripped) is not None:
        return Typed(typed.cast(pl.Int64), form, blanks, 0)
    return Typed(typed, form, blanks, cells.count(changed & ~blank))
