"""Progress on standard error, and a run's results on standard output."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table

from creditml.jobs.result import RunResult
from creditml.progress import Progress
from creditml.report.account import reading_lines
from creditml.report.findings import Findings
from creditml.tasks import task_module


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage in a terminal, and a line for each in a log."""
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


def print_summary(result: RunResult, folder: Path) -> None:
    console = Console(markup=False, emoji=False, highlight=False)

    def printable(text: str) -> str:
        """A log or an old terminal may take less than Unicode."""
        encoded = text.replace("\N{MINUS SIGN}", "-").encode(console.encoding, "backslashreplace")
        return encoded.decode(console.encoding)

    findings = Findings(result.tables, result.record)
    own = task_module("report.{}", findings.scenario["task"])
    grid = own.brief_comparison(findings)
    first, *others = grid.headings
    columns = [Column(heading, justify="right", overflow="fold") for heading in others]
    table = Table(Column(first, overflow="fold"), *columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in grid.rows:
        table.add_row(*(printable(cell.text) for cell in row))
    console.print(table)
    for sentence in [*own.verdict(findings), *(f"Note: {note}" for note in own.cautions(findings))]:
        console.print(printable(sentence))
    rows = result.record["rows"]
    console.print(
        f"\nRows: {rows['read']:,} read = {rows['tested']:,} tested + "
        f"{rows['labelled'] - rows['tested']:,} trained on only + {rows['excluded']:,} left out."
    )
    for reason in findings.rows("account", used=False):
        console.print(printable(f"  {reason['rows']:,} left out: {reason['fate']}"))
    for line in reading_lines(result.tables):
        console.print(printable(line))
    console.print(printable(f"Report: {folder / 'report.html'}"), soft_wrap=True)
