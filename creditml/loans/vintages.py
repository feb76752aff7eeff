"""Cohorts by the date of the loan, and how their defaults build up with age."""

import numpy as np
import polars as pl

from creditml.backtest.sample import Sample, days
from creditml.backtest.table import Table
from creditml.kernels.arrays import Flags, Ints
from creditml.scenario.loans import Target

_OLDEST = 120  # Months.


def cohorts(dates: Ints) -> dict[str, Ints]:
    """The places of the dates in each calendar year, or each quarter if they span under two."""
    step = 3 if np.ptp(dates) < 730 else 12
    starts = _months(dates) // step * step
    return {
        f"{1970 + start // 12}" + f" Q{start % 12 // 3 + 1}" * (step == 3): np.flatnonzero(
            starts == start
        )
        for start in sorted(pl.Series(starts).unique())
    }


def vintages_table(target: Target, table: Table, sample: Sample, bad_later: Flags) -> pl.DataFrame:
    """Each cohort's share in default by month of age, as far as its youngest loan is known."""
    assert target.default_date and target.as_of and sample.dates is not None
    bad = (sample.target > 0) | bad_later
    ages = np.full(len(bad), _OLDEST + 1)
    ages[bad] = _age(sample.dates[bad], days(table.dates(target.default_date, sample.row[bad])))
    offsets, frames = pl.Series([f"{age}mo" for age in range(_OLDEST + 1)]), []
    oldest = min(int(ages[bad].max(initial=0)), _OLDEST)
    for name, rows in cohorts(sample.dates).items():
        youngest = pl.Series(np.full(len(offsets), sample.dates[rows].max())).cast(pl.Date)
        known = youngest.dt.offset_by(offsets).dt.offset_by(target.lag or "0d") <= target.as_of
        reach, weight = min(int(known.sum()), oldest + 1), sample.weight[rows]
        rate = np.bincount(ages[rows], weight, reach)[:reach].cumsum() / weight.sum()
        columns = {"vintage": name, "loans": len(rows), "months": np.arange(reach)}
        frames.append(pl.DataFrame(columns | {"default_rate": rate}))
    return pl.concat(frames)


def _months(dates: Ints) -> Ints:
    calendar = pl.Series(dates).cast(pl.Date).dt
    return (12 * (calendar.year() - 1970) + calendar.month() - 1).cast(pl.Int64).to_numpy()


def _age(start: Ints, end: Ints) -> Ints:
    """The fewest whole months after `start` that reach `end`, as a horizon counts them."""
    first, last = (pl.Series(dates).cast(pl.Date).dt.day().to_numpy() for dates in (start, end))
    return _months(end) - _months(start) + (last > first)
