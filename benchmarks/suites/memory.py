"""Peak memory of a whole process, and the first run on an empty kernel cache.

The limit is three times the feature matrix, as 8-byte floats, plus 500 MB. Linux only.
"""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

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
        demo = ["demo", "--out", f"{name}/demo"]
        score = ["score", f"{name}/demo/model.cml", f"{name}/demo/loans.parquet"]
        for command in (demo, [*score, "--out", f"{name}/scores.parquet"]):
            cache = os.environ | {"NUMBA_CACHE_DIR": f"{name}/{command[0]}-cache"}
            for turn in ("First", "Second"):
                yield _row(f"{turn} `{command[0]}`", _COMMAND.format(command), env=cache)


def _row(work, code, cells=None, **options):
    start = time.perf_counter()
    peak = int(python("-c", _PEAK + code, **options).split()[-1]) * 1024 / 1e6
    seconds, limit = time.perf_counter() - start, ""
    if cells:
        most = 3 * 8 * cells / 1e6 + 500
        limit = f"{most:,.0f} MB" + (", missed" if peak > most else "")
    return f"| {work} | {seconds:.1f} s | {peak:,.0f} MB | {limit} |"
