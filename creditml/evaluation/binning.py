"""The bins of one column that best tell its target apart, for scorecards and weight of evidence.

A column is first cut into cells: about 32 of equal weight, or one for each category, with one for
blanks and one for each special code. Neighbouring cells are then joined into the bins with the
highest likelihood, less a cost for each bin, whose mean targets follow one trend.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.evidence import (
    Outcomes,
    cautious_evidence,
    judged_bins,
    weight_of_evidence,
)
from creditml.evaluation.quantiles import Distribution, distribution, sample_rows
from creditml.kernels.arrays import Bytes, Flags, Floats, Ints, frozen
from creditml.kernels.binning import BINS, fill_bins
from creditml.kernels.evidence import Book, fill_gains, join_cells

# How the mean target moves as the value rises: its first direction, and whether it may turn.
SHAPES = {
    "ascending": (1.0, False),
    "descending": (-1.0, False),
    "peak": (1.0, True),
    "valley": (-1.0, True),
}
_TRIED = {"auto": list(SHAPES), "monotone": ["ascending", "descending"]}
TRENDS = (*_TRIED, *SHAPES)
MOST_SPECIAL = 100
CELLS = 32
_SAMPLE = 20_000  # Enough rows to place the cells.
_BIN_COST = 1.0  # In log-likelihood, as in Akaike's criterion.
# A turn must add this log-likelihood, which noise all but never does, and this share of the gain.
_TURN_GAIN, _TURN_SHARE = 8.0, 0.1


class Rules(NamedTuple):
    trend: str = "auto"
    max_bins: int = 10  # Beside those for blanks and special codes.
    min_bin_size: float = 0.02  # A share of the weight.


class Bins(NamedTuple):
    """The ordinary bins in order, then one for each special code, then one for blanks."""

    edges: Floats  # Cell 0 holds blanks, and cell k the values with k - 1 edges below them.
    bin_of_cell: Ints  # One for each byte.
    cuts: Floats  # For a numeric column, the top of each ordinary bin but the last.
    tally: Floats
    judged: Flags
    evidence: Floats
    freedom: float  # The chi-square that fitting these bins would find in pure noise, roughly.


def padded(edges: Floats) -> Floats:
    """The edges as kernels take them."""
    full = np.full(BINS, np.inf)
    full[: len(edges)] = edges
    return full


def bin_numbers(
    values: Floats, outcomes: Outcomes, rules: Rules, special: Sequence[float], cells: Bytes
) -> Bins:
    """The bins of a numeric column. Overwrites `cells` with each row's cell."""
    if len(special) > MOST_SPECIAL:
        raise CreditmlError(
            f"A column has {len(special)} special codes, and the limit is {MOST_SPECIAL}."
        )
    rows = sample_rows(len(values), _SAMPLE)
    spread = distribution(without(values[rows], special), outcomes.weight[rows])
    fine = edges = _readable_edges(spread)
    if special:  # A code's cell reaches down only to the next number that a float can hold.
        edges = np.unique([*fine, *special, *np.nextafter(special, -np.inf)])
    tops = padded(edges)
    fill_bins(frozen(values[:, None]), (0, len(values)), tops[None], cells[None], 0)
    tally, count = outcomes.tally(cells), len(fine) + 1
    part_of_cell = np.append(count + len(special), np.searchsorted(fine, tops[:-1]))
    part_of_cell[1 + np.searchsorted(edges, special)] = count + np.arange(len(special))
    starts = _join(_gather(tally, part_of_cell, count)[:count], outcomes.book, rules)
    bins = _finish(edges, part_of_cell, starts, len(special), tally, outcomes.book)
    return bins._replace(cuts=fine[starts[1:] > 0])


def bin_codes(
    cells: Bytes,
    levels: int,
    outcomes: Outcomes,
    rules: Rules,
    special: Sequence[int],
    ordered: bool,
) -> Bins:
    """The bins of category codes, given as `cells`: each code plus 1, and 0 for a blank.

    Only neighbours share a bin: in the order of the codes, or else in order of risk.
    """
    tally, book = outcomes.tally(cells), outcomes.book
    is_ordinary = np.ones(levels, bool) if ordered else tally[1 : levels + 1, 0] > 0
    is_ordinary[list(special)] = False
    line = 1 + np.flatnonzero(is_ordinary)
    if not ordered:
        evidence = cautious_evidence(tally[line], book)
        line = line[np.argsort(-evidence if book.binary else evidence, kind="stable")]
        rules = rules._replace(trend="ascending")
    parts = np.arange(len(line))
    if len(line) > 2 * CELLS:
        reached = np.floor(np.cumsum(tally[line, 1]) * (CELLS / book.weight))
        parts = np.unique(reached, return_inverse=True)[1]
    count = int(parts.max(initial=0)) + 1
    # Codes that training lacks get a bin of their own, after the special ones. It stays neutral.
    part_of_cell = np.full(BINS, count + len(special))
    part_of_cell[0], part_of_cell[line] = count + len(special) + 1, parts
    part_of_cell[1 + np.array(special, int)] = count + np.arange(len(special))
    starts = _join(_gather(tally, part_of_cell, count)[:count], book, rules)
    bins = _finish(
        np.arange(0.5, levels, dtype=np.float64),
        part_of_cell,
        starts,
        len(special) + 1,
        tally,
        book,
    )
    if ordered or not starts.any():
        return bins
    # Sorting by risk has used the noise of every category, however few bins are left.
    return bins._replace(freedom=max(bins.freedom, len(line) - 1))


def without(values: Floats, special: Sequence[float]) -> Floats:
    """The values, with special codes as blanks."""
    return np.where(np.isin(values, special), np.nan, values) if len(special) else values


def exact(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number)).removesuffix(".0")


def trend_of(means: Floats) -> str:
    """The name of the shape that the bins' mean targets have."""
    if len(means) < 2:
        return "flat"
    first, last = means[1] > means[0], means[-1] > means[-2]
    shape = (1.0 if first else -1.0, first != last)
    return next(name for name in SHAPES if SHAPES[name] == shape)


def _readable_edges(spread: Distribution) -> Floats:
    """The cells' edges, each with the fewest digits that keep the same values on either side."""
    above = np.searchsorted(spread.values, spread.edges(CELLS), side="right")
    return np.array(list(map(_shortest, *spread.values[[above - 1, above]].tolist())))


def _shortest(low: float, high: float) -> float:
    """A number of few digits, from `low` up to but not including `high`."""
    middle = low / 2 + high / 2
    digits = -math.ceil(math.log10(min(high - low, 1e307)))
    if round(low, digits) == low:
        return low + 0.0
    for rounded in (round(middle, digits), round(middle, digits + 1)):
        if low <= rounded < high:
            return rounded + 0.0
    return low


def _gather(tally: Floats, places: Ints, least: int) -> Floats:
    return np.column_stack([np.bincount(places, sums, least) for sums in tally.T])


def _join(tally: Floats, book: Book, rules: Rules) -> Ints:
    """1 for each cell that starts a bin after the first."""
    shape = (2, len(tally), len(tally) + 1)
    runs, best, back = np.empty(shape), np.empty(shape), np.empty(shape, np.int64)
    fill_gains(tally, book, rules.min_bin_size * book.weight, runs)
    starts, cost = np.zeros(len(tally), np.int64), _BIN_COST

    def join(trend: str) -> float:
        return join_cells(runs, *SHAPES[trend], cost, best, back, starts)

    def merit(trend: str) -> float:
        gain = join(trend) - runs[1, 0, -1] + cost
        return gain - SHAPES[trend][1] * max(_TURN_GAIN, _TURN_SHARE * gain)

    if runs[1, 0, -1] == -np.inf:
        return starts
    trend = max(_TRIED[rules.trend], key=merit) if rules.trend in _TRIED else rules.trend
    join(trend)
    while (excess := int(starts.sum()) + 1 - rules.max_bins) > 0:
        cost *= 1.2 ** min(excess, 6)
        join(trend)
    return starts


def _finish(
    edges: Floats, part_of_cell: Ints, starts: Ints, apart: int, tally: Floats, book: Book
) -> Bins:
    """The first parts are joined by `starts`. The next `apart`, and the blanks, stay alone."""
    joined = np.cumsum(starts)
    cuts = int(joined[-1])
    bin_of_cell = np.append(joined, cuts + 1 + np.arange(apart + 1))[part_of_cell]
    tally = _gather(tally, bin_of_cell, cuts + apart + 2)
    judged = judged_bins(tally, book)
    evidence = weight_of_evidence(tally, judged, book)
    # A cut counts twice: for its step, and for the choice of its place.
    freedom = max(int(judged.sum()) - 1, 0) + min(cuts, len(starts) - 1 - cuts)
    return Bins(edges, bin_of_cell, edges[:0], tally, judged, evidence, float(freedom))
