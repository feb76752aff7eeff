"""Drafting the scenario of a return forecast. Each proposal is tried as `run` would try it."""

from typing import cast

import polars as pl

from creditml.backtest.periods import plan_periods, resolve
from creditml.backtest.table import prepare_table, read_columns
from creditml.data import values
from creditml.data.sources import Reading, Source
from creditml.data.words import mentions
from creditml.errors import CreditmlError, listing
from creditml.jobs.drafting import profile, roles
from creditml.jobs.drafting.draft import LEAK, Draft
from creditml.jobs.drafting.features import drafted_scenario, propose_features
from creditml.jobs.drafting.profile import Reason
from creditml.jobs.drafting.reading import read_all
from creditml.returns.domain import ReturnBook, looks_like_percent, prepare
from creditml.scenario.returns import ReturnScenario

_STOCK = r"ticker|symbol|stock|permno|gvkey|cusip|isin|sedol|security|asset|company|firm|fund|id"
_DATE = r"date|month|period|yyyymm\w*|day|week|time"
_CLOCK = r"unix|epoch|timestamp"


def draft_returns(draft: Draft, source: Source) -> None:
    """Complete a draft that holds only what the user gave."""
    if "horizon" not in draft.scenario["target"]:
        raise CreditmlError(
            "Over what time is the return? Pass --horizon, such as 1mo. If the return ends on its "
            "row's date, as in most price files, pass --lead too."
        )
    reading = read_all(draft, source, target_is_label=False)
    if "date" not in draft.scenario["data"]:
        _propose_date(draft, reading.frame)
        reading = read_all(draft, source, target_is_label=False)
    _propose_group(draft, reading.frame)
    _propose_features(draft, reading)
    book = _leave_out_suspects(draft, source)
    target, scenario = draft.scenario["target"], book.scenario
    if "percent" not in target and looks_like_percent(book.sample.target, scenario.target):
        target["percent"] = True
        draft.guesses["target.percent"] = "The returns are too large to be shares."
    if not target.setdefault("lead", False):
        draft.guesses["target.horizon"] = (
            "The return is taken to start on its row's date. If it ends there, set lead = true."
        )
    backtest = resolve(scenario.backtest, scenario.scheme, book.sample)
    plan_periods(backtest, book.task, book.sample, scenario.seed)
    draft.scenario["backtest"] = {"start": backtest.start, "step": backtest.step}


def _propose_date(draft: Draft, frame: pl.DataFrame) -> None:
    dates = {column.name: column for column in frame if column.dtype == pl.Date}
    names = roles.date_candidates(dates, ()) or [
        name for name in frame.columns if mentions(name, f"^({_DATE})$")
    ]
    if len(names) != 1:
        found = f"It could be {listing(names or dates)}" if names or dates else "None was found"
        raise CreditmlError(f"A return needs its row's date. {found}. Pass --date.")
    draft.scenario["data"]["date"] = names[0]
    draft.guesses["data.date"] = "Taken as the date on which each row's features were known."


def _propose_group(draft: Draft, frame: pl.DataFrame) -> None:
    """Where dates repeat: the column, named like a stock's, that best tells those rows apart."""
    data = draft.scenario["data"]
    if "group" in data or frame[data["date"]].is_unique().all():
        return
    named = [
        column.name
        for column in frame
        if mentions(column.name, _STOCK)
        and (values.is_text(column) or column.dtype.is_integer())
        and 1 < column.n_unique() <= len(frame) / 2
        and not column.has_nulls()
    ]
    if named:
        data["group"] = max(named, key=lambda name: frame.n_unique([name, data["date"]]))
        draft.guesses["data.group"] = "Dates repeat, and this column seems to name the stock."


def _propose_features(draft: Draft, reading: Reading) -> None:
    target, reasons = draft.scenario["target"], dict[str, Reason | None]()
    for name, reason in profile.reasons_by_column(reading.frame, reading.doubts).items():
        column = reading.frame[name]
        if mentions(name, _CLOCK):
            reason = Reason("date")
        elif reason and reason.kind == "identifier" and _is_amount(column):
            reason = None
        if target.get("lead") or name != target["column"]:
            reasons[name] = reason
    propose_features(draft, reading.frame, reasons, reading.doubts)


def _is_amount(column: pl.Series) -> bool:
    """A volume never repeats, as an id does not, and an index's level is named like one."""
    if column.dtype.is_float() and (column.round() != column).any():
        return True
    return column.dtype.is_numeric() and not profile.named_as_identifier(column.name)


def _leave_out_suspects(draft: Draft, source: Source) -> ReturnBook:
    scenario = cast(ReturnScenario, drafted_scenario(draft))
    book = prepare(scenario, prepare_table(scenario, read_columns(scenario, source).frame))
    for name, sign in book.audit.suspects.items():
        draft.leave_out(name, Reason(LEAK, sign.evidence))
    drafted_scenario(draft)  # Some feature must remain.
    return book
