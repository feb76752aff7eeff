"""The tables of docs/performance.md. Each follows a heading that ends in its suite's name."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


def find_table(text, suite):
    """A match whose groups are the suite's table, and the notes under it."""
    return re.search(rf"(?m)^#+ .*\(`{suite}`\)\n\n((?:\|.*\n|\n(?=\|))+)((?:(?!#).*\n)*)", text)


def replace_table(suite, lines):
    text = PAGE.read_text(encoding="utf-8")
    if not (found := find_table(text, suite)):
        raise SystemExit(f"{PAGE} has no heading that ends in (`{suite}`) with a table under it.")
    table = "\n".join(lines) + "\n"
    PAGE.write_text(text[: found.start(1)] + table + text[found.end(1) :], encoding="utf-8")
