from pathlib import Path

import click

from creditml.cli import console, options


@click.command()
@click.argument("scenario", type=options.PATH)
@click.option(
    "--data",
    multiple=True,
    metavar="FILE",
    help="Read this in place of data.path. May be repeated.",
)
@options.folder(None, "reports/<scenario name>")
@options.threads
@options.scheduler
def run(
    scenario: Path,
    data: tuple[str, ...],
    out: Path | None,
    threads: int | None,
    scheduler: str | None,
) -> None:
    """Backtest the models of a SCENARIO file, and write a run folder.

    \b
    Example:
      creditml run scenarios/hmeq.toml --data hmeq.csv
    """
    with console.importing():
        from creditml.jobs.run import run as run_job

    out = out or Path("reports", scenario.stem)
    with console.progress_bars() as progress:
        result = run_job(
            scenario, data or None, out=out, threads=threads, scheduler=scheduler, progress=progress
        )
    console.print_summary(result, out)
