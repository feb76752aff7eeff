"""Sorting a loan's status into bad, good, open or ignored. A label is never guessed."""

import re
from enum import IntEnum

import numpy as np
import polars as pl

from creditml.data import values
from creditml.errors import CreditmlError, listing
from creditml.features.categories import BLANK
from creditml.kernels.arrays import Ints
from creditml.scenario.loans import Target

_BAD_OF_FLAG = {"0": "1", "1": "1", "false": "true", "true": "true"}


class Status(IntEnum):
    BAD = 0
    GOOD = 1
    OPEN = 2
    IGNORE = 3
    MISSING = 4  # A blank that no list names.


def read_statuses(target: Target, column: pl.Series) -> Ints:
    """Each row's Status."""
    codes, labels = values.to_categories(column)
    blanks = {BLANK, *values.BLANK_SPELLINGS}
    meaning = _meanings(target, [label for label in labels if label not in blanks])
    for label in blanks:
        meaning.setdefault(label, meaning.get(BLANK, Status.MISSING))
    statuses = np.array([meaning.get(label, -1) for label in labels], np.int64)[codes]
    if (statuses < 0).any():
        counts = np.bincount(codes[statuses < 0], minlength=len(labels))
        commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        found = [f"  {labels[code][:80]!r}: {counts[code]:,} rows" for code in commonest[:8]]
        more = [f"  and {len(commonest) - 8:,} more"] if len(commonest) > 8 else []
        raise CreditmlError(
            "\n".join(
                [
                    f"Column {column.name!r} has statuses that are in no list of [target]:",
                    *found,
                    *more,
                    "Add each to target.bad, target.good, target.open or target.ignore.",
                ]
            )
        )
    return statuses


def _meanings(target: Target, present: list[str]) -> dict[str, Status]:
    meaning: dict[str, Status] = {}

    def assign(label: str, status: Status) -> None:
        if meaning.setdefault(label, status) != status:
            lists = f"target.{meaning[label].name.lower()} and target.{status.name.lower()}"
            raise CreditmlError(f"The status {label!r} is in both {lists}. Keep it in one.")

    for status in (Status.BAD, Status.GOOD, Status.OPEN, Status.IGNORE):
        for value in getattr(target, status.name.lower()) or []:
            assign(values.label_of(value), status)
    listed = dict(meaning)
    by_loose: dict[str, list[str]] = {}
    for label in listed:
        by_loose.setdefault(_loose(label), []).append(label)
    for label in (label for label in present if label not in listed):
        alike = by_loose.get(_loose(label), [])
        if len({listed[one] for one in alike}) > 1:
            raise CreditmlError(
                f"The status {label!r} could be any of {listing(alike)}, which are in different "
                "lists of [target]. List it as it is spelled."
            )
        if alike:
            assign(label, listed[alike[0]])
    settled = [label for label in present if meaning.get(label) not in (Status.OPEN, Status.IGNORE)]
    is_flag = all(label in _BAD_OF_FLAG for label in settled)
    if target.bad is None and is_flag:
        for label in settled:
            assign(_BAD_OF_FLAG[label], Status.BAD)
    if Status.BAD not in meaning.values() and settled:
        raise CreditmlError(
            f"target.bad must say which statuses are bad. Column {target.column!r} holds "
            f"{listing(present)}."
        )
    unlisted = [label for label in settled if label not in meaning]
    two_valued = len({*map(_loose, settled)}) == 2 or (target.bad is None and is_flag)
    if target.good is None and two_valued and len({*map(_loose, unlisted)}) == 1:
        for label in unlisted:
            assign(label, Status.GOOD)
    return meaning


def _loose(label: str) -> str:
    """Case, spaces and underscores do not count. Signs do: A- is not A."""
    return re.sub(r"[\s_]+", " ", label.casefold())
