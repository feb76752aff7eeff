"""Distances and inner products between rows, a float32 tile at a time.

One side is stored by row. The other is in panels of 16 rows, stored by column, so that four rows
meet a panel with every sum in a register. A pair's sum runs over the columns in order, so it is the
same in any tile. Products are twice as quick as differences, but lose digits between near rows.
"""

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
LARGEST = 1e15  # Sums of its square fit in a float32.


def narrowed(values: Floats) -> Singles:
    """In float32 and by row, capped where squares would overflow."""
    return np.clip(values, -LARGEST, LARGEST, out=np.empty(values.shape, np.float32))


def lifted(rows: Singles, left: bool) -> Singles:
    """With two more columns, so that a left row times a right one is their squared distance."""
    wider = np.ones((len(rows), rows.shape[1] + 2), np.float32)
    np.multiply(rows, -2 if left else 1, out=wider[:, :-2])
    wider[:, -1 - left] = np.square(rows).sum(axis=1)
    return wider


def as_panels(rows: Singles) -> Singles:
    """Panels x columns x lanes, with zeros after the last row."""
    (whole, rest), columns = divmod(len(rows), LANES), rows.shape[1]
    panels = aligned(whole + bool(rest), columns, LANES)
    panels[:whole] = rows[: whole * LANES].reshape(whole, LANES, columns).transpose(0, 2, 1)
    panels[whole:, :, :rest] = rows[whole * LANES :].T
    return frozen(panels, np.float32)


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
