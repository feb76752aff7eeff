"""Tables as rows of formatted cells."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from creditml.report import formats
from creditml.report.findings import Findings, Row, limits

_LIGHTS = {"green": "● pass", "amber": "▲ watch", "red": "■ fail"}


class Cell(NamedTuple):
    text: str
    detail: str = ""  # A smaller line below, such as an interval.
    style: str = ""  # A CSS class: a light (green, amber, red), or `words` for text that wraps.
    shade: float = 0.0  # From 0 to 1, how dark the cell's ground is.


class Grid(NamedTuple):
    headings: list[str]
    rows: list[list[Cell]]
    marked: int | None = None  # The row to highlight.


def figure(row: Row, show: Callable[[float], str], name: str = "value") -> Cell:
    return Cell(show(row[name]), limits(row, show, "" if name == "value" else f"{name}_"))


def light(colour: str | None, detail: str = "") -> Cell:
    """A traffic light, with a shape and a word so that it reads without colour."""
    return Cell(_LIGHTS[colour], detail, colour) if colour else Cell(formats.NOT_AVAILABLE, detail)


def matrix(
    corner: str,
    rows: Sequence[str],
    columns: Sequence[str],
    values: Sequence[Sequence[float | None]],
    show: Callable[[float], str] = formats.count,
) -> Grid:
    """A value for each row and column, darker where it is larger. None leaves a cell empty."""
    largest = max((abs(value or 0) for line in values for value in line), default=0) or 1

    def cell(value: float | None) -> Cell:
        return Cell("") if value is None else Cell(show(value), shade=abs(value) / largest)

    lines = [[Cell(name), *map(cell, line)] for name, line in zip(rows, values, strict=True)]
    return Grid([corner, *columns], lines)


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
