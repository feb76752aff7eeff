"""Passes over numeric columns, for the fitted transforms."""

import math

from creditml.kernels.arrays import Floats
from creditml.kernels.intrinsics import bits_of_float, float_from_bits, prefetch
from creditml.kernels.jit import kernel
from creditml.kernels.ordering import MAGNITUDE, in_order
from creditml.kernels.quads import QUAD, load_tile, store, transposed

_BLOCK = 64  # Rows whose columns stay in the nearest cache together.
_LINE = 8  # Floats in a cache line.


@kernel()
def transpose_rows(by_row: Floats, span: tuple[int, int], by_column: Floats) -> None:
    rows, columns = by_row.shape
    tiled = span[1] - (span[1] - span[0]) % QUAD if columns >= QUAD else span[0]
    for start in range(span[0], tiled, _BLOCK):
        for strip in range(0, columns, QUAD):
            column = min(strip, columns - QUAD)  # The last two strips may overlap.
            for row in range(start, min(start + _BLOCK, tiled), QUAD):
                # The processor cannot follow so many streams. A prefetch past the end does no harm.
                coming = (start + _BLOCK) * columns + column * _BLOCK + (row - start) * QUAD
                prefetch(by_row, coming)
                prefetch(by_row, coming + _LINE)
                tile = transposed(load_tile(by_row, row * columns + column, columns))
                for line in range(QUAD):
                    prefetch(by_column, (column + line) * rows + row + _BLOCK)
                    store(by_column, (column + line) * rows + row, tile[line])
    for column in range(columns):
        for row in range(tiled, span[1]):
            by_column[column, row] = by_row[row, column]


@kernel()
def fill_moments(values: Floats, weight: Floats, moments: Floats) -> None:
    """Put each column's weighted mean and deviation, over its finite values, in zeroed `moments`.

    Its last three lines of five are scratch. Nothing overflows, and a constant column is exact,
    since values are measured from the column's least, in units of its range.
    """
    mean, deviation, low, unit, mass = moments[0], moments[1], moments[2], moments[3], moments[4]
    columns, high = range(len(mean)), unit
    for column in columns:
        low[column], high[column] = math.inf, -math.inf
    for row in range(len(values)):
        for column in range(len(mean) if weight[row] else 0):
            value, least, most = values[row, column], low[column], high[column]
            low[column] = value if (value < least) & (value > -math.inf) else least
            high[column] = value if (value > most) & (value < math.inf) else most
    for column in columns:
        low[column] = low[column] / 2 if low[column] < math.inf else 0.0
        unit[column] = 1 / max(high[column] / 2 - low[column], 1e-305)
    for row in range(len(values)):
        for column in columns:
            place = (values[row, column] / 2 - low[column]) * unit[column]
            mass[column] += weight[row] if abs(place) < 2 else 0.0
            mean[column] += weight[row] * (place if abs(place) < 2 else 0.0)
    for column in columns:
        mean[column] /= mass[column] or 1.0
    for row in range(len(values)):
        for column in columns:
            away = (values[row, column] / 2 - low[column]) * unit[column] - mean[column]
            deviation[column] += weight[row] * (away * away if abs(away) < 2 else 0.0)
    for column in columns:
        mean[column] = 2 * (low[column] + mean[column] / unit[column])
        deviation[column] = 2 * math.sqrt(deviation[column] / (mass[column] or 1.0)) / unit[column]


@kernel()
def extremes(values: Floats) -> tuple[float, float]:
    """The least and the greatest finite value, or zeros if there is none."""
    low, high = MAGNITUDE, -MAGNITUDE
    for row in range(len(values)):  # The compiler vectorises a minimum of whole numbers only.
        key, finite = in_order(bits_of_float(values[row])), abs(values[row]) < math.inf
        low = min(low, key if finite else MAGNITUDE)
        high = max(high, key if finite else -MAGNITUDE)
    if low > high:
        return 0.0, 0.0
    return float_from_bits(in_order(low)), float_from_bits(in_order(high))


@kernel(reorder=True)
def sum_powers(
    values: Floats, weight: Floats, scale: float, center: float
) -> tuple[float, float, float]:
    """Over the finite values, the weighted sums of (value x scale - center) to the 0, 1 and 2."""
    total, first, second = 0.0, 0.0, 0.0
    for row in range(len(values)):
        finite = abs(values[row]) <= 1.7976931348623157e308
        share = weight[row]
        distance = values[row] * scale - center if finite else 0.0
        total += share if finite else 0.0
        first += share * distance
        second += share * distance * distance
    return total, first, second


@kernel()
def apply_line(values: Floats, origin: float, slope: float, blank: float, out: Floats) -> None:
    """Overwrite `out` with (value - origin) x slope, and `blank` for NaN."""
    # In place, the loop vectorises only if the compiler can see that the arrays are one.
    if values.ctypes.data == out.ctypes.data:
        _fill_line(out, origin, slope, blank, out)
    else:
        _fill_line(values, origin, slope, blank, out)


@kernel(inline=True)
def _fill_line(values: Floats, origin: float, slope: float, blank: float, out: Floats) -> None:
    for row in range(len(values)):
        value = values[row]
        rise = (value - origin) * slope
        mapped = rise if rise == rise else 0.0  # Infinity x 0 is NaN.
        out[row] = mapped if value == value else blank


@kernel()
def fill_ranks(values: Floats, shares: Floats, pieces: Floats) -> int:
    """Write the pieces that take a value to its rank into zeroed `pieces`, and count the knots.

    The distinct `values` ascend, with `shares` of the weight at or below each. All are knots if
    there is room, and otherwise those at which the share passes a multiple of 1 / len(pieces).
    """
    knots, room, below = 0, len(pieces), 0.0
    for place in range(len(values)):
        share = shares[place]
        if len(values) < room or min(int(share * room), room - 1) > int(below * room):
            pieces[knots, 0], pieces[knots, 1] = values[place], (below + share) / 2
            if knots:
                run = max(pieces[knots, 0] / 2 - pieces[knots - 1, 0] / 2, 1e-300)
                pieces[knots, 2] = (pieces[knots, 1] - pieces[knots - 1, 1]) / 2 / run
            knots += 1
        below = share
    if knots:
        pieces[knots, 0], pieces[knots, 1] = pieces[knots - 1, 0], pieces[knots - 1, 1]
    return knots
