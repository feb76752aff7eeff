"""The command line. A command imports its job only when it runs, so that `--help` is quick."""

from typing import Any

import click

from creditml.cli.demo import demo
from creditml.cli.init import init
from creditml.cli.run import run
from creditml.cli.score import score
from creditml.errors import CreditmlError
from creditml.version import __version__


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CreditmlError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, commands=[demo, init, run, score])
@click.version_option(__version__, prog_name="creditml")
def main() -> None:
    """Backtest credit-risk models point in time, and choose the cut-off Z in money.

    \b
    Example:
      creditml demo
    """
