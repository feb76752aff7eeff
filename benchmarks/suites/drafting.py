"""`creditml init` on a CSV file, whole process, against a Polars script that profiles it.

The script tries each column alone for a leak. We also check every row, try pairs of columns, look
for the borrower, and label and split the book as a run would. Quality is the number of columns that
are wrongly kept or left out.
"""

import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.loan_book import FEATURES, python
from benchmarks.scorers import many_loans
from benchmarks.timing import OURS, Contest, Quality

SCRIPT = Path(__file__).parents[1] / "scripts" / "profile_book.py"
_LABEL = ["--target", "status", "--bad", "Charged off", "--good", "Repaid", "--open", "Current"]
_TIMING = ["--default-date", "defaulted", "--horizon", "12mo"]


def contests(scale):
    with TemporaryDirectory() as name:
        yield _contest(Path(name), 5_000, 18)
        yield _contest(Path(name), round(1_000_000 * scale), 18)
        yield _contest(Path(name), round(20_000 * max(scale, 0.25)), 500)


def _contest(folder, rows, width):
    loans, random = many_loans(rows), np.random.default_rng(0)
    kinds = [
        *[lambda: random.normal(size=rows).round(3)] * 3,
        lambda: random.integers(500, size=rows),
        lambda: pl.Series(list("abcdefgh"))[random.integers(8, size=rows)],
    ]
    noise = {f"x{place}": kinds[place % len(kinds)]() for place in range(width - loans.width)}
    data, out = folder / "book.csv", folder / "book.toml"
    loans.with_columns(**noise).write_csv(data)

    def features(*command):
        python(*command)
        return set(tomllib.loads(out.read_text())["data"]["features"])

    command = ["-m", "creditml", "init", data, *_LABEL, *_TIMING, "--out", out, "--force"]
    sides = {
        OURS: lambda: features(*command),
        "Polars": lambda: features(SCRIPT, data, "status", "Charged off", out),
    }
    wrong = Quality(lambda found: len(found ^ {*FEATURES, *noise}), "{} wrong", False, 0)
    return Contest(f"{rows:,} x {width}", 2, sides, wrong)
