"""Print our time, each peer's, the ratio and the quality, as Markdown."""

import os
import subprocess
import sys

import click

from benchmarks import page
from benchmarks.suite import ONE_THREAD, SUITES


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice([*SUITES, ONE_THREAD]))
@click.option("--repeats", default=3, show_default=True, help="Timed turns for each side.")
@click.option("--scale", default=1.0, show_default=True, help="Multiplies every row count.")
@click.option(
    "--patience", default=8.0, show_default=True, help="Seconds after which a row starts no turn."
)
@click.option("--write", is_flag=True, help="Also put the tables in docs/performance.md.")
def main(suites, repeats, patience, scale, write):
    """Run the SUITES (default: all). Keep the cores free of other work meanwhile.

    `one_thread` runs the main rows of the other suites that are named, or of all, on one core.
    """
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Whole processes are timed with bytecode.
    failed, others = [], [name for name in suites if name != ONE_THREAD] or SUITES
    for name in suites or [*SUITES, ONE_THREAD]:
        click.echo(f"\n### {name}\n")
        lines = _table([name, scale, repeats, patience, *others], pinned=name == ONE_THREAD)
        if lines is None:
            failed.append(name)
        elif write and lines:
            page.replace_table(name, lines)
    if failed:
        raise click.ClickException(f"These suites failed: {', '.join(failed)}.")


def _table(arguments, pinned):
    """Run a suite in a process of its own, where no other suite's peers have started threads."""
    pin = (lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) if pinned else None
    command = [sys.executable, "-u", "-m", "benchmarks.suite", *map(str, arguments)]
    lines = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=pin) as process:
        for line in process.stdout:
            click.echo(line, nl=False)
            lines.append(line.rstrip())
    return None if process.returncode else lines


main()
