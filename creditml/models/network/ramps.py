"""A network's numeric inputs. Each is a ramp, a straight line in one column, clipped."""

from typing import NamedTuple

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.quantiles import distribution, sample_rows
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.threads import parallel_map
from creditml.models.base import Rows
from creditml.models.by_column import means_and_deviations

_SAMPLE, _SAMPLED_CELLS = 20_000, 2**20
_FARTHEST = 1e12  # In standard deviations. Single precision must not overflow on a wild value.
_MOST_SPREADS = 1e7  # Beside a value this far out, single precision cannot tell the rest apart.


class Ramps(NamedTuple):
    columns: Ints
    lines: Floats  # For each, (origin, slope, low, high).


def standardising_ramps(rows: Rows, numeric: Ints) -> Ramps:
    """One input a column. Scaling only conditions the descent, so a sample can set it."""
    features, _, weight = rows
    sampled = sample_rows(len(features), min(_SAMPLE, 1000 + _SAMPLED_CELLS // len(features[0])))
    center, spread = means_and_deviations(features[sampled], weight[sampled])
    flat = np.flatnonzero(spread == 0)  # The sample may have missed any other value.
    center[flat], spread[flat] = means_and_deviations(features[:, flat], weight)
    _refuse_dwarfing_values(features, numeric, spread)
    slope = 1 / np.where(spread > 1e-300, spread, np.inf)
    reach = np.full(len(slope), _FARTHEST)
    return Ramps(numeric, np.column_stack([center, slope, -reach, reach])[numeric])


def piece_ramps(rows: Rows, numeric: Ints, pieces: int) -> Ramps:
    """For each stretch between two quantiles, an input of mean 0 that rises by 1 across it."""
    sampled = sample_rows(len(rows.weight), _SAMPLE)
    features, weight = rows.features[sampled], rows.weight[sampled]
    columns, lines = [], [np.empty((0, 4))]
    for column in numeric:
        spread = distribution(features[:, column], weight)
        if len(spread.values) == 1:
            spread = distribution(rows.features[:, column], rows.weight)
        shares = np.diff(spread.shares, prepend=0)
        places = _knot_places(shares, pieces)
        knots, below = spread.values[places], spread.shares[places] - shares[places]
        starts, stops, slopes = knots[:-1], knots[1:], 0.5 / np.maximum(np.diff(knots / 2), 1e-300)
        # The mean of the column when it is clipped to each piece.
        inside = np.add.reduceat(shares * spread.values, places)[:-1]
        origins = np.clip(starts * below[:-1] + inside + stops * (1 - below[1:]), starts, stops)
        lows = (starts / 2 - origins / 2) * slopes * 2
        lines.append(np.column_stack([origins, slopes, lows, lows + 1]))
        columns += [column] * len(starts)
    return Ramps(np.array(columns, np.int64), np.concatenate(lines))


def _knot_places(shares: Floats, pieces: int) -> Ints:
    """Which of a column's distinct values, with these shares of the weight, bound its pieces."""
    if len(shares) <= pieces + 1:
        return np.arange(len(shares))
    # A common value counts for little more than one piece. Otherwise a count that is mostly zero
    # would get no knot among its other values.
    while shares.max() > 1.5 * shares.sum() / pieces:
        shares = np.minimum(shares, shares.sum() / pieces)
    # Risk often bends in a column's tails, so the knots lie closer there.
    wanted = (1 - np.cos(np.pi * np.arange(1, pieces) / pieces)) / 2
    inner = np.searchsorted(np.cumsum(shares), wanted * shares.sum())
    return np.unique([0, *inner, len(shares) - 1])


def _refuse_dwarfing_values(features: Floats, numeric: Ints, deviation: Floats) -> None:
    sample = np.sort(features[sample_rows(len(features), 256)], axis=0)
    low, middle, high = sample[[len(sample) // 8, len(sample) // 2, -1 - len(sample) // 8]] / 2
    usual = np.where(high > low, high - low, deviation)
    ends = np.array(parallel_map(lambda end: end(features, axis=0), [np.min, np.max]))
    far = (np.abs(ends / 2 - middle) / _MOST_SPREADS > usual) & (usual > 0)
    for end, place in np.argwhere(far[:, numeric]):
        raise CreditmlError(
            f"Column {numeric[place]} of X holds {ends[end, numeric[place]]:g}, which dwarfs its "
            "other values. Cap the column, use its ranks, or set n_pieces."
        )
