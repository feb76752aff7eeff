"""Tables as rows of formatted cells."""

from collections.abc import Callable
from typing import NamedTuple

from creditml.report import formats
from creditml.report.findings import Findings, Row, limits


class Cell(NamedTuple):
    text: str
    detail: str = ""  # A smaller line below, such as an interval.


class Grid(NamedTuple):
    headings: list[str]
    rows: list[list[Cell]]
    marked: int | None = None  # The row to highlight.


def figure(row: Row, show: Callable[[float], str], name: str = "value") -> Cell:
    return Cell(show(row[name]), limits(row, show, "" if name == "value" else f"{name}_"))


def account(findings: Findings) -> Grid:
    rows = [
        [
            Cell(row["fate"].capitalize() if row["used"] else f"Left out: {row['fate']}"),
            Cell(formats.count(row["rows"])),
        ]
        for row in findings.rows("account")
    ]
    read = [Cell("Read"), Cell(formats.count(findings.record["rows"]["read"]))]
    return Grid(["Rows", "Count"], [*rows, read], len(rows))
