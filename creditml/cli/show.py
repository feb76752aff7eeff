from pathlib import Path

import click

from creditml.cli import console, options


@click.command()
@click.argument("model", type=options.PATH)
def show(model: Path) -> None:
    """Check a MODEL file, and say what it holds and how its reasons are worked out.

    \b
    Example:
      creditml show reports/demo/model.cml
    """
    with console.importing():
        from creditml.jobs.show import describe_model

    console.say(*describe_model(model))
