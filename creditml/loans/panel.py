"""What happens to an account in the horizon after each of its snapshots."""

from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.sample import days, moved
from creditml.data import values
from creditml.kernels.arrays import Flags, Ints
from creditml.loans.statuses import Status
from creditml.scenario.durations import parse_duration


class Future(NamedTuple):
    bad: Flags  # The next bad row falls within the horizon.
    bad_later: Flags
    lost: Flags  # The history stops, still open, inside the horizon.
    is_latest: Flags  # The row belongs to the panel's last snapshot.
    cut_short: Flags  # The horizon ends after that snapshot.
    settled: pl.Series  # The horizon's end, or the later date of the row that decides the label.


def follow_accounts(
    accounts: pl.Series, dates: pl.Series, statuses: Ints, rows: Ints, horizon: str
) -> Future:
    """A horizon of whole months counts calendar months, so that 30 April reaches 31 May."""
    months, extra_days = parse_duration(horizon)
    day, last_day = days(dates), days(moved(dates, horizon))
    if extra_days:
        time, end, unit = day, last_day, "day"
    else:
        time = (dates.dt.year().cast(pl.Int64) * 12 + dates.dt.month()).to_numpy()
        end, unit = time + months, "month. For other snapshots, give the horizon in days"
    account = values.key_ranks(accounts, rows)
    keys = (account << 32) + time
    repeated = ~pl.Series(keys).is_first_distinct().to_numpy()
    values.refuse(accounts, repeated, rows, f"A panel has one row for each account and {unit}.")

    # From here on, rows are in order of account and time, with one more that belongs to no account.
    order = np.argsort(keys)
    place, ends = np.empty_like(order), (account << 32) + end
    place[order] = np.arange(len(order))
    keys, owner = keys[order], np.append(account[order], -1)
    status, dated = np.append(statuses[order], Status.BAD), np.append(day[order], 0)
    bad_places = np.flatnonzero(status == Status.BAD)
    next_bad = bad_places[np.searchsorted(bad_places, place, side="right")]
    last_inside = np.searchsorted(keys, ends, side="right") - 1
    bad = next_bad <= last_inside
    # Open at its last row, and that short of the horizon: only a later row shows that it survived.
    gap = ~bad & (status[last_inside] == Status.OPEN) & (keys[last_inside] < ends)
    lost = gap & (owner[last_inside + 1] != account)
    deciding = np.where(bad, next_bad, last_inside + (gap & ~lost))
    settled = pl.Series(np.maximum(last_day, dated[deciding])).cast(pl.Date)
    bad_later, latest = ~bad & (owner[next_bad] == account), time.max()
    return Future(bad, bad_later, lost, time == latest, end > latest, settled)
