"""What a column is, judged from its own name and values, with no look at the outcome."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.data import values
from creditml.data.dates import LOOKS_LIKE_DATE
from creditml.data.schema import feature_type, source_type
from creditml.data.words import mentions
from creditml.errors import CreditmlError
from creditml.kernels.threads import parallel_map

_IDENTIFIER = (
    r"(id|uuid|guid|key)$|^id|(loan|account|acct|contract|application|listing|customer|client) ?"
    r"(id|no|nr|number|ref)|ssn|unnamed|^(index|row( number| names)?|rownames)$"
    r"|user ?name|(kunden|konto|vertrags) ?(nr|nummer)"
)
_PROTECTED = {
    "sex": r"sex|gender|male|female|geschlecht|geslacht|sexe|sexo|sesso",
    "race": r"race|ethnic\w*|hispan\w*|black|nationality|national origin|foreign worker",
    "religion": r"religio\w*",
    "marital status": r"marital\w*|marriage|married|(personal|family|civil) status"
    r"|familienstand|estado civil|stato civile",
}
_PROTECTED_VALUES = {
    "sex": r"\b(fe)?male\b",
    "race": r"\b(white|black|asian|hispanic|caucasian)\b",
    "religion": r"\b(christian|catholic|protestant|muslim|jewish|hindu|buddhist)\b",
    "marital status": r"\b(married|divorced|widow(ed)?)\b",
}
_PERSONAL = r"(first|last|full|borrower|customer) ?name|^name$|e ?mail|phone number|street"
_CODED = (
    r"code|type|category|class|purpose|region|state|zip|postcode|sector|industry|naics|branch"
    r"|channel|product|education|occupation|job|status|housing"
)
_MEASURED = r"num|number|count|cnt|years?|months?|days?|amount|amt|rate|ratio|score|balance"
_MOST_CATEGORIES = 254
_MOST_CODES = 60
_MOST_MIXED = 12  # So few values, such as 0, 1, 2 and 3+, are a scale and no damaged numbers.


class Reason(NamedTuple):
    """Why a column is no feature."""

    kind: str
    detail: str = ""


def left_out_as(kind: str, reasons: Mapping[str, Reason | None]) -> list[str]:
    return [name for name, reason in reasons.items() if reason and reason.kind == kind]


def reasons_by_column(
    frame: pl.DataFrame, doubts: Mapping[str, CreditmlError]
) -> dict[str, Reason | None]:
    """Why each column is no feature. The doubts are the reader's."""
    found = parallel_map(lambda one: _why_unusable(one, doubts.get(one.name)), frame.get_columns())
    return dict(zip(frame.columns, found, strict=True))


def _why_unusable(column: pl.Series, doubt: CreditmlError | None) -> Reason | None:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Time, pl.Duration):
        return Reason("unreadable", f"it holds {column.dtype} values")
    filled, distinct = _filled_and_distinct(column)
    if filled.is_empty():
        return Reason("empty")
    if len(distinct) == 1 and len(column) - len(filled) < max(1, 0.01 * len(column)):
        return Reason("constant")
    if attribute := _protected(column.name, distinct):
        return Reason("protected attribute", attribute)
    if column.dtype == pl.Date:
        return Reason("date", "to use it, derive a number from it")
    if is_identifier(filled, len(distinct)) or mentions(column.name, _PERSONAL):
        return Reason("identifier")
    if doubt and (len(distinct) > _MOST_MIXED or distinct.str.contains(LOOKS_LIKE_DATE).any()):
        return Reason("unreadable", str(doubt))
    if values.is_text(column) and len(distinct) > min(_MOST_CATEGORIES, max(20, len(filled) / 2)):
        return _why_not_categories(column, distinct, len(filled))
    return None


def _filled_and_distinct(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    distinct = _distinct(column)
    if not values.is_text(column):
        return column.drop_nulls(), distinct
    if (tidy := values.trimmed(distinct)).equals(distinct):
        return column.drop_nulls(), tidy
    return filled_values(column), tidy.drop_nulls().unique()


def _distinct(column: pl.Series) -> pl.Series:
    """Without null."""
    if column.dtype not in (pl.Float64, pl.Int64):
        return column.unique().drop_nulls()
    numbers = np.sort(column.drop_nulls().to_numpy())  # Several times quicker than Polars.
    return pl.Series(np.append(numbers[:1], numbers[1:][numbers[1:] != numbers[:-1]]))


def filled_values(column: pl.Series) -> pl.Series:
    if values.is_text(column):
        return values.trimmed(column).drop_nulls()
    return column.drop_nulls() if column.has_nulls() else column  # The reader leaves no NaN.


def is_identifier(filled: pl.Series, distinct: int) -> bool:
    """Named like one and varied, or never repeating where a measurement would."""
    if named_as_identifier(filled.name) and distinct > min(_MOST_CODES, len(filled) / 2):
        return True
    if distinct < max(len(filled), 30):
        return False
    if values.is_text(filled):
        return not filled.str.contains(" ").any() and _can_be_categories(filled.head(200))
    if source_type(filled, None) != "integer":
        return False
    low, high = np.quantile(filled.cast(pl.Float64).to_numpy(), [0.25, 0.75])
    repeats_by_chance = (len(filled) / 2) ** 2 / (2 * (high - low + 1))
    return bool(repeats_by_chance > 7 or low >= 1e12)


def named_as_identifier(name: str) -> bool:
    return not name.strip() or (mentions(name, _IDENTIFIER) and not mentions(name, "days|flag"))


def is_coded(column: pl.Series) -> bool:
    """Whether a column must be listed in `data.categorical` to be read as categories."""
    if values.is_text(column):
        return not _can_be_categories(column)
    named = mentions(column.name, f"{_CODED}|id") and not mentions(column.name, _MEASURED)
    if not named or source_type(column, None) != "integer":
        return False
    return 2 < filled_values(column).n_unique() <= _MOST_CODES or mentions(
        column.name, "code|zip|naics"
    )


def special_codes(column: pl.Series) -> list[int]:
    """Values that look like codes for "unknown": small negatives, or nines, set apart."""
    if not column.dtype.is_numeric():
        return []
    numbers = _distinct(column).cast(pl.Float64).to_numpy()
    distinct = np.sort(numbers[np.isfinite(numbers)])
    if len(distinct) < 8:
        return []
    negative, codes = distinct[distinct < 0], []
    if len(negative) <= 3 and (len(distinct) > 20 or (negative < -5).all()):
        codes += [int(code) for code in negative if code in range(-9, 0) or _is_nines(-code)]
    nines = [code for code in distinct[-3:] if _is_nines(code)]
    if nines and distinct[-1] == nines[-1] and nines[0] > 2 * distinct[-1 - len(nines)]:
        codes += map(int, nines)
    return [code for code in codes if (column.cast(pl.Float64) == code).sum() >= 3]


def _is_nines(code: float) -> bool:
    return any(10**digits - code in (1, 2, 3, 4) for digits in range(2, 11))


def _protected(name: str, distinct: pl.Series) -> str | None:
    few = distinct.to_list() if values.is_text(distinct) and len(distinct) <= 12 else []
    for attribute, words in _PROTECTED.items():
        if mentions(name, words) and not mentions(name, "list"):
            return attribute
        found = [one for one in few if re.search(_PROTECTED_VALUES[attribute], one.lower())]
        if len(found) >= (1 if attribute == "marital status" else 2):
            return attribute
    return "sex" if {one.upper() for one in few} == {"M", "F"} else None


def _can_be_categories(column: pl.Series) -> bool:
    try:
        feature_type(column, ())
    except CreditmlError:
        return False
    return True


def _why_not_categories(column: pl.Series, distinct: pl.Series, filled: int) -> Reason:
    if not _can_be_categories(column):
        return Reason("unreadable", "it mixes numbers and text; clean it in [derive]")
    count = f"{len(distinct):,} different values"
    if distinct.str.contains(" ").sum() * 4 > len(distinct):
        return Reason("free text", count)
    return Reason("identifier" if len(distinct) * 2 > filled else "too many categories", count)
