"""Reading simulated loans from clean files and frames.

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
        yield from timing.table(_contests(book, path, scale), repeats=5, patience=16)
        yield "\n| Rows | Time | Memory added |\n| --- | --- | --- |"
        for wanted in (1_000_000, 10_000_000):
            rows = _write(book, wanted * scale, path)
            seconds, memory = map(float, python("-c", _MEASURE, str(path)).split())
            yield f"| {rows:,} | {seconds:.2f} s | {memory:,.0f} MB |"


def one_thread(scale):
    with TemporaryDirectory() as folder:
        book = simulate_loans(round(_BOOK_ROWS * min(1, 4 * scale)))
        yield _long_csv(book, 2_000_000 * scale, Path(folder, "loans.csv"))


def _contests(book, path, scale):
    yield _long_csv(book, 5_000_000 * scale, path)
    long = pl.concat([book] * 4)
    wide = pl.DataFrame({f"x{n}": book[:20_000, 2 + n % 13] for n in range(500)})
    yield _csv(long, path, blank="NA")
    yield _csv(wide, path)
    yield _csv(book[:1_000], path)
    long.write_parquet(parquet := path.with_suffix(".parquet"))
    yield _contest("Parquet", long, parquet, lambda: pl.read_parquet(parquet))
    frame = long.to_pandas()
    yield _contest("pandas", long, frame, lambda: pl.from_pandas(frame).cast(long.schema))
    (short := book[:10_000]).write_excel(sheet := path.with_suffix(".xlsx"))
    yield _contest(
        "Workbook", short, sheet, lambda: pl.read_excel(sheet, schema_overrides=short.schema)
    )


def _long_csv(book, rows, path):
    rows = _write(book, rows, path)
    contest = _contest("CSV", book, path, lambda: pl.read_csv(path, schema=book.schema))
    size = f"{path.stat().st_size / 1e6:,.0f} MB"
    return contest._replace(work=f"CSV, {rows:,} x {book.width}, {size}")


def _csv(book, path, blank=""):
    book.write_csv(path, null_value=blank)
    kind, options = "CSV", {"schema": book.schema}
    if blank:
        kind, options = f"CSV with {blank} for a blank", options | {"null_values": blank}
    return _contest(kind, book, path, lambda: pl.read_csv(path, **options))


def _contest(kind, book, data, peer):
    same = timing.Quality(lambda frame: frame[: len(book)].equals(book), "equal: {}", True, 0)
    sides = {timing.OURS: lambda: _read(data), "Polars": peer}
    return timing.Contest(f"{kind}, {len(book):,} x {book.width}", 0.67, sides, same)


def _read(data):
    source = open_source(data)
    return source.read(source.columns)


def _write(book, rows, path):
    """The book over and over, since simulating millions of loans would take most of the time."""
    copies, body = max(1, round(rows / len(book))), book.write_csv(include_header=False).encode()
    with path.open("wb") as file:
        file.write(book.clear().write_csv().encode())
        file.writelines([body] * copies)
    return copies * len(book)
