"""The command line. A command imports its job only when it runs, so that `--help` is quick."""

import os
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from creditml.cli.console import CompilingNotice
from creditml.errors import CreditmlError
from creditml.version import __version__


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with CompilingNotice():
                return super().invoke(ctx)
        except CreditmlError as error:
            raise click.ClickException(str(error)) from None


def _commands() -> list[click.Command]:
    """Each module here has the command of its name, but for those that the commands share."""
    names = {module.name for module in iter_modules(__path__)} - {"console", "options"}
    return [getattr(import_module(f"{__name__}.{name}"), name) for name in sorted(names)]


@click.group(cls=_Commands, commands=_commands())
@click.version_option(__version__, prog_name="creditml")
def main() -> None:
    """Backtest credit-risk models point in time, and choose the cut-off Z in money.

    \b
    Example:
      creditml demo
    """
    # Jobs keep BLAS on one thread, and starting its others only slows the imports.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Polars would hold freed memory for a second more, just as the largest fits begin.
    # The setting goes last, since a parent process that imported Polars passes on its own.
    inherited = os.environ.get("_RJEM_MALLOC_CONF")
    os.environ["_RJEM_MALLOC_CONF"] = ",".join(filter(None, [inherited, "muzzy_decay_ms:0"]))
