"""Options that several commands take, and their plain output."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)  # A missing file is the job's to report.
DATE = click.DateTime(["%Y-%m-%d"])

threads = click.option(
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    help="Threads for fitting and predicting. [default: all cores]",
)

_READING = {
    "--sheet": ("NAME", "A workbook's sheet. [default: the first]"),
    "--header": ("LINE", "The line of the column names, or 0 if there is none."),
    "--encoding": ("NAME", "Such as cp1250. [default: detected]"),
    "--separator": ("CHAR", "One character, or tab. [default: detected]"),
    "--decimal": ("MARK", "The decimal mark, . or ,"),
    "--date-format": ("FORMAT", "Such as %d/%m/%Y."),
    "--query": ("SQL", "The query for a SQLite file or a postgresql:// address."),
}
_TYPES = {"--header": click.IntRange(min=0), "--decimal": click.Choice([".", ","])}


def reading(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options of `open_source`."""
    for name, (metavar, text) in reversed(_READING.items()):
        command = click.option(name, type=_TYPES.get(name), metavar=metavar, help=text)(command)
    return command


def say(line: str, err: bool = False) -> None:
    """A log or an old terminal may take less than Unicode."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "ascii"
    click.echo(line.encode(encoding, "backslashreplace").decode(encoding), err=err)
