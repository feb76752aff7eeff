"""Drafting the scenario of a loan book. Each proposal is tried as `run` would try it."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
import polars as pl

from creditml.backtest.leakage.origins import find_label_input, find_later_dates
from creditml.backtest.periods import plan_periods, resolve
from creditml.backtest.sample import Sample, build_sample
from creditml.backtest.table import prepare_table, read_columns
from creditml.data import values
from creditml.data.schema import trace
from creditml.data.sources import Reading, Source
from creditml.errors import CreditmlError, listing
from creditml.features.categories import BLANK
from creditml.jobs.drafting import profile, roles
from creditml.jobs.drafting.draft import LEAK, Draft
from creditml.jobs.drafting.features import drafted_scenario, propose_features
from creditml.jobs.drafting.groups import propose_group
from creditml.jobs.drafting.profile import Reason
from creditml.jobs.drafting.reading import read_all
from creditml.kernels.arrays import Flags, Ints
from creditml.loans.domain import LOANS
from creditml.loans.labels import label_loans
from creditml.loans.leakage import audit_loans
from creditml.loans.statuses import Status, read_statuses
from creditml.loans.vocabulary import flags_good_loans, outcome_named
from creditml.scenario.loans import TIMING_HELP, LoanScenario, Target

_STATUS_KEYS = ("column", "bad", "good", "open", "ignore")
_MOST_SHOWN = 30


def draft_loans(draft: Draft, source: Source) -> None:
    """Complete a draft that holds only what the user gave."""
    _propose(draft, read_all(draft, source))
    _choose_scheme(draft, _leave_out_suspects(draft, source))


def _propose(draft: Draft, reading: Reading) -> None:
    data, target = draft.scenario["data"], draft.scenario["target"]
    statuses = _read_statuses(target, reading.frame[target["column"]])
    counted = statuses != Status.IGNORE
    frame = reading.frame if counted.all() else reading.frame.filter(counted)
    reasons = profile.reasons_by_column(frame.drop(target["column"]), reading.doubts)
    dates = {name: frame[name] for name in profile.left_out_as("date", reasons)}
    bad = statuses[counted] == Status.BAD
    _propose_keys(draft, frame, bad, reasons)
    _propose_date(draft, dates, reading.doubts.values())
    own = None
    if "date" in data:
        own = values.to_dates(frame[data["date"]], np.flatnonzero(counted), data.get("date_format"))
        _propose_as_of(draft, dates, own, bad)
    propose_features(draft, frame, reasons, reading.doubts)
    draft.scenario["backtest"] = {"scheme": "walk_forward" if _is_timed(target) else "kfold"}
    _leave_out_by_origin(draft, dates, own)


def _read_statuses(target: dict[str, Any], column: pl.Series) -> Ints:
    """A flag's 1 is bad by convention, unless its name or its share says that it may be good."""
    lists = Target.model_validate({key: target[key] for key in _STATUS_KEYS if key in target})
    if "bad" in target:
        return read_statuses(lists, column)
    codes, labels = values.to_categories(column)
    counts = dict(zip(labels, np.bincount(codes), strict=True))
    listed = {BLANK, *map(values.label_of, [*lists.open, *lists.ignore])}
    good = map(values.label_of, lists.good or [])
    may_be_good = flags_good_loans(column.name) or {"1", "true"} & set(good)
    for no, yes in (("0", "1"), ("false", "true")):
        is_flag = counts.keys() - listed == {no, yes}
        if is_flag and counts[yes] <= counts[no] and not may_be_good:
            target["bad"] = [1 if yes == "1" else True]
            return read_statuses(lists, column)
    commonest = sorted(counts, key=lambda label: -counts[label])
    lines = [f"  {label[:80]!r}: {counts[label]:,} rows" for label in commonest[:_MOST_SHOWN]]
    if len(counts) > _MOST_SHOWN:
        lines.append(f"  and {len(counts) - _MOST_SHOWN:,} more")
    advice = "Pass --bad VALUE for each bad one."
    if len(counts) > 2:
        advice += " Pass the others with --good, --open (still running) or --ignore."
    question = f"Which values of {column.name!r} mean a bad loan? It holds:"
    raise CreditmlError("\n".join([question, *lines, advice]))


def _propose_keys(
    draft: Draft, frame: pl.DataFrame, bad: Flags, reasons: dict[str, Reason | None]
) -> None:
    data, is_panel = draft.scenario["data"], draft.scenario["target"].get("panel")
    identifiers = [frame[name] for name in profile.left_out_as("identifier", reasons)]
    if "id" not in data and (name := roles.propose_id(identifiers)):
        data["id"] = name
        draft.guesses["data.id"] = "Every row has its own value of this column."
    if "group" not in data:
        propose_group(draft, frame, pl.Series(bad), reasons)
    found = roles.repeated_loans(identifiers)
    if found and "group" in data and "id" not in data and not is_panel:
        earlier = draft.guesses.get("data.group", "")
        draft.guesses["data.group"] = (
            f"{earlier} There is no data.id, since {found[0]:,} rows repeat an earlier "
            f"{found[1]!r}. Each of them counts as a loan."
        ).strip()


def _propose_date(
    draft: Draft, dates: dict[str, pl.Series], doubts: Iterable[CreditmlError]
) -> None:
    data, target = draft.scenario["data"], draft.scenario["target"]
    if "date" in data:
        return
    for doubt in doubts:  # An unread column may be the right one.
        if _is_timed(target) and "data.date_format" in str(doubt):
            raise CreditmlError(f"{doubt}\nOr name the rows' own date with --date.")
    default_date = target.get("default_date")
    in_label = trace(filter(None, [default_date]), draft.scenario["derive"])[1]
    names = roles.date_candidates({n: d for n, d in dates.items() if n != default_date}, in_label)
    if len(names) == 1:
        data["date"] = names[0]
        draft.guesses["data.date"] = "Taken as the date on which each row was decided. Check it."
    elif _is_timed(target):
        found = f"It could be {listing(names or dates)}" if dates else "No column holds dates"
        raise CreditmlError(f"The label's timing needs each row's own date. {found}. Pass --date.")


def _propose_as_of(draft: Draft, dates: dict[str, pl.Series], own: pl.Series, bad: Flags) -> None:
    target = draft.scenario["target"]
    if "as_of" in target or not (_is_timed(target) or target.get("open")):
        return
    if target.get("panel"):
        dates = {}
    elif name := target.get("default_date"):  # Defaults have surely happened, unlike other dates.
        sources = trace([name], draft.scenario["derive"])[1]
        dates = {one: dates[one].set(pl.Series(~bad), None) for one in sources if one in dates}
    target["as_of"], name = roles.latest_event(dates, own)
    draft.guesses["target.as_of"] = (
        f"The latest event in {name!r}. Put the extract's true date here: too early a date leaves "
        "out loans that could be used, and too late a one counts young loans as good."
    )


def _leave_out_by_origin(draft: Draft, dates: dict[str, pl.Series], own: pl.Series | None) -> None:
    """Dates are no features in any case, but a reader should know which ones not to derive from."""
    scenario = _scenario(draft)
    for name in (name for name in dates if name in draft.left_out):
        later = None if own is None else find_later_dates(dates[name], own)
        if sign := find_label_input(name, scenario) or later:
            draft.leave_out(name, Reason(LEAK, sign.evidence))


def _leave_out_suspects(draft: Draft, source: Source) -> Sample:
    """Audit until nothing is found, since a column may find a new partner when another goes."""
    scenario = _scenario(draft)
    table = prepare_table(scenario, read_columns(scenario, source).frame)
    labels = label_loans(scenario, table)
    sample = build_sample(scenario, table, labels.labels)
    while True:
        found = audit_loans(scenario, table, sample, labels).suspects
        suspects = {name: sign.evidence for name, sign in found.items()}
        for name in [] if scenario.target.panel else draft.features:
            if meaning := outcome_named(name):
                suspects.setdefault(name, f"its name suggests {meaning}")
        if not suspects:
            return sample
        for name, evidence in suspects.items():
            draft.leave_out(name, Reason(LEAK, evidence))
        scenario = _scenario(draft)


def _choose_scheme(draft: Draft, sample: Sample) -> None:
    def plan() -> None:
        scenario = _scenario(draft)
        plan_periods(resolve(scenario.backtest, scenario.scheme, sample), LOANS, sample, 0)

    cause = f"A walk-forward needs data.date, and when each outcome was known. {TIMING_HELP}"
    if _is_timed(draft.scenario["target"]):
        try:
            return plan()
        except CreditmlError as error:
            cause = str(error).partition("\n")[0]
    draft.scenario["backtest"] = {"scheme": "kfold"}
    draft.guesses["backtest.scheme"] = f"K-fold is not point in time. {cause}"
    return plan()


def _scenario(draft: Draft) -> LoanScenario:
    return cast(LoanScenario, drafted_scenario(draft))


def _is_timed(target: dict[str, Any]) -> bool:
    return "horizon" in target or "final_after" in target
