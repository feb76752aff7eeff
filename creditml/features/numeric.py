"""Transforms of a numeric column. Each is a piecewise linear map, with a value for blanks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.quantiles import Distribution, distribution, sample_rows
from creditml.features.evidence import weight_of_evidence
from creditml.kernels.arrays import Floats, frozen
from creditml.kernels.binning import BINS, apply_pieces

Transform = Literal["none", "standard", "minmax", "rank", "woe"]
_EVIDENCE_BINS = 10
_NO_EDGES = np.empty(0)


@dataclass(frozen=True)
class NumericMap:
    edges: Floats
    pieces: Floats  # (origin, level, slope) for the values with 0, 1, ... edges below them.
    blank: float | None  # None leaves blanks as they are.

    def __post_init__(self) -> None:
        if len(self.edges) >= BINS or self.pieces.shape != (len(self.edges) + 1, 3):
            raise CreditmlError("the pieces of a transform do not match its edges")

    def apply(self, values: Floats, out: Floats) -> None:
        if self.blank is None and self.pieces.tolist() == [[0, 0, 1]]:
            out[:] = values
            return
        edges = np.full(BINS, np.inf)
        edges[: len(self.edges)] = self.edges
        blank = np.nan if self.blank is None else self.blank
        apply_pieces(frozen(values), edges, frozen(self.pieces), blank, out)


def fit_numeric(
    transform: Transform, values: Floats, target: Floats, weight: Floats, impute: bool
) -> NumericMap:
    """Learn the map. With `impute`, a blank becomes what the median does."""
    if transform == "none" and not impute:
        return NumericMap(*_line(0, 1), None)
    rows = slice(None) if transform in ("standard", "minmax") else sample_rows(len(values))
    spread = distribution(values[rows], weight[rows])
    if transform == "woe":
        return _evidence(spread, values, target, weight)
    if len(spread.values) == 0:
        return NumericMap(*_line(0, 0), 0.0)
    edges, pieces = _SHAPES[transform](spread)
    median = spread.values[np.searchsorted(spread.shares, 0.5)]
    origin, level, slope = pieces[np.searchsorted(edges, median)]
    return NumericMap(edges, pieces, float(level + (median - origin) * slope) if impute else None)


def _line(origin: float, slope: float) -> tuple[Floats, Floats]:
    return _NO_EDGES, np.array([[origin, 0.0, slope]])


def _standard(spread: Distribution) -> tuple[Floats, Floats]:
    size = np.abs(spread.values).max() or 1.0  # Dividing by it keeps the squares from overflowing.
    values, shares = spread.values / size, np.diff(spread.shares, prepend=0)
    center = np.sum(shares * values)
    deviation = np.sqrt(np.sum(shares * (values - center) ** 2)) * size
    return _line(center * size, 1 / deviation if deviation else 0.0)


def _minmax(spread: Distribution) -> tuple[Floats, Floats]:
    low, high = spread.values[[0, -1]]
    return _line(low, 0.5 / (high / 2 - low / 2) if high > low else 0.0)


def _rank(spread: Distribution) -> tuple[Floats, Floats]:
    """The share of rows below, ties counting half: exact at the knots, and straight between."""
    few = len(spread.values) < BINS
    places = np.arange(len(spread.values)) if few else spread.places(BINS)
    knots = spread.values[places]
    levels = (spread.shares[places] + np.where(places > 0, spread.shares[places - 1], 0)) / 2
    pieces = np.zeros((len(knots) + 1, 3))
    pieces[:-1, 0], pieces[-1, 0] = knots, knots[-1]
    pieces[:-1, 1], pieces[-1, 1] = levels, levels[-1]
    pieces[1:-1, 2] = np.diff(levels) / 2 / np.maximum(np.diff(knots / 2), 1e-300)
    return knots, pieces


def _evidence(spread: Distribution, values: Floats, target: Floats, weight: Floats) -> NumericMap:
    edges = spread.edges(_EVIDENCE_BINS)
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    evidence = weight_of_evidence(bins, len(edges) + 2, target, weight)
    pieces = np.zeros((len(edges) + 1, 3))
    pieces[:, 1] = evidence[:-1]
    return NumericMap(edges, pieces, float(evidence[-1]))


_SHAPES: dict[str, Callable[[Distribution], tuple[Floats, Floats]]] = {
    "none": lambda spread: _line(0, 1),
    "standard": _standard,
    "minmax": _minmax,
    "rank": _rank,
}
