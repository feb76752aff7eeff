"""The words in a column's name, however it is spelt: ChgOffDate, chg_off_date, CHG OFF DATE."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def mentions(name: str, pattern: str) -> bool:
    """Whether whole words of the name match a lower-case pattern, with spaces between words."""
    return re.search(rf"\b(?:{pattern})\b", " ".join(_WORD.findall(name)).lower()) is not None
