import datetime
from pathlib import Path

import click

from creditml.cli import options


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("data", type=options.PATH, nargs=-1, required=True)
@click.option(
    "--out", type=options.PATH, metavar="FILE", required=True, help="A .parquet or .csv file."
)
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), help="The score_date. [default: today]")
@options.threads
def score(
    model: Path,
    data: tuple[Path, ...],
    out: Path,
    date: datetime.datetime | None,
    threads: int | None,
) -> None:
    """Score the loans in the DATA files with a MODEL file.

    \b
    Example:
      creditml score reports/demo/model.cml tonight.csv --out scores.parquet
    """
    from creditml.jobs.score import score as score_job

    scores = score_job(model, data, out, date.date() if date else None, threads)
    click.echo(f"Scored {len(scores):,} rows into {out}.")
