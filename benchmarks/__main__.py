"""Print our time, each peer's, the ratio and the quality, as Markdown."""

import os
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import click

from benchmarks import timing

SUITES = [module.name for module in iter_modules([Path(__file__).parent / "suites"])]


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option("--repeats", default=3, show_default=True, help="Timed turns for each side.")
@click.option("--scale", default=1.0, show_default=True, help="Multiplies every row count.")
@click.option(
    "--patience", default=60.0, show_default=True, help="Seconds after which a row starts no turn."
)
def main(suites, repeats, patience, scale):
    """Run the SUITES (default: all). Keep the cores free of other work meanwhile."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Whole processes are timed with bytecode.
    for name in suites or SUITES:
        suite = import_module(f"benchmarks.suites.{name}")
        click.echo(f"\n### {suite.__doc__.splitlines()[0].rstrip('.')}\n")
        if hasattr(suite, "contests"):
            lines = timing.table(suite.contests(scale), repeats, patience)
        else:
            lines = suite.table(scale)
        for line in lines:
            click.echo(line)


main()
