"""Peak memory of a whole process, and the first run on an empty kernel cache.

The limit is three times the feature matrix, as 8-byte floats, plus 500 MB, and 1 GB for scoring.
Linux only.
"""

import os
import statistics
import time
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks import loan_book
from benchmarks.loan_book import FEATURES, python, write_book
from benchmarks.shapes import Shape
from creditml.backtest.sample import build_sample
from creditml.backtest.table import prepare_table
from creditml.loans.labels import label_loans
from creditml.loans.leakage import audit_loans
from creditml.scenario.loading import load_scenario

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
_ODD_BOOKS = [
    ("", 5_000, {"reshape": loan_book.widened, "step": "24mo"}),
    (", one of 5,000 categories", 200_000, {"reshape": loan_book.with_postcodes}),
    (", 20 of them 90% blank", 200_000, {"reshape": loan_book.mostly_blank}),
    (", 1% bad", 200_000, {"reshape": loan_book.seldom_bad}),
    (", refitted in each of 45 months", 10_000, {"step": "1mo"}),
]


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
        yield _run(folder, rows)
        yield _audit(folder)
        yield from _scoring(folder, 10 * rows)
        yield _run(folder, 10 * rows)
        for remark, count, options in _ODD_BOOKS:
            yield _run(folder, max(round(count * scale), min(count, 20_000)), remark, **options)
        demo = ["demo", "--out", f"{name}/demo"]
        score = ["score", f"{name}/demo/model.cml", f"{name}/demo/loans.parquet"]
        for command in (demo, [*score, "--out", f"{name}/scores.parquet"]):
            cache = os.environ | {"NUMBA_CACHE_DIR": f"{name}/{command[0]}-cache"}
            for turn in ("First", "Second"):
                yield _row(f"{turn} `{command[0]}`", _COMMAND.format(command), env=cache)


def _run(folder, rows, remark="", **options):
    scenario = write_book(folder, rows, **options)
    columns = len(load_scenario(scenario).data.features)
    command = _COMMAND.format(["run", str(scenario), "--out", f"{folder}/run"])
    return _row(f"`run`, {rows:,} x {columns}{remark}", command, rows * columns)


def _audit(folder):
    """The leakage audit's part of the run before. No library makes the same checks."""
    scenario = load_scenario(folder / "scenario.toml")
    table = prepare_table(scenario, pl.read_parquet(folder / "loans.parquet"))
    labels = label_loans(scenario, table)
    sample = build_sample(scenario, table, labels.labels)
    times = timeit.repeat(lambda: audit_loans(scenario, table, sample, labels), number=1, repeat=3)
    return f"| Its leakage audit alone | {statistics.median(times):.2f} s |  |  |"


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
