"""Proposing the columns that say which row this is, whose it is and when it was."""

import datetime
from collections.abc import Collection, Mapping
from itertools import pairwise

import polars as pl

from creditml.backtest.leakage.origins import is_scheduled
from creditml.data.words import mentions
from creditml.jobs.drafting.likeness import FEWEST_OWNERS
from creditml.jobs.drafting.profile import filled_values, is_identifier, named_as_identifier

_LOAN = r"loan|listing|application|contract|vertrags\w*|^id$"
_OWNER = (
    r"borrower|customer|cust|client|member|obligor|firm|company|account|acct|party|user ?name"
    rf"|kunden\w*|konto\w*|{_LOAN}"
)
_START = (
    r"issued?|originat\w*|orig|approv\w*|applic\w*|applied|funded|booked|granted|vintage|snapshot"
    r"|report\w*|observ\w*|^(loan |start )?(date|month|period)$"
)
_PLANNED = r"matur\w*|next|due|expir\w*|end|scheduled|planned|first (payment|pymnt)"
_NOT_A_START = rf"{_PLANNED}|birth\w*|dob|earliest|last|closed?|default\w*|paid|off"


def propose_id(columns: list[pl.Series]) -> str | None:
    """An identifier that every row has and no two share. One named so comes first."""
    keys = [
        one.name for one in columns if _different(one) == len(one) and is_identifier(one, len(one))
    ]
    return min(keys, key=lambda name: not named_as_identifier(name), default=None)


def named_owners(identifiers: list[pl.Series]) -> list[str]:
    """Borrowers' and accounts' identifiers that repeat. The first keeps the most rows together."""
    repeats = {}
    for column in identifiers:
        if named_as_identifier(column.name) and mentions(column.name, _OWNER):
            filled = filled_values(column)
            if FEWEST_OWNERS <= (count := filled.n_unique()) < len(filled):
                repeats[column.name] = len(filled) - count
    return sorted(repeats, key=lambda name: -repeats[name])


def repeated_loans(columns: list[pl.Series]) -> tuple[int, str] | None:
    """How many rows repeat the identifier that best tells loans apart, and its name."""
    repeats = [
        (len(column) - count, column.name)
        for column in columns
        if mentions(column.name, _LOAN) and (count := _different(column))
    ]
    return min(repeats) if repeats and min(repeats)[0] else None


def date_candidates(dates: Mapping[str, pl.Series], in_label: Collection[str]) -> list[str]:
    """The columns that could be the row's own date, narrowed as far as the evidence goes."""
    names = [
        name
        for name, column in dates.items()
        if not column.has_nulls() and column.n_unique() > 1 and not mentions(name, _NOT_A_START)
    ]
    names = [name for name in names if mentions(name, _START)] or names
    return [name for name in names if name in in_label] or names


def latest_event(dates: Mapping[str, pl.Series], own: pl.Series) -> tuple[datetime.date, str]:
    """The last date on which the file shows that something happened, and its column.

    The extract is no older. A date too early only leaves out some loans, while one too late would
    count young loans as good, so columns that may hold plans are passed over.
    """
    latest = {own.name: _last_day(own)}
    for name, column in dates.items():
        planned = mentions(name, _PLANNED) or is_scheduled(column, own)
        if column.count() and not planned and not (column > datetime.date.today()).any():
            latest[name] = _last_day(column)
    return max((day, name) for name, day in latest.items() if isinstance(day, datetime.date))


def _last_day(dates: pl.Series) -> datetime.date | None:
    """A few dates that come over a year after all the others are taken for typing mistakes."""
    last = dates.drop_nulls().top_k(dates.count() // 200 + 2).sort().to_list()
    strays = (day for day, following in pairwise(last) if (following - day).days > 366)
    return next(strays, max(last, default=None))


def _different(column: pl.Series) -> int:
    """How many different values a column has, or 0 if it has a blank."""
    filled = filled_values(column)
    return filled.n_unique() if len(filled) == len(column) else 0
