"""Reading a clean CSV file of simulated loans.

Our side checks every row and works out each type. The peer is given the schema and checks nothing.
The goal is at most 1.5 times its time, which is a ratio of 0.67.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks import timing
from benchmarks.loan_book import python
from creditml.data.sources import open_source
from creditml.loans.simulation import simulate_loans

_BOOK_ROWS = 250_000
_MEASURE = """
import re, sys, time
from creditml.data.sources import open_source
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before, start = peak(), time.perf_counter()
source = open_source(sys.argv[1])
source.read(source.columns)
print(time.perf_counter() - start, (peak() - before) * 1024 / 1e6)
"""


def table(scale):
    book = simulate_loans(round(_BOOK_ROWS * min(1, 4 * scale)))
    with TemporaryDirectory() as folder:
        path = Path(folder, "loans.csv")
        rows = _write(book, 5_000_000 * scale, path)
        sides = {
            timing.OURS: lambda: _read(path),
            "Polars": lambda: pl.read_csv(path, schema=book.schema),
        }
        same = timing.Quality(
            lambda frame: frame[: len(book)].equals(book), "equal: {}", True, tolerance=0
        )
        work = f"Read {rows:,} x {book.width}, {path.stat().st_size / 1e6:,.0f} MB"
        yield from timing.table([timing.Contest(work, 0.67, sides, same)], repeats=3)
        yield "\n| Rows | Time | Memory added |\n| --- | --- | --- |"
        for wanted in (1_000_000, 10_000_000):
            rows = _write(book, wanted * scale, path)
            seconds, memory = map(float, python("-c", _MEASURE, str(path)).split())
            yield f"| {rows:,} | {seconds:.2f} s | {memory:,.0f} MB |"


def _read(path):
    source = open_source(path)
    return source.read(source.columns)


def _write(book, rows, path):
    """The book over and over, since simulating millions of loans would take most of the time."""
    copies, body = max(1, round(rows / len(book))), book.write_csv(include_header=False).encode()
    with path.open("wb") as file:
        file.write(book.clear().write_csv().encode())
        file.writelines([body] * copies)
    return copies * len(book)
