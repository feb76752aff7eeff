"""The agencies' long-term scales, as notches from 1 (AAA) to 22 (default)."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.data import values
from creditml.kernels.arrays import Floats, Ints

UNRATED, LAST_INVESTMENT_GRADE, DEFAULT = 0, 10, 22
_UNKNOWN, _SHORT_TERM = -1, -2
_LETTERS = ("AA", "A", "BBB", "BB", "B", "CCC")
_MOODYS_LETTERS = ("Aa", "A", "Baa", "Ba", "B", "Caa")


def _scale(top: str, letters: tuple[str, ...], steps: tuple[str, ...], low: str) -> list[str]:
    return [top, *(letter + step for letter in letters for step in steps), low, "C", "D"]


# Each scale's symbols, from notch 1.
SCALES = {
    "sp": _scale("AAA", _LETTERS, ("+", "", "-"), "CC"),
    "fitch": _scale("AAA", _LETTERS, ("+", "", "-"), "CC"),
    "moodys": _scale("Aaa", _MOODYS_LETTERS, ("1", "2", "3"), "Ca"),
    "dbrs": _scale("AAA", _LETTERS, (" (high)", "", " (low)"), "CC"),
}
GRADES = ("AAA", *_LETTERS, "CC", "C", "D")  # Letter grades: the notches without their steps.
_GRADE_OF_NOTCH = np.array([-1, *(GRADES.index(one.rstrip("+-")) for one in SCALES["sp"])])
# Symbols are compared in capitals and without spaces.
_NOTCHES = {
    **{letter.upper(): 3 * place for place, letter in enumerate(_MOODYS_LETTERS, 1)},
    **{
        symbol.upper().replace(" ", ""): notch
        for symbols in SCALES.values()
        for notch, symbol in enumerate(symbols, 1)
    },
    **{f"{letter}({step})": notch for letter, notch in (("CC", 20), ("C", 21))
       for step in ("HIGH", "LOW")},
    **dict.fromkeys(("CC+", "CC-"), 20),
    **dict.fromkeys(("SD", "RD"), DEFAULT),
    **dict.fromkeys(("", "NR", "WR", "WD", "NOTRATED", "UNRATED", "WITHDRAWN"), UNRATED),
}  # fmt: skip
_SHORT = r"A-[123]\+?|P-?[123]|PRIME-?[123]|F-?[123]\+?|R-[1-5](?:\((?:HIGH|MIDDLE|MID|LOW)\))?|NP"
_VIEW = r"STABLE|STA|STB|POSITIVE|POS|NEGATIVE|NEG|DEVELOPING|DEV|EVOLVING"
_WATCH = r"(?:CREDIT|RATING|ON)?WATCH|OUTLOOK|TREND|UNDERREVIEW|RUR|RW[NPE]|CW"
_WORDS = rf"(?:{_VIEW}|{_WATCH}|SF|EXP|PRELIM|HYB|PI|U)+"
# B, C and D are short-term ratings too, but only after an outlook can they be told from a split.
_ENDING = rf"/(?:{_SHORT}|--|NR|(?:{_WORDS}|--)/[BCD])"
_MARK = re.compile(rf"^\(P\)|(?:[/,;]?(?:\*[+-]?|\({_WORDS}\)|{_WORDS})|{_ENDING})$")
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}", "----")
_LONGEST = 60
_NEAR = 3  # Notches: one letter grade.


class Rated(NamedTuple):
    notches: Ints  # UNRATED for a row with no rating.
    scale: str  # The one that most rows are plainly on.


def read_ratings(column: pl.Series, rows: Ints) -> Rated:
    """Any mix of the four scales. `rows` are the values' places in the input."""
    codes, labels = values.to_categories(column, values.BLANK_SPELLINGS)
    symbols = [_bare(label) for label in labels]
    notches = np.array([_notch(symbol) for symbol in symbols], np.int64)[codes]
    rule = "That is a short-term rating, which has no notch. Give the long-term rating."
    values.refuse(column, notches == _SHORT_TERM, rows, rule)
    rule = (
        "It must be one long-term rating of S&P, Moody's, Fitch or DBRS, such as BBB-, Baa3 or "
        "BBB (low), or else blank, NR, WR or WD. Correct it, or leave the row out with data.where."
    )
    values.refuse(column, notches == _UNKNOWN, rows, rule)
    return Rated(notches, _commonest_scale(symbols, np.bincount(codes, minlength=len(labels))))


def holds_ratings(column: pl.Series) -> bool:
    """Whether a column is ratings too. A, B and C alone could be any classes."""
    if not values.is_text(column) or column.n_unique() > 500:
        return False
    symbols = {_bare(label) for label in values.trimmed(column.unique()).drop_nulls()}
    rated = {symbol for symbol in symbols if _notch(symbol) > 0}
    return len(rated) > 0.8 * len(symbols) and any(re.match("[A-C]{2}", one) for one in rated)


def above_boundary(notches: Ints) -> Floats:
    """What an ordinal model learns: the notches above the line between BBB- and BB+.

    Far ones count for less, so that a few defaults or AAAs do not bend the fit near the line.
    """
    distance = LAST_INVESTMENT_GRADE + 0.5 - notches.astype(np.float64)
    return _NEAR * np.arcsinh(distance / _NEAR)


def letter_grades(notches: Ints) -> Ints:
    """Each notch's place in GRADES."""
    return _GRADE_OF_NOTCH[notches]


def spell(notches: Ints, scale: str) -> pl.Series:
    return pl.Series([None, *SCALES[scale]])[notches]


def _bare(label: str) -> str:
    """Without marks of watch, outlook and the like."""
    symbol = "".join(label[:_LONGEST].translate(_DASHES).upper().split())
    while symbol not in _NOTCHES and (shorter := _MARK.sub("", symbol)) not in (symbol, ""):
        symbol = shorter
    steps = {"H": "(HIGH)", "HIGH": "(HIGH)", "L": "(LOW)", "LOW": "(LOW)"}
    found = re.fullmatch(r"([ABC]+)\(?(HIGH|LOW|H|L)\)?", symbol)
    return found[1] + steps[found[2]] if found else symbol


def _notch(symbol: str) -> int:
    return _NOTCHES.get(symbol, _SHORT_TERM if re.fullmatch(_SHORT, symbol) else _UNKNOWN)


def _commonest_scale(symbols: list[str], counts: Ints) -> str:
    votes = Counter({"sp": 0})
    for symbol, count in zip(symbols, counts, strict=True):
        if re.search(r"\d|^[BC]A", symbol):
            votes["moodys"] += count
        elif "(" in symbol:
            votes["dbrs"] += count
        elif re.search("[+-]|BB|CC", symbol):
            votes["sp"] += count if symbol[-1] in "+-" else count / 4  # DBRS shares the others.
    return votes.most_common(1)[0][0]
