"""Transforms of a numeric column. Each is a piecewise linear map, with a value for blanks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.binning import bin_numbers, exact, padded, without
from creditml.evaluation.quantiles import Distribution, distribution
from creditml.features.style import Style, Training, Transform
from creditml.kernels.arrays import Floats, frozen
from creditml.kernels.binning import BINS, apply_pieces
from creditml.kernels.columns import apply_line, extremes, fill_ranks, sum_powers

__all__ = ["NumericMap", "Transform", "fit_numeric", "require_floats"]
Pieces = tuple[Floats, Floats]
_NO_EDGES = np.empty(0)


@dataclass(frozen=True)
class NumericMap:
    """The mapped value, then a 0/1 column for blanks if asked, then one for each flagged code."""

    edges: Floats
    pieces: Floats  # (origin, level, slope) for the values with 0, 1, ... edges below them.
    blank: float | None  # None leaves blanks as they are.
    flag_blanks: bool = False
    special: list[float] = field(default_factory=list)  # Codes that are mapped as blanks are.
    flagged: list[float] = field(default_factory=list)  # Those too common to pass for blanks.

    def __post_init__(self) -> None:
        require_floats(self.edges, self.pieces)
        shapes = self.edges.ndim == 1 and self.pieces.shape == (self.edges.size + 1, 3)
        if not shapes or len(self.edges) >= BINS:
            raise CreditmlError("the pieces of a transform do not match its edges")
        if not all(map(math.isfinite, [self.blank or 0, *self.special, *self.flagged])):
            raise CreditmlError("a transform has a code or a value that is not finite")

    @property
    def suffixes(self) -> list[str]:
        """What each output adds to the column's name."""
        own = ["", " is blank"] if self.flag_blanks else [""]
        return own + [f" = {exact(x)}" for x in self.flagged] if self.flagged else own

    def apply(self, values: Floats, out: Floats) -> None:
        """Overwrite `out`, which is outputs x rows. Its first line may be `values` itself."""
        plain = without(values, self.special)
        if self.flag_blanks:
            out[1] = np.isnan(plain)
        for place, code in enumerate(self.flagged, 1 + self.flag_blanks):
            out[place] = values == code
            if self.flag_blanks:
                out[1] -= out[place]
        blank = np.nan if self.blank is None else float(self.blank)
        origin, level, slope = self.pieces[0].tolist()
        if len(self.edges) or level:
            apply_pieces(frozen(plain), padded(self.edges), frozen(self.pieces), blank, out[0])
        else:
            apply_line(frozen(plain), origin, slope, blank, out[0])


def require_floats(*arrays: Floats) -> None:
    for array in arrays:
        if array.dtype != np.float64:
            raise CreditmlError("an array of a transform does not hold floats")


def fit_numeric(
    style: Style, values: Floats, training: Training, special: Sequence[float] = ()
) -> NumericMap:
    """Learn the map. If the style imputes, a blank becomes what the median does."""
    if style.transform == "woe":
        return _evidence(style, values, training, special)
    plain, weight, blank = without(values, special), training.weight, None
    blanks = int(np.count_nonzero(np.isnan(plain))) if style.impute else 0
    if style.impute or style.transform == "rank":
        # Where the median itself will stand in the column, it is exact.
        rows = slice(None) if blanks and style.transform == "none" else training.sampled
        spread = distribution(plain[rows], weight[rows])
    if style.transform == "rank":
        edges, pieces = _rank(spread)
    else:
        edges, pieces = _NO_EDGES, np.array([_LINES[style.transform](plain, weight)])
    if not (style.impute or len(special)):
        return NumericMap(edges, pieces, blank)
    if style.impute:
        blank = _median(spread, edges, pieces)
    counts = {code: int(np.count_nonzero(values == code)) for code in special}
    flagged = [code for code in special if style.least_support <= counts[code] < len(values)]
    flag_blanks = style.least_support <= blanks - sum(counts[x] for x in flagged) < len(values)
    if style.impute and len(spread.values) == 0:  # Nothing was learned, so no value may count.
        pieces = np.zeros((1, 3))
    return NumericMap(edges, pieces, blank, flag_blanks, list(special), flagged)


def _median(spread: Distribution, edges: Floats, pieces: Floats) -> float:
    """What the median is mapped to."""
    if len(spread.values) == 0:
        return 0.0
    median = spread.values[spread.shares.searchsorted(0.5)]
    origin, level, slope = pieces[edges.searchsorted(median)]
    return float(level + (median - origin) * slope)


def _standard(values: Floats, weight: Floats) -> tuple[float, float, float]:
    values, weight = frozen(values), frozen(weight)
    low, high = extremes(values)
    if low == high:
        return low, 0.0, 0.0
    # Scaling by a power of two loses no digit, and keeps the squares from overflowing.
    scale = math.ldexp(1, min(-math.frexp(max(-low, high))[1], 1000))
    total, first, _ = sum_powers(values, weight, scale, 0.0)
    center = first / total
    variance = sum_powers(values, weight, scale, center)[2] / total
    return center / scale, 0.0, min(scale / math.sqrt(variance), 1e308) if variance else 0.0


def _minmax(values: Floats, weight: Floats) -> tuple[float, float, float]:
    low, high = extremes(frozen(values))
    half = high / 2 - low / 2
    return low, 0.0, min(0.5 / half, 1e308) if half else 0.0


def _rank(spread: Distribution) -> Pieces:
    """The share of rows below, ties counting half: exact at the knots, and straight between."""
    pieces = np.zeros((BINS, 3))
    knots = fill_ranks(spread.values, spread.shares, pieces)
    return pieces[:knots, 0].copy(), pieces[: knots + 1]


def _evidence(
    style: Style, values: Floats, training: Training, special: Sequence[float]
) -> NumericMap:
    cells = np.empty(len(values), np.uint8)
    bins = bin_numbers(values, training.outcomes, style.rules, special, cells)
    blank, *levels = bins.evidence[bins.bin_of_cell[: len(bins.edges) + 2]]
    steps = np.flatnonzero(np.diff(levels))
    pieces = np.zeros((len(steps) + 1, 3))
    pieces[:, 1] = np.array(levels)[np.append(steps, -1)]
    return NumericMap(bins.edges[steps], pieces, float(blank))


_LINES: dict[str, Callable[[Floats, Floats], tuple[float, float, float]]] = {
    "none": lambda values, weight: (0.0, 0.0, 1.0),
    "standard": _standard,
    "minmax": _minmax,
}
