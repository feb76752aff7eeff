"""Dates as people write them. One format holds for a whole column, and none is guessed."""

import datetime
import re

import polars as pl

from creditml.errors import CreditmlError

ISO = "%Y-%m-%d"
SERIAL = "excel"  # Days from 1899-12-30.
FIRST_SHORT_YEAR = 1950  # A year of two digits is this one, or one of the 99 after it.
_SERIAL_OF_1970, _SERIAL_OF_2100 = 25_569, 73_051
# Its year, month and day could each be another.
_ANY_ORDER = datetime.datetime(2003, 4, 5, tzinfo=datetime.UTC)
_TIME = r"[T :]\d\d?:\d\d.*$"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
LOOKS_LIKE_DATE = (
    r"(?i)^(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{4}[-/]\d\d|\d\d?/\d{4}|(?:18|19|20)\d\d[01]\d(?:\d\d)?"
    rf"|(?:\d{{1,4}}[-/. ]?)?{_MONTH}[-/. ]?\d{{1,4}}(?:,? \d{{4}})?|\d\d?[-/ ]{_MONTH})"
    r"(?:[T :]\d\d?:\d\d.*)?$"
)
_DAY_AND_MONTH = (
    rf"(?i)^(?:{_MONTH}[-/ ](?:0?[1-9]|[12]\d|3[01])|(?:0?[1-9]|[12]\d|3[01])[-/ ]{_MONTH})$"
)
_ORDERS = [
    "Ymd",
    "mdY",
    "dmY",
    "mdy",
    "dmy",
    "dbY",
    "dby",
    "Ybd",
    "bdY",
    "Ym",
    "mY",
    "bY",
    "by",
    "yb",
]
_FORMATS = [
    *(mark.join(f"%{part}" for part in order) for mark in "-/. " for order in _ORDERS),
    *("%y-%m-%d", "%b %d, %Y", "%Y%m%d", "%Y%m", "%d%b%Y", "%d%b%y", "%b%Y"),
]
_DIGITS_OF = {"%Y%m": r"^(18|19|20)\d{4}$", "%Y%m%d": r"^(18|19|20)\d{6}$"}


def parse_as(text: pl.Series, form: str) -> pl.Series:
    """Trimmed text as dates, with null where it is not in that form. A time of day is dropped."""
    if form == SERIAL:
        days = text.cast(pl.Float64, strict=False).floor() - _SERIAL_OF_1970
        fits = days.is_between(61 - _SERIAL_OF_1970, _SERIAL_OF_2100 - _SERIAL_OF_1970)
        return days.set(~fits.fill_null(True), None).cast(pl.Int32).cast(pl.Date)
    cells = pl.first()
    if not re.search("%[HIRTs]", form):
        cells = cells.str.replace(_TIME, "")
    if form in _DIGITS_OF:
        cells = pl.when(cells.str.contains(_DIGITS_OF[form])).then(cells)
    if "%b" in form or "%B" in form:  # Any case, and a month's name in full or cut short.
        cells = cells.str.to_lowercase().str.replace("sept\\b", "sep")
        cells = cells.str.replace(f"({_MONTH[3:-7]})[a-z]*", "$1")
        names = _MONTH[3:-7].split("|")
        cells = cells.str.replace_many(names, [name.title() for name in names])
    try:
        read = cells.str.to_date(form.replace("%B", "%b"), strict=False)
        dates = text.to_frame().select(read).to_series()
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise CreditmlError(f"data.date_format = {form!r} cannot be used: {cause}") from None
    if "%y" in form:
        dates = dates.zip_with(
            (dates.dt.year() < FIRST_SHORT_YEAR + 100).fill_null(True), dates.dt.offset_by("-100y")
        )
    return dates.set((dates.dt.year() < 1000).fill_null(False), None)  # %Y takes 20 for year 20.


def parse_dates(text: pl.Series, *forms: str | None) -> pl.Series:
    """Each in the first form that reads it, or else in ISO form, which means the same anywhere."""
    first, *others = dict.fromkeys(filter(None, [*forms, ISO]))
    dates = parse_as(text, first)
    for form in others:
        if dates.null_count() > text.null_count():
            dates = dates.fill_null(parse_as(text, form))
    return dates


def clash(form: str, other: str) -> bool:
    """Whether the two forms take one text for different days, as they may 03/04/2020."""
    try:  # Polars writes them, since it reads codes that Python lacks, such as %.f.
        text = pl.concat([pl.Series([_ANY_ORDER]).dt.to_string(one) for one in (form, other)])
    except pl.exceptions.ComputeError:  # It cannot be ruled out.
        return True
    return bool((parse_as(text, form) != parse_as(text, other)).any())


def likely_formats(text: pl.Series) -> list[str]:
    """The formats that read the most of the distinct values. Several, if they disagree."""
    dated = text.filter(text.str.contains(LOOKS_LIKE_DATE))
    marks = dated.str.replace(_TIME, "").str.replace_all(r"\w", "").mode().sort()
    forms = [form for form in _FORMATS if re.sub("%.", "", form) in marks[:1].to_list()]
    readings: dict[str, pl.Series] = {}
    for form in forms:
        dates = parse_as(dated, form)
        if not dates.has_nulls() and form == ISO:
            return [form]
        if not any(dates.equals(other) for other in readings.values()):
            readings[form] = dates
    most = max((dates.count() for dates in readings.values()), default=0)
    likely = [form for form, dates in readings.items() if dates.count() == most > 0]
    if likely in (["%d/%m/%y"], ["%d.%m.%y"]):
        # The year rarely comes first here. When it does, days taken for years span decades.
        other = likely[0].translate(str.maketrans("dy", "yd"))
        turned = parse_as(dated, other)
        if turned.count() == most and 2 * _span(turned) < _span(readings[likely[0]]):
            likely.append(other)
    return likely


def _span(dates: pl.Series) -> int:
    days = dates.drop_nulls().cast(pl.Int32).sort()
    return days[-1] - days[0]


def may_lack_year(text: pl.Series) -> bool:
    """Whether every value is like 18-Dec, which may be a day or a month of 2018."""
    return bool(text.str.contains(_DAY_AND_MONTH).all())


def are_serials(text: pl.Series) -> bool:
    """Whether most values are a spreadsheet's day numbers, from 1970 on."""
    days = text.cast(pl.Float64, strict=False)
    return 2 * days.is_between(_SERIAL_OF_1970, _SERIAL_OF_2100).sum() > len(text)
