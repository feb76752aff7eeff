"""Options that several commands take."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path, readable=False)  # A missing file is the job's to report.
DATE = click.DateTime(["%Y-%m-%d"])


def _together(*options: Decorator) -> Decorator:
    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def folder(default: str | None, shown: str = "") -> Decorator:
    """`--out DIR`. A command that works out its own default has it `shown` in words."""
    text = f"The folder to write. [default: {default or shown}]"
    return click.option("--out", type=PATH, metavar="DIR", default=default, help=text)


def data_name(data: Sequence[str]) -> str:
    """What an output is named after: the first file, less all its suffixes."""
    return Path(data[0]).name.partition(".")[0]


threads = click.option(
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    help="Threads for fitting and predicting. [default: all cores]",
)

scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Do the work on this Dask scheduler's workers."
)

# The keywords of `open_source`.
reading = _together(
    click.option("--sheet", metavar="NAME", help="A workbook's sheet. [default: the first]"),
    click.option(
        "--header",
        type=click.IntRange(min=0),
        metavar="LINE",
        help="The line of the column names, or 0 if there is none.",
    ),
    click.option("--encoding", metavar="NAME", help="Such as cp1250. [default: detected]"),
    click.option("--separator", metavar="CHAR", help="One character, or tab. [default: detected]"),
    click.option(
        "--decimal", type=click.Choice([".", ","]), metavar="MARK", help="The decimal mark, . or ,"
    ),
    click.option(
        "--dash", type=click.Choice(["zero", "blank"]), help="What a lone dash among numbers means."
    ),
    click.option("--date-format", metavar="FORMAT", help="Such as %d/%m/%Y."),
    click.option(
        "--query", metavar="SQL", help="The query for a SQLite file or a postgresql:// address."
    ),
)

# What a row is, and its label: keys of `[data]` and `[target]`.
labelling = _together(
    click.option("--target", metavar="COL", required=True, help="The column of outcomes."),
    click.option("--id", metavar="COL", help="Identifies a row."),
    click.option("--group", metavar="COL", help="A borrower, issuer or stock."),
    click.option("--date", metavar="COL", help="The row's own date."),
    click.option("--bad", metavar="VALUE", multiple=True, help="A bad status. Repeat for more."),
    click.option("--good", metavar="VALUE", multiple=True, help="A good status."),
    click.option("--open", metavar="VALUE", multiple=True, help="The status of a running loan."),
    click.option("--ignore", metavar="VALUE", multiple=True, help="A status to leave out."),
    click.option("--default-date", metavar="COL", help="When a bad loan defaulted. May be SQL."),
    click.option("--horizon", metavar="SPAN", help="Of a default or a return, such as 12mo."),
    click.option("--final-after", metavar="SPAN", help="When a label is final. May be a column."),
    click.option("--lag", metavar="SPAN", help="How long a default takes to be recorded."),
    click.option("--as-of", metavar="DATE", help="The extract's date."),
    click.option("--panel", is_flag=True, default=None, help="Rows are snapshots of accounts."),
)
