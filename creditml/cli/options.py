"""Options that several commands take."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)  # A missing file is the job's to report.

threads = click.option(
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    help="Threads for fitting and predicting. [default: all cores]",
)
