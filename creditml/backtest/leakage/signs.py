"""What in one column's tally shows that it knows the outcome.

Honest predictors can be strong, and can have small corners in which every row ends alike. What
they lack is a hard edge. So a stretch of values is measured against a smooth score of the same
AUC: if the two classes are normal, d = sqrt(2) ndtri(AUC) apart, then a tail that holds a share s
of one class holds ndtr(ndtri(s) - d) of the other.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, pdtr

from creditml.backtest.leakage.tally import Tally
from creditml.kernels.arrays import Flags, Floats

_IMPLAUSIBLE_AUC, _IMPLAUSIBLE_AUC_OF_FLAG = 0.95, 0.92
_CHANCE = 1e-9  # Small enough for every value of every column to be tried.
_PURITY, _ODDS_RATIO = 0.98, 150
_TIMES_CLEANER, _TIMES_SHARPER = 30, 8
_LEAST_ROWS, _WIDE = 50, 0.15  # The second is a share of a class.
_VALUE_SIZES = ((_LEAST_ROWS, 0.01), (20, 0.2))


class Words(NamedTuple):
    """How evidence names the rows and the event: "loans", "went bad"."""

    rows: str
    event: str


class Sign(NamedTuple):
    check: str
    evidence: str


class _Regions(NamedTuple):
    """Sets of rows, each picked by the column's value."""

    events: Floats
    others: Floats
    name: Callable[[int], str]


def find_sign(tally: Tally, words: Words) -> Sign | None:
    """The plainest evidence against a column, if there is any."""
    values = _values(tally)
    is_flag = np.count_nonzero(tally.events + tally.others) == 2
    if sign := _plainest(tally, words, values, _only_events(tally, values, _VALUE_SIZES)):
        return sign
    if tally.auc_is_clearly_over(_IMPLAUSIBLE_AUC_OF_FLAG if is_flag else _IMPLAUSIBLE_AUC):
        evidence = f"alone it tells which {words.rows} {words.event} with AUC {tally.auc:.3f}"
        return Sign("power", evidence)
    return _plainest(tally, words, values, _no_events(tally, values)) or find_edge(tally, words)


def find_edge(tally: Tally, words: Words) -> Sign | None:
    """A wide tail of a numeric column that holds almost only one class."""
    if not tally.ordered:
        return None
    tails = _tails(tally)
    pure = _only_events(tally, tails, ((_LEAST_ROWS, _WIDE),))
    pure = _sharp(tally, pure, tails.events / tally.totals[0], tails.others, tally.totals[1])
    return _plainest(tally, words, tails, pure | _no_events(tally, tails))


def find_link(tally: Tally, words: Words) -> str | None:
    """A clear link with the outcome, of a size that honest columns have too."""
    events, others = tally.totals
    if tally.auc >= 0.6 and tally.errors_from_chance >= 4:
        return f"it tells which {words.rows} {words.event} with AUC {tally.auc:.3f}"
    values = _values(tally)
    expected = (values.events + values.others) * events / (events + others)
    raised = (values.events >= 2 * expected) & (values.events - expected >= 5 * expected**0.5 + 5)
    sign = _plainest(tally, words, values, raised)
    return sign.evidence if sign else None


def _values(tally: Tally) -> _Regions:
    """Each value, the blanks, all that are filled, and all but the commonest value."""
    count, mode = len(tally.values), int(np.argmax(tally.events + tally.others))

    def counts(by_value: Floats) -> Floats:
        filled = by_value[:-1].sum()
        return np.append(by_value, [filled, filled - by_value[mode] * (mode < count)])

    def name(place: int) -> str:
        if place < count:
            return f"is {_shown(tally.values[place])}"
        if place == count + 2 and mode < count:
            return f"is not {_shown(tally.values[mode])}"
        return "is blank" if place == count else "is filled"

    return _Regions(counts(tally.events), counts(tally.others), name)


def _tails(tally: Tally) -> _Regions:
    count = len(tally.values)

    def counts(by_value: Floats) -> Floats:
        return np.append(np.cumsum(by_value[:-1]), np.cumsum(by_value[-2::-1]))

    def name(place: int) -> str:
        if place < count:
            return f"is {_shown(tally.values[place])} or less"
        return f"is {_shown(tally.values[2 * count - 1 - place])} or more"

    return _Regions(counts(tally.events), counts(tally.others), name)


def _only_events(tally: Tally, regions: _Regions, sizes: tuple[tuple[int, float], ...]) -> Flags:
    """`sizes` are the ways to be large enough: so many events, that are such a share of all."""
    (all_events, all_others), (events, others, _) = tally.totals, regions
    return (
        (events >= min(max(least, share * all_events) for least, share in sizes))
        & (events >= _PURITY * (events + others))
        & (events * all_others >= _ODDS_RATIO * (others + tally.sampled) * all_events)
    )


def _no_events(tally: Tally, regions: _Regions) -> Flags:
    all_events, all_others = tally.totals
    share = regions.others / all_others
    wide = regions.others >= max(_LEAST_ROWS, _WIDE * all_others)
    clean = wide & (regions.events / all_events * _TIMES_CLEANER <= share)
    return _sharp(tally, clean, share, regions.events, all_events)


def _sharp(tally: Tally, found: Flags, share: Floats, strays: Floats, total: float) -> Flags:
    """Those found regions with far fewer strays of the other class than a smooth score leaves."""
    distance = math.sqrt(2) * ndtri(min(tally.auc, 0.9999))
    expected = total * ndtr(ndtri(np.minimum(share[found], 0.99)) - distance)
    sharp = found.copy()
    sharp[found] = (strays[found] * _TIMES_SHARPER <= expected) & (
        pdtr(strays[found], expected) < _CHANCE
    )
    return sharp


def _plainest(tally: Tally, words: Words, regions: _Regions, found: Flags) -> Sign | None:
    """Describe the found region that parts the classes best."""
    if not found.any():
        return None
    all_events, all_others = tally.totals
    parting = np.abs(regions.events / all_events - regions.others / all_others)
    place = int(np.argmax(np.where(found, parting, -1)))
    events, rows = regions.events[place], regions.events[place] + regions.others[place]
    rest = (all_events - events) / max(all_events + all_others - rows, 1)
    return Sign(
        "one class",
        f"where it {regions.name(place)}, {events:,.0f} of {rows:,.0f} {words.rows} "
        f"{words.event} ({events / rows:.1%}, against {rest:.1%} elsewhere)",
    )


def _shown(value: float | str) -> str:
    """A number is rounded, since evidence goes into reports and a bound is one borrower's value."""
    return repr(value[:40]) if isinstance(value, str) else f"{float(f'{value:.3g}'):,.10g}"
