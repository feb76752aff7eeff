"""Matching a column's name loosely: `Loan Status ` stands for `loan_status`."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from creditml.errors import CreditmlError, listing


@lru_cache(2**14)
def loose(name: str) -> str:
    """The name without its case, and with one space for each run of spaces, _ . and -."""
    return re.sub(r"[\s_.-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def find(name: str, columns: Sequence[str], where: str) -> str | None:
    """The column that a name stands for, if any. An exact match comes first."""
    found = [name] * columns.count(name) or [one for one in columns if loose(one) == loose(name)]
    if len(set(found)) > 1:
        raise CreditmlError(
            f"{name!r} could be any of {listing(found)} in {where}. Spell it as the file does."
        )
    if len(found) > 1:
        raise CreditmlError(f"{where} has two columns named {found[0]!r}. Rename one.")
    return found[0] if found else None
