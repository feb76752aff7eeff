from pathlib import Path

import click

from creditml.cli import console, options
from creditml.tasks import TASKS


@click.command()
@click.argument("task", type=click.Choice(TASKS), default="loans")
@options.folder("reports/demo")
@options.threads
def demo(task: str, out: Path, threads: int | None) -> None:
    """Backtest simulated data. The data and its scenario are saved in the run folder.

    \b
    Example:
      creditml demo --out reports/demo
    """
    with console.importing():
        from creditml.jobs.demo import demo as demo_job

    with console.progress_bars() as progress:
        result = demo_job(task, out, threads, progress)
    console.print_summary(result, out)
