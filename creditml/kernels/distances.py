"""Distances and inner products between rows, a float32 tile at a time.

One side is stored by row. The other is in panels of 16 rows, stored by column, so that four rows
meet a panel with every sum in a register. A pair's sum runs over the columns in order, so it is the
same in any tile. Products are twice as quick as differences, but lose digits between near rows.
"""

from typing import Literal

import numpy as np

from creditml.kernels.arrays import Floats, Singles, frozen, int64
from creditml.kernels.jit import kernel
from creditml.kernels.lanes import (
    LANES,
    Lanes,
    aligned,
    every,
    load,
    magnitude,
    multiply_add,
    store,
)

SQUARED, ABSOLUTE, PRODUCT = range(3)  # What is summed over the columns.
HEIGHT = 4  # A tile's rows.
PANELS = 32  # A tile's most panels.
WIDTH = PANELS * LANES
_PANEL_COLUMNS = 4096  # In a tile's panels together: 256 KB, which stays near the core.
LARGEST = 1e15  # Sums of its square fit in a float32.
Side = Literal["left", "right"]


def narrowed(
    values: Floats, center: Floats, scale: float = 1.0, side: Side | None = None
) -> tuple[Singles, Floats]:
    """The rows less `center`, times `scale`, in float32 by row, and their squared lengths.

    Values are capped where squares would overflow. A `side` lifts the rows by two more columns, so
    that a left row times a right one is their squared distance.
    """
    rows, columns = values.shape
    narrow, squares = np.empty((rows, columns + 2 * bool(side)), np.float32), np.empty(rows)
    given, factor = frozen(np.ascontiguousarray(values)), -2.0 if side == "left" else 1.0
    _fill_narrow(given, frozen(center), float(scale), factor, narrow, squares)
    if side:  # Summed in float32, since a saved SVM's scores depend on how these are rounded.
        lengths = np.square(narrow[:, :-2]).sum(axis=1) / factor**2
        narrow[:, -2], narrow[:, -1] = (lengths, 1) if side == "left" else (1, lengths)
    return narrow, squares


def as_panels(rows: Singles) -> Singles:
    """Panels x columns x lanes, with zeros after the last row."""
    (whole, rest), columns = divmod(len(rows), LANES), rows.shape[1]
    panels = aligned(whole + bool(rest), columns, LANES)
    panels[:whole] = rows[: whole * LANES].reshape(whole, LANES, columns).transpose(0, 2, 1)
    panels[whole:, :, :rest] = rows[whole * LANES :].T
    return frozen(panels, np.float32)


@kernel(reorder=True)
def _fill_narrow(
    values: Floats, center: Floats, scale: float, factor: float, out: Singles, squares: Floats
) -> None:
    for row in range(len(values)):
        square = 0.0
        for column in range(len(center)):
            value = (values[row, column] - center[column]) * scale
            value = value if value < LARGEST else LARGEST
            rounded = np.float64(np.float32(value if value > -LARGEST else -LARGEST))
            out[row, column] = factor * rounded
            square += rounded * rounded
        squares[row] = square


@kernel(inline=True)
def panels_in_a_tile(panels: Singles) -> int:
    return max(min(_PANEL_COLUMNS // panels.shape[1], PANELS), 1)


@kernel(inline=True)
def _add_term(form: int, total: Lanes, value: float, others: Lanes) -> Lanes:
    if form == PRODUCT:
        return multiply_add(every(value), others, total)
    difference = every(value) - others
    if form == SQUARED:
        return multiply_add(difference, difference, total)
    return total + magnitude(difference)


@kernel(inline=True)
def _fill(form: int, rows: Singles, top: int, panels: Singles, tile: Singles) -> None:
    last, columns = len(rows) - 1, rows.shape[1]
    first, second = rows[top], rows[min(top + 1, last)]
    third, fourth = rows[min(top + 2, last)], rows[min(top + 3, last)]
    for panel in range(len(panels)):
        one = two = three = four = every(0.0)
        for column in range(columns):
            others = load(panels, (panel * columns + column) * LANES)
            one = _add_term(form, one, first[column], others)
            two = _add_term(form, two, second[column], others)
            three = _add_term(form, three, third[column], others)
            four = _add_term(form, four, fourth[column], others)
        store(tile, panel * LANES, one)
        store(tile, panel * LANES + WIDTH, two)
        store(tile, panel * LANES + 2 * WIDTH, three)
        store(tile, panel * LANES + 3 * WIDTH, four)


@kernel()
def fill_tile(form: int, rows: Singles, top: int, panels: Singles, tile: Singles) -> None:
    """Overwrite `tile` (HEIGHT x WIDTH) with the sums between rows from `top` and the panels."""
    # With a constant form, each copy of the loop loses its branches.
    if form == SQUARED:
        _fill(int64(SQUARED), rows, top, panels, tile)
    elif form == ABSOLUTE:
        _fill(int64(ABSOLUTE), rows, top, panels, tile)
    else:
        _fill(int64(PRODUCT), rows, top, panels, tile)
