"""Drafting the scenario of a list of ratings. Each proposal is tried as `run` would try it."""

from typing import cast

import numpy as np
import polars as pl

from creditml.backtest.periods import plan_periods, resolve
from creditml.backtest.table import prepare_table, read_columns
from creditml.data import values
from creditml.data.sources import Reading, Source
from creditml.data.words import mentions
from creditml.errors import CreditmlError
from creditml.jobs.drafting import profile, roles
from creditml.jobs.drafting.draft import LEAK, Draft
from creditml.jobs.drafting.features import drafted_scenario, propose_features
from creditml.jobs.drafting.likeness import find_owner
from creditml.jobs.drafting.profile import Reason
from creditml.jobs.drafting.reading import read_all
from creditml.ratings.domain import prepare
from creditml.ratings.leakage import AGENCY, rating_named
from creditml.ratings.scales import UNRATED, holds_ratings, read_ratings
from creditml.scenario.ratings import RatingScenario

_OWNER = (
    r"(issuer|company|corporation|corp|co|firm|entity|obligor|borrower|organi[sz]ation"
    r"|counterparty|customer|client)"
)
_NAME = rf"^({_OWNER}|({_OWNER} |short |long |legal )?name|conm)$"
_CODE = (
    rf"ticker|symbol|tic|cik|gvkey|permno|permco|lei|isin|cusip|sedol|ric"
    rf"|^{_OWNER} ?(id|code|key|no|number)$"
)
_AGENCIES = r"(?i)moody|fitch|dbrs|s ?& ?p|standard (&|and) poor|egan"
_FEWEST_ISSUERS = 10


def draft_ratings(draft: Draft, source: Source) -> None:
    """Complete a draft that holds only what the user gave."""
    _propose(draft, read_all(draft, source))
    frame = read_columns(drafted_scenario(draft), source).frame
    while True:  # A column may find a new partner when another goes.
        scenario = cast(RatingScenario, drafted_scenario(draft))
        book = prepare(scenario, prepare_table(scenario, frame))
        if not book.audit.suspects:
            break
        for name, sign in book.audit.suspects.items():
            draft.leave_out(name, Reason(LEAK, sign.evidence))
    plan_periods(resolve(scenario.backtest, "kfold", book.sample), book.task, book.sample, 0)


def _propose(draft: Draft, reading: Reading) -> None:
    frame, target = reading.frame, draft.scenario["target"]["column"]
    notches = read_ratings(frame[target], np.arange(len(frame))).notches
    rated = frame.filter(notches != UNRATED)
    reasons = profile.reasons_by_column(frame.drop(target), reading.doubts)
    reasons = {name: _why_not_for_unrated(frame[name]) or why for name, why in reasons.items()}
    _propose_keys(draft, rated, pl.Series(notches[notches != UNRATED]), reasons)
    dates = roles.date_candidates(
        {name: rated[name] for name in profile.left_out_as("date", reasons)}, ()
    )
    dates = [name for name in dates if mentions(name, "rating|rated")] or dates
    if len(dates) == 1 and "date" not in draft.scenario["data"]:
        draft.scenario["data"]["date"] = dates[0]
        draft.guesses["data.date"] = "Taken as each rating's date, to find an issuer's latest."
    propose_features(draft, frame, reasons, reading.doubts)
    draft.scenario["backtest"] = {"scheme": "kfold"}


def _why_not_for_unrated(column: pl.Series) -> Reason | None:
    """What names an issuer, or exists only with a rating, cannot rate another issuer."""
    name = column.name
    if mentions(name, AGENCY) or _names_agencies(column):
        return Reason("agency", "an unrated issuer has none")
    is_label = values.is_text(column) or column.dtype.is_integer()
    if is_label and mentions(name, f"{_NAME}|{_CODE}"):
        return Reason("identifier")
    if column.dtype == pl.Date:
        return None
    if holds_ratings(column):
        return Reason(LEAK, "it holds ratings, which an unrated issuer lacks")
    if rating_named(name) or mentions(name, "outlook|watch"):
        return Reason(LEAK, "its name suggests that it comes with a rating")
    return None


def _names_agencies(column: pl.Series) -> bool:
    if not values.is_text(column):
        return False
    distinct = profile.filled_values(column.unique())
    return bool(distinct.str.contains(_AGENCIES).sum() * 2 > len(distinct))


def _refuse_issuer_with_blanks(column: pl.Series) -> None:
    """Passing it over would put an issuer's rows on both sides of a split."""
    filled = profile.filled_values(column)
    if _FEWEST_ISSUERS <= filled.n_unique() < len(filled) < len(column):
        raise CreditmlError(
            f"Column {column.name!r} seems to name the issuer, but is blank in "
            f"{len(column) - len(filled):,} of the rated rows. Splits must keep an issuer's "
            "rows together, so fill it in, or pass another column as --group."
        )


def _propose_keys(
    draft: Draft, rated: pl.DataFrame, notches: pl.Series, reasons: dict[str, Reason | None]
) -> None:
    """Of the columns that could name the issuer, the coarsest keeps the most rows together."""
    data = draft.scenario["data"]
    identifiers = [rated[name] for name in profile.left_out_as("identifier", reasons)]
    counts = {
        column.name: filled.n_unique()
        for column in identifiers
        if len(filled := profile.filled_values(column)) == len(column)
    }
    usable = [name for name in counts if counts[name] >= _FEWEST_ISSUERS]
    usable.sort(key=lambda name: (counts[name], mentions(name, _NAME)))
    named = [name for name in usable if mentions(name, f"{_NAME}|{_CODE}")]
    repeating = [name for name in usable if counts[name] < len(identifiers[0])]
    issuers = [name for name in named if name in repeating] or repeating or named
    if "group" not in data and not set(named) & set(repeating):
        for column in [] if repeating else identifiers:
            if mentions(column.name, f"{_NAME}|{_CODE}"):
                _refuse_issuer_with_blanks(column)
        passed_over = profile.left_out_as(LEAK, reasons)
        if found := find_owner(rated[list(reasons)], notches, passed_over):
            _refuse_issuer_with_blanks(rated[found])
            issuers, reasons[found] = [found], Reason("identifier")
    if "group" not in data and issuers:
        data["group"] = issuers[0]
        draft.guesses["data.group"] = "Taken as the issuer, whose rows stay on one side of a split."
    if "id" not in data and (name := roles.propose_id(identifiers)):
        data["id"] = name
        draft.guesses["data.id"] = "Every rated row has its own value of this column."
    names = [name for name in named if mentions(name, _NAME) and name != data.get("group")]
    if names and "group" in data:
        draft.scenario["ratings"] = {"name": names[0]}
