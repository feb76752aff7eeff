"""The one exception that users see, and the wording that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class CreditmlError(ValueError):
    """A problem in the data, the scenario or a model file. The message names cause and fix."""


class FitWarning(UserWarning):
    """A fit finished, with a result that needs care."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote the names for a message, and count those past the first `most`."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or all of them when none is near."""
    by_folded = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {listing(by_folded.values())}."
