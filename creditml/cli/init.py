import shlex
import sys
from pathlib import Path
from typing import Any

import click

from creditml.cli import options
from creditml.tasks import TASKS


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--target", metavar="COL", required=True, help="The column of outcomes.")
@click.option(
    "--out", type=options.PATH, metavar="FILE", help="The scenario. [default: <data name>.toml]"
)
@click.option("--force", is_flag=True, help="Replace the scenario file if it exists.")
@click.option("--task", type=click.Choice(TASKS), default="loans", show_default=True)
@click.option("--id", metavar="COL", help="Identifies a row. [default: proposed]")
@click.option("--group", metavar="COL", help="A borrower, issuer or stock. [default: proposed]")
@click.option("--date", metavar="COL", help="The row's own date. [default: proposed]")
@click.option("--bad", metavar="VALUE", multiple=True, help="A bad status. Repeat for more.")
@click.option("--good", metavar="VALUE", multiple=True, help="A good status.")
@click.option("--open", metavar="VALUE", multiple=True, help="The status of a running loan.")
@click.option("--ignore", metavar="VALUE", multiple=True, help="A status to leave out.")
@click.option("--default-date", metavar="COL", help="When a bad loan defaulted. May be SQL.")
@click.option("--horizon", metavar="SPAN", help="Of a default or a return, such as 12mo.")
@click.option("--final-after", metavar="SPAN", help="When a label is final. May be a column.")
@click.option("--lag", metavar="SPAN", help="How long a default takes to be recorded.")
@click.option("--as-of", metavar="DATE", help="The extract's date. [default: proposed]")
@click.option("--panel", is_flag=True, default=None, help="Rows are snapshots of accounts.")
@click.option("--lead", is_flag=True, default=None, help="A return ends on its row's date.")
@options.reading
def init(data: tuple[str, ...], target: str, out: Path | None, **keys: Any) -> None:
    """Profile DATA, leave out what leaks the outcome, and write a scenario that runs as it is.

    \b
    Example:
      creditml init loans.csv --target status --bad "Charged Off" --good "Fully Paid"
    """
    from creditml.jobs.init import init as init_job

    out = out or Path(f"{Path(data[0]).name.partition('.')[0] or 'scenario'}.toml")
    summary = init_job(data[0] if len(data) == 1 else data, target, out=out, **keys).summary()
    encoding = sys.stdout.encoding  # A log or an old terminal may take less than Unicode.
    click.echo(summary.encode(encoding, "backslashreplace").decode(encoding))
    click.echo(f"\nWrote {out}. Check it, then: creditml run {shlex.quote(str(out))}")
