import datetime
import signal
import sys
from pathlib import Path
from typing import Any

import click

from creditml.cli import console, options

_DRIFTED = 3


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--out", type=options.PATH, metavar="FILE", required=True, help="A .parquet or .csv file."
)
@click.option("--date", type=options.DATE, help="The score_date. [default: today]")
@click.option("--no-reasons", is_flag=True, help="Give no reasons for declined loans.")
@click.option("--all-reasons", is_flag=True, help="Give reasons for approved loans too.")
@click.option("--fail-on-drift", is_flag=True, help="On drift, write the scores and exit with 3.")
@click.option(
    "--max-bad-share",
    type=click.FloatRange(0, 1),
    default=0.01,
    show_default=True,
    metavar="SHARE",
    help="Fail if more of the rows than this cannot be read.",
)
@options.scheduler
@options.reading
@options.threads
def score(
    model: Path,
    data: tuple[str, ...],
    out: Path,
    date: datetime.datetime | None,
    no_reasons: bool,
    all_reasons: bool,
    fail_on_drift: bool,
    **settings: Any,
) -> None:
    """Score the rows of the DATA files with a MODEL file, and check them for drift.

    \b
    Example:
      creditml score reports/demo/model.cml tonight.csv --out scores.parquet
    """
    if no_reasons and all_reasons:
        raise click.UsageError("Give --no-reasons or --all-reasons, not both.")
    with console.importing():
        from creditml.jobs.score import score as score_job
        from creditml.report.scoring import summary_lines

    # A scheduler's stop then clears away the unfinished file.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        summary = score_job(
            model,
            data,
            out,
            date.date() if date else None,
            reasons="none" if no_reasons else "all" if all_reasons else "declined",
            needs_drift=fail_on_drift,
            tell=lambda line: console.say(line, err=True),
            **settings,
        )
    finally:
        signal.signal(signal.SIGTERM, before)
    console.say(*summary_lines(summary, str(out)))
    if fail_on_drift and summary["drift"]["alert"]:
        sys.exit(_DRIFTED)
