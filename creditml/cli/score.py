import datetime
import sys
from pathlib import Path
from typing import Any

import click

from creditml.cli import options


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--out", type=options.PATH, metavar="FILE", required=True, help="A .parquet or .csv file."
)
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), help="The score_date. [default: today]")
@options.reading
@options.threads
def score(
    model: Path,
    data: tuple[str, ...],
    out: Path,
    date: datetime.datetime | None,
    threads: int | None,
    **reading: Any,
) -> None:
    """Score the loans in the DATA files with a MODEL file.

    \b
    Example:
      creditml score reports/demo/model.cml tonight.csv --out scores.parquet
    """
    from creditml.jobs.score import score as score_job

    scores = score_job(
        model, data, out, date.date() if date else None, threads, tell=_tell, **reading
    )
    click.echo(f"Scored {len(scores):,} rows into {out}.")


def _tell(line: str) -> None:
    """A log or an old terminal may take less than Unicode."""
    encoding = sys.stderr.encoding or "ascii"
    click.echo(line.encode(encoding, "backslashreplace").decode(encoding), err=True)
