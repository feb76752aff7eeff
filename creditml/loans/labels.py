"""Which loans are bad, and from which day that was known."""

from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.sample import Labels, days, moved
from creditml.backtest.table import Table
from creditml.data import values
from creditml.errors import CreditmlError
from creditml.kernels.arrays import Flags, Ints
from creditml.loans.panel import follow_accounts
from creditml.loans.statuses import Status, read_statuses
from creditml.scenario.durations import is_duration
from creditml.scenario.loans import LoanScenario, Target

_MOST_OPEN = 0.05
_IMMATURE = "outcome not yet known on as_of"


class LoanLabels(NamedTuple):
    """One element for each input row."""

    labels: Labels
    closed: Flags
    bad_later: Flags  # Good over the horizon, and bad after it.


def label_loans(scenario: LoanScenario, table: Table) -> LoanLabels:
    """Label the rows that remain in `table`, and add those with no label to its exclusions."""
    count = len(table.frame)
    known = np.zeros(count, np.int64)
    result = LoanLabels(
        Labels(np.zeros(count), known if scenario.target.timed else None),
        np.zeros(count, bool),
        np.zeros(count, bool),
    )
    if len(table.exclusions.remaining()):
        (_label_snapshots if scenario.target.panel else _label_whole_loans)(scenario, table, result)
    return result


def _label_whole_loans(scenario: LoanScenario, table: Table, result: LoanLabels) -> None:
    target = scenario.target
    rows, statuses = _not_ignored(target, table, table.exclusions.remaining())
    if len(rows) == 0:
        return
    immature = np.zeros(len(rows), bool)
    if scenario.data.date:
        dates = table.dates(scenario.data.date, rows)
        ends = moved(dates, _window(target, table, rows))
        known = _after_lag(target, ends)
        if target.as_of:
            immature = (known > target.as_of).to_numpy()
        if result.labels.known is not None:
            result.labels.known[rows] = days(known)
    _refuse_blanks(target, table, rows, (statuses == Status.MISSING) & ~immature)
    table.exclusions.add(rows[immature], _IMMATURE)
    bad = statuses == Status.BAD
    if target.default_date:
        defaulted = table.dates(target.default_date, rows[bad])
        early = (defaulted < dates.filter(bad)).to_numpy()
        rule = f"A loan cannot default before its date, in {scenario.data.date!r}."
        values.refuse(defaulted, early, rows[bad], rule)
        result.bad_later[rows[bad]] = (defaulted > ends.filter(bad)).to_numpy()
    else:
        _check_few_are_open(statuses[~immature])
        table.exclusions.add(rows[statuses == Status.OPEN], "still open")
    result.labels.target[rows] = bad & ~result.bad_later[rows]
    result.closed[rows] = bad | (statuses == Status.GOOD)


def _label_snapshots(scenario: LoanScenario, table: Table, result: LoanLabels) -> None:
    """A label comes from the account's later rows, also from those that `where` leaves out."""
    target, data, kept = scenario.target, scenario.data, table.exclusions.remaining()
    assert data.group and data.date and target.horizon and result.labels.known is not None
    accounts = table.frame[data.group]
    rows = np.flatnonzero(
        accounts.is_in(accounts.gather(kept).implode(), nulls_equal=True).to_numpy()
    )
    rows, statuses = _not_ignored(target, table, rows)
    if len(rows) == 0:
        return
    dates = table.dates(data.date, rows)
    as_of = target.as_of or dates.max()
    missing = statuses == Status.MISSING
    _refuse_blanks(target, table, rows, missing & (dates <= as_of).to_numpy())
    statuses[missing] = Status.OPEN
    table.exclusions.add(rows[statuses == Status.BAD], "already in default")
    future = follow_accounts(accounts.gather(rows), dates, statuses, rows, target.horizon)
    known = _after_lag(target, future.settled)
    table.exclusions.add(rows[(known > as_of).to_numpy()], _IMMATURE)
    # If the file ends while accounts still run, its last cohorts show only their early endings.
    running = statuses == (Status.OPEN if target.open else Status.GOOD)
    if (running & future.is_latest).any():
        table.exclusions.add(rows[future.cut_short], "horizon ends after the last snapshot")
    table.exclusions.add(rows[future.lost], "history stops inside the horizon")
    result.labels.target[rows], result.labels.known[rows] = future.bad, days(known)
    result.bad_later[rows] = future.bad_later


def _not_ignored(target: Target, table: Table, rows: Ints) -> tuple[Ints, Ints]:
    """The rows that count, and their statuses. Nothing more is read from the others."""
    statuses = read_statuses(target, table.column(target.column, rows))
    ignored = statuses == Status.IGNORE
    table.exclusions.add(rows[ignored], "status in target.ignore")
    return rows[~ignored], statuses[~ignored]


def _refuse_blanks(target: Target, table: Table, rows: Ints, blank: Flags) -> None:
    rule = 'A loan needs a status. To leave blanks out, add "" to target.ignore.'
    values.refuse(table.column(target.column, rows), blank, rows, rule)


def _window(target: Target, table: Table, rows: Ints) -> str | pl.Series:
    """How long after its date a loan's label stops changing."""
    window = target.horizon or target.final_after or "0d"
    if is_duration(window):
        return window
    column = table.column(window, rows)
    months = values.to_numbers(column, rows)
    valid = (months >= 1) & (months <= 1200) & (months == np.floor(months))
    values.refuse(column, ~valid, rows, "target.final_after needs whole months, from 1 to 1,200.")
    return pl.Series(months).cast(pl.Int64).cast(pl.String) + "mo"


def _after_lag(target: Target, dates: pl.Series) -> pl.Series:
    return moved(dates, target.lag) if target.lag else dates


def _check_few_are_open(mature: Ints) -> None:
    still_open = np.count_nonzero(mature == Status.OPEN)
    if still_open > _MOST_OPEN * len(mature):
        raise CreditmlError(
            f"{still_open:,} of the {len(mature):,} mature loans ({still_open / len(mature):.1%}) "
            f"are still open, and the limit is {_MOST_OPEN:.0%}.\nLeaving them out would bias the "
            "bad rate. Set or lengthen target.final_after, or use default_date with a horizon."
        )
