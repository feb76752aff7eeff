from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from creditml.cli import console, options


def _number_or_column(text: str) -> float | str:
    with suppress(ValueError):
        return float(text)
    return text


def _cost(name: str, text: str) -> options.Decorator:
    return click.option(name, type=_number_or_column, metavar="X|COL", help=text)


@click.command()
@click.argument("data", nargs=-1, required=True)
@options.labelling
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
@options.folder(None, "reports/<data name>")
@options.reading
@options.threads
def validate(data: tuple[str, ...], out: Path | None, **keys: Any) -> None:
    """Test PDs made elsewhere against their outcomes in DATA. They are never recalibrated.

    \b
    Example:
      creditml validate scored.csv --target bad --pd pd --grade rating --lgd 0.6 --margin 0.1
    """
    with console.importing():
        from creditml.jobs.validate import validate as validate_job

    out = out or Path("reports", options.data_name(data) or "validation")
    with console.progress_bars() as progress:
        result = validate_job(data, out=out, progress=progress, **keys)
    console.print_summary(result, out)
