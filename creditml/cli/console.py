"""What commands print: progress on standard error, and results on standard output."""

import atexit
import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from creditml.progress import COMPILING, Progress
from creditml.tasks import task_module

if TYPE_CHECKING:
    from creditml.jobs.result import RunResult
    from creditml.report.grids import Grid


def say(*lines: str, err: bool = False) -> None:
    for line in lines:
        click.echo(_printable(line, sys.stderr if err else sys.stdout), err=err)


def _printable(text: str, stream: TextIO) -> str:
    """A log or an old terminal may take less than Unicode."""
    encoding, plain = stream.encoding or "ascii", text.replace("\N{MINUS SIGN}", "-")
    return plain.encode(encoding, "backslashreplace").decode(encoding)


class CompilingNotice(logging.Handler):
    """Says once why a first run is slow."""

    def __enter__(self) -> None:
        COMPILING.setLevel(logging.INFO)
        COMPILING.addHandler(self)

    def __exit__(self, *_: object) -> None:
        COMPILING.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        COMPILING.removeHandler(self)
        say("Compiling kernels. Later runs will reuse them.", err=True)


@contextmanager
def importing() -> Iterator[None]:
    """Searching the imported modules for garbage, now and at exit, is much of a small job."""
    gc.disable()
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage in a terminal, and a line for each in a log."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    bars = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    stages: dict[str, progress.TaskID] = {}

    def show(stage: str, share: float | None) -> None:
        if stage not in stages:
            for finished in stages.values():
                bars.update(finished, total=1, completed=1)
            stages[stage] = bars.add_task(stage, total=None if share is None else 1)
            if not console.is_terminal:
                console.print(f"{stage}...")
        bars.update(stages[stage], completed=share)

    with bars:
        yield show


def print_summary(result: "RunResult", folder: Path) -> None:
    """The comparison, the verdict and the account of the rows, a sentence to a line."""
    from creditml.report.account import reading_lines
    from creditml.report.findings import Findings

    findings, rows = Findings(result.tables, result.record), result.record["rows"]
    own = task_module("report.{}", findings.scenario["task"])
    _print_grid(own.brief_comparison(findings))
    say(*own.verdict(findings), *(f"Note: {note}" for note in own.cautions(findings)))
    say(
        f"\nRows: {rows['read']:,} read = {rows['tested']:,} tested + "
        f"{rows['labelled'] - rows['tested']:,} trained on only + {rows['excluded']:,} left out."
    )
    for reason in findings.rows("account", used=False):
        say(f"  {reason['rows']:,} left out: {reason['fate']}")
    say(*reading_lines(result.tables), f"Report: {folder / 'report.html'}")


def _print_grid(grid: "Grid") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    first, *others = grid.headings
    columns = [Column(heading, justify="right", overflow="fold") for heading in others]
    table = Table(Column(first, overflow="fold"), *columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in grid.rows:
        table.add_row(*(_printable(cell.text, sys.stdout) for cell in row))
    Console(markup=False, emoji=False, highlight=False).print(table)
