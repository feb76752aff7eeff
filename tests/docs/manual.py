"""The manual's pages, as sections, tables and blocks of code."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {path.stem: path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")}


def sections(page):
    """The text under each second-level heading."""
    _, *parts = re.split(r"^## (.*)\n", PAGES[page], flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def rows(text):
    """The cells of each row in the text's first table, less its header."""
    table = re.search(r"(^\|.*\n)+", text, re.M)
    lines = table[0].splitlines()[2:] if table else []
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def names(cell):
    return re.findall(r"`(.+?)`", cell)


def entries(text):
    """Each name in a table's first column, with the other cells of its row."""
    listed = [(name, others) for first, *others in rows(text) for name in names(first)]
    assert len(dict(listed)) == len(listed), "A name stands in two rows."
    return dict(listed)


def blocks(text):
    """Each fenced block's language and content."""
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M)
