"""Proposing the group of a loan book: the borrower, whose rows no split may part."""

from collections.abc import Mapping

import polars as pl

from creditml.data import values
from creditml.jobs.drafting import roles
from creditml.jobs.drafting.draft import Draft
from creditml.jobs.drafting.likeness import find_owner
from creditml.jobs.drafting.profile import Reason, filled_values, left_out_as

_DERIVED, _POOLED = "group_or_blank", "(blank)"
_MOST_POOLED = 0.1
_STAND_INS = 3
_TOGETHER = "so rows that share it stay on one side of a split"


def propose_group(
    draft: Draft, frame: pl.DataFrame, bad: pl.Series, reasons: dict[str, Reason | None]
) -> None:
    """Set `data.group`, if a column's name or its rows show one. That column is no feature."""
    data, is_panel = draft.scenario["data"], draft.scenario["target"].get("panel")
    identifiers = left_out_as("identifier", reasons)
    named = roles.named_owners([frame[name] for name in identifiers])
    complete = [name for name in named if len(filled_values(frame[name])) == len(frame)]
    owner, cause = next(iter(complete if is_panel else named), None), "repeats"
    if not (is_panel and owner):
        # An account's rows are alike in any case, so one stands for them all.
        rows = _one_for_each(frame[owner]) if owner else slice(None)
        taken = [*named, *filter(None, [data.get("id")])]
        found = find_owner(frame[list(reasons)][rows], bad[rows], taken)
        if found and (owner is None or _is_within(frame[owner], frame[found])):
            owner, cause = found, "seems to name the borrower, since its rows are alike"
            reasons[owner] = Reason("identifier")
    if owner is None:
        return
    has_blanks = len(filled_values(frame[owner])) < len(frame)
    if has_blanks and complete and not _is_within(frame[complete[0]], frame[owner]):
        owner = complete[0]  # Or an account's rows would be parted where the borrower is blank.
    if blanks := len(frame) - len(filled_values(frame[owner])):
        if is_panel:
            return
        own = complete[:1] or [*filter(None, [data.get("id")])] or _most_varied(frame, reasons)
        is_pooled = not own or (not complete and blanks <= _MOST_POOLED * len(frame))
        draft.scenario["derive"][_DERIVED] = _filled_in(frame[owner], [] if is_pooled else own)
        blank = "form one group" if is_pooled else f"are grouped by {' and '.join(map(repr, own))}"
        data["group"] = _DERIVED
        told = f"{owner!r} {cause}, {_TOGETHER}. The {blanks:,} in which it is blank {blank}."
    elif owner in named:
        data["group"] = owner
        told = f"This identifier repeats, {_TOGETHER}. If it should name one loan, the file has "
        told += "duplicates."
    else:
        data["group"] = owner
        told = f"This column {cause}, {_TOGETHER}. If it does not, make it a feature."
    draft.guesses["data.group"] = told


def _one_for_each(owner: pl.Series) -> pl.Series:
    return (owner.is_first_distinct() | owner.is_null()).arg_true()


def _is_within(account: pl.Series, borrower: pl.Series) -> bool:
    """Whether keeping each borrower's rows together keeps each account's together too."""
    pairs = pl.DataFrame([account, borrower]).filter(account.is_not_null()).unique()
    return pairs[account.name].is_unique().all()


def _most_varied(frame: pl.DataFrame, reasons: Mapping[str, Reason | None]) -> list[str]:
    """With no id, these tell most rows apart. Rows that they do not merely stay together."""
    usable = [name for name, why in reasons.items() if not why and frame[name].dtype.is_numeric()]
    return sorted(usable, key=lambda name: -frame[name].n_unique())[:_STAND_INS]


def _filled_in(owner: pl.Series, stand_ins: list[str]) -> str:
    """SQL for a group with no blank."""

    def as_text(name: str) -> str:
        return 'CAST("{}" AS VARCHAR)'.format(name.replace('"', '""'))

    group = as_text(owner.name)
    if values.is_text(owner):
        for spelling in sorted(set(values.BLANK_SPELLINGS).intersection(owner.unique()) - {""}):
            group = f"NULLIF({group}, '{spelling}')"
    parts = "".join(f", COALESCE({as_text(name)}, '')" for name in stand_ins)
    blank = f"CONCAT_WS(' ', '{_POOLED}'{parts})" if parts else f"'{_POOLED}'"
    return f"COALESCE({group}, {blank})"
