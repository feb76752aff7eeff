from pathlib import Path

import click

from creditml.cli import options


@click.command()
@click.argument("model", type=options.PATH)
def show(model: Path) -> None:
    """Check a MODEL file, and say what it holds and how its reasons are worked out.

    \b
    Example:
      creditml show reports/demo/model.cml
    """
    from creditml.jobs.show import describe_model

    for line in describe_model(model):
        click.echo(line)
