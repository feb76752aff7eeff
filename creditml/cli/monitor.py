import datetime
from pathlib import Path
from typing import Any

import click

from creditml.cli import console, options


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("scores", type=options.PATH, nargs=-1, required=True)
@click.option("--outcomes", metavar="FILE", help="Each loan's id and the columns of the label.")
@click.option("--as-of", type=options.DATE, help="The date on which the outcomes were extracted.")
@click.option(
    "--period",
    type=click.Choice(["day", "week", "month", "quarter", "year"]),
    default="month",
    show_default=True,
    help="How to group the score dates.",
)
@options.folder("reports/monitor")
@options.reading
def monitor(
    model: Path,
    scores: tuple[Path, ...],
    outcomes: str | None,
    as_of: datetime.datetime | None,
    out: Path,
    **settings: Any,
) -> None:
    """Report on the SCORES that a MODEL gave: volume, drift and, with outcomes, accuracy.

    \b
    Example:
      creditml monitor model.cml scores/ --outcomes book.csv --as-of 2025-06-30
    """
    if (outcomes is None) != (as_of is None):
        raise click.UsageError("Give --outcomes and --as-of, the date of that extract, together.")
    with console.importing():
        from creditml.jobs.monitor import monitor as monitor_job
        from creditml.report.monitor import cautions, verdict

    tables, record = monitor_job(
        model, scores, out, outcomes, as_of.date() if as_of else None, **settings
    )
    console.say(*verdict(tables, record), *cautions(tables, record))
    console.say(f"Report: {out / 'report.html'}")
