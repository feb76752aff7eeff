"""Drift from Python, and `creditml monitor` as a whole process."""

import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.loan_book import python
from benchmarks.scorers import many_loans, save_ours
from benchmarks.timing import OURS, Contest, Quality, distance_from
from creditml.jobs.score import score
from creditml.loans.simulation import AS_OF, simulate_loans
from creditml.scoring import drift

SCRIPT = Path(__file__).parents[1] / "scripts" / "monitor_scores.py"
_MONTHS = 12


def contests(scale):
    yield _drift(round(1_000_000 * scale), 12)
    yield _drift(1_000, 500)
    with TemporaryDirectory() as name:
        model = save_ours(folder := Path(name), simulate_loans(20_000, seed=1))
        yield _monitor(folder / "small", model, 1_000)
        yield _monitor(folder / "large", model, round(200_000 * scale))


def one_thread(scale):
    yield _drift(round(1_000_000 * scale), 12)


def _drift(rows, width):
    """The count in each of ten bins, and of blanks, for each column."""
    random = np.random.default_rng(0)
    columns = np.where(random.random((width, rows)) < 0.05, np.nan, random.random((width, rows)))
    edges = (np.arange(1, 10) / 10).tolist()
    reference = {"edges": edges, "range": [0.0, 1.0]}
    frame = pl.DataFrame(list(columns), nan_to_null=True)
    bins = [-np.inf, *edges, np.inf]

    def by_numpy():
        counts = np.array([np.histogram(column, bins)[0] for column in columns])
        return np.column_stack([counts, rows - counts.sum(axis=1)])

    def by_polars():
        counts = frame.select(pl.all().hist(bins)).to_numpy().T
        return np.column_stack([counts, frame.null_count().row(0)])

    sides = {
        OURS: lambda: np.array([drift.tally(reference, column)[:-1] for column in columns]),
        "NumPy": by_numpy,
        "Polars": by_polars,
    }
    return Contest(f"Bins of drift, {rows:,} x {width}", 2, sides, distance_from(by_numpy()))


def _monitor(folder, model, each):
    """Every loan has matured, so that both sides judge the same ones."""
    (scores := folder / "scores").mkdir(parents=True)
    loans = many_loans(round(1.2 * _MONTHS * each))
    loans = loans.filter(pl.col("issued").dt.offset_by("15mo") <= AS_OF)
    loans = loans.sample(_MONTHS * each, shuffle=True, seed=0)
    loans.write_parquet(outcomes := folder / "book.parquet")
    for month, batch in enumerate(loans.iter_slices(each), 1):
        batch.write_parquet(data := folder / "batch.parquet")
        date = datetime.date(2023, month, 1)
        score(model, [data], scores / f"{date}.parquet", date, reasons="none")

    def pooled_auc(out):
        return pl.read_parquet(out / "outcomes.parquet").filter(period="all")["auc"].item()

    def ours():
        given = ["--outcomes", outcomes, "--as-of", AS_OF, "--out", folder / "ours"]
        python("-m", "creditml", "monitor", model, scores, *given)
        return folder / "ours"

    def script():
        python(SCRIPT, scores, outcomes, folder / "script")
        return folder / "script"

    quality = Quality(pooled_auc, "AUC {:.4f}", True, 1e-3)
    work = f"`monitor`, {_MONTHS} months of {each:,} scores, with outcomes"
    return Contest(work, 2, {OURS: ours, "Polars and scikit-learn": script}, quality)
