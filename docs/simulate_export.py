"""Writes the tutorial's files into the current folder. Every loan in them is simulated."""

from pathlib import Path

import polars as pl

from creditml.loans.simulation import simulate_loans


def export(loans: pl.DataFrame, name: str) -> None:
    """As a loan system would: a title line, and units and month names in the values."""
    spelled = loans.with_columns(
        pl.col(pl.Date).dt.strftime("%b-%Y"),
        term=pl.format("{} months", "term"),
        rate=pl.format("{}%", (100 * pl.col("rate")).round(2)),
    )
    Path(name).write_text(f"Simulated loans\n{spelled.write_csv()}")
    print(f"{name}: {len(loans):,} simulated loans")


export(simulate_loans(12_000), "book.csv")

# Other borrowers, moved on in time, so that they come after the book's extract.
later = simulate_loans(54_000, seed=1).with_columns(
    pl.col(pl.Date).dt.offset_by("18mo"), pl.col("loan_id") + 100_000
)
later = later.filter(pl.col("issued").is_between(pl.date(2025, 1, 1), pl.date(2025, 3, 1)))
january, february, march = later.drop("status", "defaulted", "received").partition_by("issued")
export(january, "2025-01-01.csv")
export(february, "2025-02-01.csv")
export(march.with_columns(pl.col("income") / 1000), "2025-03-01.csv")  # A feed changes its unit.
export(later, "outcomes.csv")
