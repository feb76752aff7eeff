from pathlib import Path

import click

from creditml.cli import options
from creditml.tasks import TASKS


@click.command()
@click.argument("task", type=click.Choice(TASKS), default="loans")
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    default="reports/demo",
    show_default=True,
    help="The run folder.",
)
@options.threads
def demo(task: str, out: Path, threads: int | None) -> None:
    """Backtest simulated data. The data and its scenario are saved in the run folder.

    \b
    Example:
      creditml demo --out reports/demo
    """
    from creditml.cli.console import print_summary, progress_bars
    from creditml.jobs.demo import demo as demo_job

    with progress_bars() as progress:
        result = demo_job(task, out, threads, progress)
    print_summary(result, out)
