import copy
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from creditml.cli import options
from creditml.cli.init import init


def _options_of_init() -> list[click.Parameter]:
    """Those that say how to read a book of loans. Here nothing is proposed."""
    shared = [
        copy.copy(one) for one in init.params if one.name not in ("out", "force", "task", "lead")
    ]
    for option in shared:
        if isinstance(option, click.Option) and option.help:
            option.help = option.help.removesuffix(" [default: proposed]")
    return shared


def _number_or_column(text: str) -> float | str:
    with suppress(ValueError):
        return float(text)
    return text


def _cost(name: str, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, type=_number_or_column, metavar="X|COL", help=text)


@click.command(params=_options_of_init())
@click.option("--pd", metavar="COL", required=True, help="The column of PDs, from 0 to 1.")
@click.option("--grade", metavar="COL", help="The column of grades. [default: a scale of PDs]")
@click.option("--weight", metavar="COL", help="The inverse of each row's chance of being sampled.")
@click.option("--segment", "segments", metavar="COL", multiple=True, help="Show results by this.")
@click.option("--development-auc", type=float, metavar="X", help="The AUC to test against.")
@click.option("--correlation", type=float, metavar="X", help="Of assets. [default: 0.1]")
@_cost("--exposure", "The amount at risk.")
@_cost("--lgd", "The share of it lost on a bad loan.")
@_cost("--margin", "The share of it earned on a good loan.")
@click.option("--realised", metavar="COL", help="A closed loan's net cash.")
@click.option("--z", type=float, metavar="X", help="The cut-off in use.")
@click.option("--out", type=options.PATH, metavar="DIR", help="[default: reports/<data name>]")
@options.threads
def validate(data: tuple[str, ...], out: Path | None, **keys: Any) -> None:
    """Test PDs made elsewhere against their outcomes in DATA. They are never recalibrated.

    \b
    Example:
      creditml validate scored.csv --target bad --pd pd --grade rating --lgd 0.6 --margin 0.1
    """
    from creditml.cli.console import print_summary, progress_bars
    from creditml.jobs.validate import validate as validate_job

    out = out or Path("reports", Path(data[0]).name.partition(".")[0] or "validation")
    with progress_bars() as progress:
        result = validate_job(
            data[0] if len(data) == 1 else data, out=out, progress=progress, **keys
        )
    print_summary(result, out)
