"""Transforms of a categorical column: to codes, 0/1 columns, evidence or places in an order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from creditml.errors import CreditmlError, listing
from creditml.evaluation.binning import bin_codes, exact
from creditml.evaluation.evidence import cautious_evidence
from creditml.evaluation.splitters import count_units
from creditml.features.numeric import fit_numeric, require_floats
from creditml.features.style import Style, Training
from creditml.kernels.arrays import Bytes, Floats, Ints, frozen
from creditml.kernels.codes import Codes, add_by_code, look_up
from creditml.kernels.evidence import LEAST_SUPPORT
from creditml.models.inputs import MOST_CATEGORIES

__all__ = ["BLANK", "LEAST_SUPPORT", "Categories", "CategoryMap", "fit_categories", "fit_ordered"]
BLANK = ""  # The label of a blank cell.
_MOST_KEPT = MOST_CATEGORIES - 1
_PROBED = 4_000  # Rows.


class Categories(NamedTuple):
    """A categorical column, as indices into its sorted labels."""

    codes: Codes
    labels: list[str]


@dataclass(frozen=True)
class CategoryMap:
    labels: list[str]  # Those that were common in training, the commonest first, or else an order.
    values: Floats  # For each output, one for each label, then one for all rare and unseen labels.
    suffixes: list[str] = field(default_factory=lambda: [""])  # For each output's name.

    def __post_init__(self) -> None:
        require_floats(self.values)
        if self.values.shape != (len(self.suffixes), len(self.labels) + 1):
            raise CreditmlError("the values of a transform do not match its categories")

    def apply(self, column: Categories, out: Floats) -> None:
        """Overwrite `out`, which is outputs x rows."""
        codes, places = frozen(column.codes, np.int32), _places(column.labels, self.labels)
        for values, line in zip(self.values, out, strict=True):
            look_up(codes, values[places], line)

    def level_names(self) -> list[str]:
        return [*(label or "(blank)" for label in self.labels), "(other)"]

    def levels_apart(self, special: Sequence[float]) -> list[int]:
        """The places of the labels that are blank or special codes."""
        apart = {BLANK, *map(exact, special)}
        return [place for place, label in enumerate(self.labels) if label in apart]


def fit_categories(
    style: Style, column: Categories, training: Training, special: Sequence[float] = ()
) -> CategoryMap:
    """Pool the rare labels. A pool that is itself rare joins the commonest label.

    An estimator that bins places such a pool itself, so that its table shows where it went.
    """
    support, shares = np.zeros((2, len(column.labels)))
    add_by_code(frozen(column.codes, np.int32), frozen(training.weight), support, shares)
    if training.groups is not None:
        support[:] = _groups_by_label(column, training.groups, style.least_support)
    common = np.flatnonzero(support >= style.least_support)
    kept = common[np.argsort(-shares[common], kind="stable")][:_MOST_KEPT]
    pooled = style.bins or support.sum() - support[kept].sum() >= style.least_support
    levels = np.append(np.arange(len(kept)), len(kept) if pooled else 0)
    coded = CategoryMap([column.labels[code] for code in kept], levels[None] * 1.0)
    if style.codes:
        return coded
    if style.categories == "one_hot":  # Level 0 has no column, or the columns would sum to 1.
        shown = np.arange(1, levels.max() + 1) if levels.any() else np.ones(1, int)
        names = [*coded.level_names(), "(other)"]
        suffixes = [f" = {names[level]}" for level in shown]
        return CategoryMap(coded.labels, (levels == shown[:, None]) * 1.0, suffixes)
    cells, outcomes = (
        _cells(levels[_places(column.labels, coded.labels)], column),
        training.outcomes,
    )
    if style.transform == "woe":
        apart = coded.levels_apart(special)
        bins = bin_codes(cells, len(levels), outcomes, style.rules, apart, ordered=False)
        return CategoryMap(coded.labels, bins.evidence[bins.bin_of_cell[None, levels + 1]])
    tally = outcomes.tally(cells)[levels + 1]
    evidence, seen = cautious_evidence(tally, outcomes.book), slice(levels.max() + 1)
    scaling = style._replace(impute=False)
    mapping = fit_numeric(scaling, evidence[seen], Training(evidence[seen], tally[seen, 1], None))
    mapping.apply(evidence, values := np.empty((1, len(levels))))
    return CategoryMap(coded.labels, values)


def fit_ordered(
    style: Style, name: str, column: Categories, training: Training, special: Sequence[float] = ()
) -> CategoryMap:
    """The labels become 1, 2, ..., and then a numeric column. An unseen label counts as blank."""
    codes = {exact(code): code for code in special}
    order = [label for label in style.ordered[name] if label not in codes]
    labels = [*order, *codes, BLANK]
    places = _places(column.labels, labels)
    if len(set(labels)) < len(labels) or len(labels) > _MOST_KEPT:
        raise CreditmlError(
            f"The order of {name!r} is {listing(order)}, but it must list each label once, "
            f"with no blank, and at most {_MOST_KEPT - 1} of them."
        )
    present = np.bincount(column.codes, minlength=len(places)) > 0
    if stray := [column.labels[code] for code in np.flatnonzero(present & (places == len(labels)))]:
        raise CreditmlError(
            f"Column {name!r} holds {listing(stray)}, which its order ({listing(order)}) lacks. "
            "Add each label where it belongs."
        )
    if style.bins and style.codes:
        return CategoryMap(labels, np.arange(len(labels) + 1.0)[None])
    stand_ins = (-1.0 - np.arange(len(codes))).tolist()  # A code could be mistaken for a place.
    numbers = np.array([*range(1, len(order) + 1), *stand_ins, np.nan, np.nan])
    mapping = fit_numeric(style, numbers[places][column.codes], training, stand_ins)
    mapping.apply(numbers, values := np.empty((len(mapping.suffixes), len(numbers))))
    flagged = [f" = {labels[len(order) + stand_ins.index(code)]}" for code in mapping.flagged]
    return CategoryMap(labels, values, mapping.suffixes[: 1 + mapping.flag_blanks] + flagged)


def _groups_by_label(column: Categories, groups: Ints, enough: int) -> Ints:
    """How many groups have each label: exactly below `enough`, and otherwise at least that."""
    codes, count = column.codes, len(column.labels)
    some = slice(None, None, 1 + len(codes) // _PROBED)  # They settle the common labels.
    probed = count_units(codes[some], count, groups[some])
    unsettled = np.flatnonzero((probed < enough).take(codes))
    return np.maximum(probed, count_units(codes[unsettled], count, groups[unsettled]))


def _places(labels: list[str], known: list[str]) -> Ints:
    """Each label's place among the `known`, or else the place after them.

    A label that is not known matches one that differs only in case, unless two do.
    """
    folded = Counter(label.casefold() for label in known)
    places = {
        key: place for place, label in enumerate(known) if folded[key := label.casefold()] == 1
    }
    exactly = {label: place for place, label in enumerate(known)}
    return np.array(
        [exactly.get(label, places.get(label.casefold(), len(known))) for label in labels], np.int64
    )


def _cells(level_of_code: Ints, column: Categories) -> Bytes:
    return (level_of_code + 1).astype(np.uint8).take(column.codes)
