from pathlib import Path

import click

from creditml.cli import console, options


@click.command()
@click.argument("models", nargs=-1, type=options.PATH)
def warmup(models: tuple[Path, ...]) -> None:
    """Compile the kernels ahead of time: all of them, or those that scoring with MODELS needs.

    \b
    Example:
      creditml warmup reports/demo/model.cml
    """
    from creditml.jobs.warmup import warmup as warmup_job

    with console.progress_bars() as progress:
        folder = warmup_job(models, progress)
    console.say(f"The compiled kernels are in {folder}")
