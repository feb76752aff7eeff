import shlex
from pathlib import Path
from typing import Any

import click

from creditml.cli import console, options
from creditml.tasks import TASKS, task_module


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--out", type=options.PATH, metavar="FILE", help="The scenario. [default: <data name>.toml]"
)
@click.option("--force", is_flag=True, help="Replace the scenario file if it exists.")
@click.option("--task", type=click.Choice(TASKS), default="loans", show_default=True)
@options.labelling
@click.option("--lead", is_flag=True, default=None, help="A return ends on its row's date.")
@options.reading
def init(data: tuple[str, ...], target: str, out: Path | None, **keys: Any) -> None:
    """Profile DATA, leave out what leaks the outcome, and write a scenario that runs as it is.

    It proposes --id, --group, --date and --as-of where they are not given.

    \b
    Example:
      creditml init loans.csv --target status --bad "Charged Off" --good "Fully Paid"
    """
    with console.importing():
        from creditml.jobs.init import init as init_job

        task_module("jobs.drafting.{}", keys["task"])

    out = out or Path(f"{options.data_name(data) or 'scenario'}.toml")
    draft = init_job(data[0] if len(data) == 1 else data, target, out=out, **keys)
    console.say(draft.summary())
    console.say(f"\nWrote {out}. Check it, then: creditml run {shlex.quote(str(out))}")
