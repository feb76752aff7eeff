"""Each row's return over the horizon after its date, and the day on which it is known."""

import numpy as np
import polars as pl

from creditml.backtest.sample import Labels, by_date, days, moved
from creditml.backtest.table import Table
from creditml.data import values
from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats, Ints
from creditml.scenario.durations import parse_duration
from creditml.scenario.returns import ReturnScenario, Target

_FRIDAY = 5


def label_returns(scenario: ReturnScenario, table: Table) -> Labels:
    """Rows without a return are added to the table's exclusions."""
    target, rows = scenario.target, table.exclusions.remaining()
    assert scenario.data.date
    dates = table.dates(scenario.data.date, rows)
    ends = offset(dates, target.horizon)
    if not scenario.data.group:
        rule = "An earlier row has that date. For several stocks, name their column in data.group."
        values.refuse(dates, ~dates.is_first_distinct().to_numpy(), rows, rule)
    if may_mean_trading_days(target, dates):
        if target.lead:
            raise CreditmlError(
                f"target.horizon = {target.horizon!r} may mean calendar or trading days, so "
                'target.lead cannot tell which row follows. Write "1w" for 5 trading days, "1mo" '
                "for 21, or whole weeks."
            )
        count = parse_duration(target.horizon).days  # Wait out the longer meaning, with holidays.
        later = dates.dt.add_business_days(count + 1 + count // 20, roll="forward")
        ends = later.zip_with(later > ends, ends)
    if target.lead:
        found, ends = _one_horizon_later(scenario, table, rows, dates)
    else:
        found = values.to_numbers(table.frame[target.column].gather(rows), rows)
    reason = "no return one horizon later" if target.lead else "blank return"
    table.exclusions.add(rows[np.isnan(found)], reason)
    returns, known = np.zeros(len(table.frame)), np.zeros(len(table.frame), np.int64)
    returns[rows], known[rows] = found, days(offset(ends, target.lag) if target.lag else ends)
    return Labels(returns, known)


def offset(dates: pl.Series, span: str, times: int = 1) -> pl.Series:
    """Dates moved by a span."""
    return moved(dates, parse_duration(span).times(times))


def may_mean_trading_days(target: Target, dates: pl.Series) -> bool:
    return target.horizon.endswith("d") and not target.is_one_day and on_weekdays(dates)


def on_weekdays(dates: pl.Series) -> bool:
    """Whether no date is a Saturday or a Sunday, as in an exchange's daily prices."""
    return not (dates.dt.weekday() > _FRIDAY).any()


def _one_horizon_later(
    scenario: ReturnScenario, table: Table, rows: Ints, dates: pl.Series
) -> tuple[Floats, pl.Series]:
    """The column's value in the same stock's later row, and the date by which that row exists.

    A row outside `data.where` still gives its return, or a filter on price would drop the stocks
    that are about to fall through it.
    """
    data, target, frame = scenario.data, scenario.target, table.frame
    assert data.date
    by_month = not parse_duration(target.horizon).days
    every_date = values.parse_dates(frame[data.date], table.schema.date_format)
    stocks = np.zeros(len(frame), np.int64)
    if data.group:
        stocks = values.to_categories(frame[data.group]).codes.astype(np.int64)

    def keys(at: Ints, when: pl.Series) -> Ints:
        when = by_date(when, lambda own: own.dt.month_start()) if by_month else when
        return (stocks[at] << 32) + days(when)

    sources = np.flatnonzero(every_date.is_not_null().to_numpy())
    held = keys(sources, every_date.gather(sources))
    if not np.diff(np.sort(held)).all():  # The filter may be what picks one series.
        sources, held = rows, keys(rows, dates)
        rule = (
            f"An earlier row of the same series has that {'month' if by_month else 'date'}, so "
            "target.lead cannot tell which return follows. Keep one row for each."
        )
        values.refuse(dates, ~pl.Series(held).is_first_distinct().to_numpy(), rows, rule)
    ends, order = offset(dates, target.horizon), np.argsort(held)
    if target.is_one_day and on_weekdays(every_date):  # A weekend is no gap.
        ends = ends.dt.add_business_days(0, roll="forward")
    wanted = keys(rows, ends)
    place = order[np.minimum(np.searchsorted(held[order], wanted), len(held) - 1)]
    matched = held[place] == wanted
    later = sources[place[matched]]
    found, last_days = np.full(len(rows), np.nan), days(ends).copy()
    found[matched] = values.to_numbers(frame[target.column].gather(later), later)
    last_days[matched] = np.maximum(last_days[matched], days(every_date.gather(later)))
    return found, pl.Series(last_days).cast(pl.Date)
