"""Peak memory of a whole process, and the first run on an empty kernel cache.

The limit is three times the feature matrix, as 8-byte floats, plus 500 MB, and 1 GB for scoring.
Linux only.
"""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.loan_book import FEATURES, python, write_book
from benchmarks.shapes import Shape

_PEAK = """
import atexit, re
status = lambda: open("/proc/self/status").read()
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status())[1]))
"""
_FIT = """
from benchmarks.shapes import Shape, simulate
from creditml.models import *
{}.fit(*simulate({!r}))
"""
_COMMAND = "from creditml.cli import main; main({!r})"


def table(scale):
    yield "| Work | Time | Peak | Limit |"
    yield "| --- | --- | --- | --- |"
    for columns in (12, 72):
        shape = Shape(1_000_000, columns, 0.1).scaled(scale)
        for model in ("LogisticRegression()", "GradientBoostingClassifier(n_estimators=200)"):
            work = f"Simulate {shape.rows:,} x {columns}, and fit `{model.partition('(')[0]}`"
            yield _row(work, _FIT.format(model, shape), shape.rows * columns)
    with TemporaryDirectory() as name:
        folder, rows = Path(name), round(1_000_000 * scale)
        run = ["run", str(write_book(folder, rows)), "--out", f"{name}/run"]
        work = f"`run`, {rows:,} x {len(FEATURES)}"
        yield _row(work, _COMMAND.format(run), rows * len(FEATURES))
        yield from _scoring(folder, 10 * rows)
        demo = ["demo", "--out", f"{name}/demo"]
        score = ["score", f"{name}/demo/model.cml", f"{name}/demo/loans.parquet"]
        for command in (demo, [*score, "--out", f"{name}/scores.parquet"]):
            cache = os.environ | {"NUMBA_CACHE_DIR": f"{name}/{command[0]}-cache"}
            for turn in ("First", "Second"):
                yield _row(f"{turn} `{command[0]}`", _COMMAND.format(command), env=cache)


def _scoring(folder, rows):
    """The book that was just run, repeated."""
    loans = pl.scan_parquet(folder / "loans.parquet").select("loan_id", *FEATURES)
    tonight = pl.concat([loans] * 10)
    tonight.sink_parquet(folder / "tonight.parquet")
    tonight.sink_csv(folder / "tonight.csv")
    for name, *options in (
        ["tonight.parquet", "--no-reasons"],
        ["tonight.parquet"],
        ["tonight.csv", "--no-reasons"],
    ):
        files = [f"{folder}/run/models/boosting.cml", f"{folder}/{name}"]
        command = ["score", *files, "--out", f"{folder}/scores.parquet", *options]
        work = f"`score {' '.join([name, *options])}`, {rows:,} loans"
        yield _row(work, _COMMAND.format(command), most=1000)


def _row(work, code, cells=None, most=None, **options):
    start = time.perf_counter()
    peak = int(python("-c", _PEAK + code, **options).split()[-1]) * 1024 / 1e6
    seconds, limit = time.perf_counter() - start, ""
    if most := most or (cells and 3 * 8 * cells / 1e6 + 500):
        limit = f"{most:,.0f} MB" + (", missed" if peak > most else "")
    return f"| {work} | {seconds:.1f} s | {peak:,.0f} MB | {limit} |"
