"""Numbers as people write them: 13.5%, $60,000.00, 1.234,5, (1,200), 36 months."""

import re

import polars as pl

MARKS = (".", ",")
_CURRENCY = r"(?:[A-Z]{1,2}\$|\p{Sc}|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR) )"
SCALES = "k m mm b bn bp bps thousand million billion percent pct".split()  # noqa: SIM905
_DASH = "[-\u2013\u2014\u2212]"
DASH = rf"^\s*{_CURRENCY}?\s*{_DASH}\s*[%\p{{Sc}}]?\s*$"
# An accounting format writes zero as a dash with the currency's sign.
ZERO_DASH = rf"^\s*({_CURRENCY}\s*{_DASH}|{_DASH}\s*\p{{Sc}})\s*$"
_PIECES = (
    rf"^(?<open>\()?(?<sign>[-+])? ?(?<before>{_CURRENCY})? *(?<late_open>\()?(?<late_sign>-)?"
    r"(?<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?<power>[eE][-+]?[0-9]+)?(?<trailing>-)?"
    r"(?<after> ?[%\p{Sc}]| \p{L}+\.?)?(?<close>\))?$"
)


def _digits(mark: str) -> str:
    group = "[,' ]" if mark == "." else "[.' ]"
    grouped = rf"[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}}"  # Or lakhs.
    return rf"^(\d*|{grouped})([{mark}]\d*)?$"


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(r".*[^\w%]|usd|eur|gbp|chf|jpy|cad|aud|inr", unit))


def parse_numbers(text: pl.Series) -> pl.DataFrame:
    """For trimmed text: its value under each decimal mark, or null; and its `unit`, or "".

    A percentage is divided by 100 in its exponent, so 10.65% is the very float that 0.1065 is.
    """
    piece = pl.col
    plain = pl.col("text").str.normalize("NFKC").str.replace_many({"\u2212": "-", "\u2019": "'"})
    opened = piece("open").is_not_null() | piece("late_open").is_not_null()
    minuses = pl.sum_horizontal(
        opened, *(piece(name).eq_missing("-") for name in ("sign", "late_sign", "trailing"))
    )
    sound = (opened == piece("close").is_not_null()) & (minuses < 2)
    unit = pl.concat_str("before", "after", ignore_nulls=True).str.strip_chars(" .")
    power = piece("power").str.slice(1).cast(pl.Float64).clip(-9999, 9999).cast(pl.Int32)
    power = power.fill_null(0) - 2 * (unit == "%")

    def value(mark: str) -> pl.Expr:
        digits = piece("digits").str.replace_all(rf"[^0-9{mark}]", "").str.replace(",", ".")
        size = pl.concat_str(digits, pl.lit("e"), power).cast(pl.Float64, strict=False)
        signed = pl.when(minuses > 0).then(-size).otherwise(size)
        return pl.when(sound & piece("digits").str.contains(_digits(mark))).then(signed)

    pieces = text.rename("text").to_frame().select(plain.str.extract_groups(_PIECES))
    return pieces.unnest("text").select(
        *(value(mark).alias(mark) for mark in MARKS),
        unit=unit.str.to_lowercase().str.replace(r"(\w{3})s$", "$1"),
    )


def decimal_mark(sample: pl.DataFrame, default: str | None) -> str | None:
    """The mark that a sample of text columns shows beyond doubt. None if it shows both."""
    if sample.is_empty():
        return default
    cells = sample.unpivot()
    if default == "." and not cells["value"].str.contains(r",|\.[0-9]+[^0-9]").any():
        return default
    # Only a value's pattern tells, and there are few of those.
    pattern = pl.col("value").str.strip_chars().str.replace_many([*"23456789"], ["1"] * 8)
    cells = cells.with_columns(pattern).unique()
    cells = cells.filter(pl.col("value").str.contains("[01]"))
    read = parse_numbers(cells["value"]).with_columns(cells["variable"])
    fits = read.group_by("variable").agg(pl.nth(0, 1).is_not_null().all())
    shown = [mark for mark, other in (MARKS, MARKS[::-1]) if (fits[mark] & ~fits[other]).any()]
    return default if not shown else shown[0] if len(shown) == 1 else None
