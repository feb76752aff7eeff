"""Exact nearest neighbours: float32 tiles rule rows out, and float64 ranks the rest.

Each query has a radius, which only shrinks, and a list of the rows that may lie within it. For such
a row, |query| + |row| is at most reach = 2 |query| + radius, and float32 moves its distance by less
than (columns + 4) * eps * reach. So a row whose tile distance exceeds the radius by more is truly
outside. Euclidean distances are squared throughout, and so is their reach.
"""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints, Singles, int64
from creditml.kernels.distances import HEIGHT, LARGEST, PRODUCT, fill_tile, panels_in_a_tile
from creditml.kernels.intrinsics import prefetch
from creditml.kernels.jit import kernel
from creditml.kernels.lanes import LANES, at_most, every, first_lane, load, smaller, store

_EPSILON = 2.0**-23  # Twice float32's rounding error.
_UNDERFLOW = 1e-30  # More than the terms that vanish in float32.


class Stock(NamedTuple):
    """The rows that are searched."""

    form: int  # PRODUCT, of lifted rows, for Euclidean distances. ABSOLUTE for Manhattan.
    rows: Floats
    panels: Singles  # Centred and shuffled.
    order: Ints  # The row in each lane of the panels.
    tallies: Floats  # Rows x any: what is summed over rows that tie for the last place and miss it.


class Search(NamedTuple):
    """The queries, and the state of each."""

    wanted: int
    queries: Floats
    narrow: Singles  # Centred as the panels are.
    lengths: Floats  # Of the centred queries.
    radius: Floats
    held: Ints  # How many rows are listed,
    measured: Ints  # and how many of those have their distance.
    found: Ints  # Queries x room.
    distances: Floats  # Queries x room.
    left_out: Floats  # Queries x tallies.
    scratch: Floats  # Room.
    minima: Singles  # WIDTH.


@kernel(reorder=True)
def _distance(form: int, left: Floats, right: Floats) -> float:
    total = 0.0
    if form == PRODUCT:
        for column in range(len(left)):
            total += (left[column] - right[column]) * (left[column] - right[column])
    else:
        for column in range(len(left)):
            total += abs(left[column] - right[column])
    return total


@kernel()
def _smallest(values: Floats, count: int, rank: int) -> float:
    """The rank-th smallest, from 1, of the first `count` values, which it overwrites."""
    while True:
        pivot, below, above = values[count // 2], 0, 0
        for place in range(count):
            below += values[place] < pivot
            above += values[place] > pivot
        if below < rank <= count - above:
            return pivot
        side = 1.0 if rank <= below else -1.0
        rank -= 0 if rank <= below else count - above
        kept = np.uint64(0)
        for place in range(count):  # No branch, since none could be predicted.
            value = values[kept] = values[place]
            kept += np.uint64(side * value < side * pivot)
        count = int64(kept)


@kernel()
def _shrink(stock: Stock, search: Search, query: int, rank: int) -> None:
    """Draw the radius in to the rank-th listed row, and keep at most the wanted rows within it."""
    found, distances, scratch = search.found[query], search.distances[query], search.scratch
    held, columns, left_out = search.held[query], stock.rows.shape[1], search.left_out[query]
    for place in range(search.measured[query], held):
        ahead = found[min(place + 6, held - 1)] * columns
        for offset in range(0, columns + 7, 8):
            prefetch(stock.rows, ahead + offset)
        distances[place] = _distance(stock.form, search.queries[query], stock.rows[found[place]])
    radius = search.radius[query]
    if held >= rank:
        for place in range(held):
            scratch[place] = distances[place]
        radius = min(radius, _smallest(scratch, held, rank))
    if radius < search.radius[query]:
        search.radius[query] = radius
        for tally in range(len(left_out)):
            left_out[tally] = 0.0

    inside = tied = int64(0)
    for place in range(held):
        inside += distances[place] < radius
        if distances[place] == radius:
            scratch[tied] = found[place]
            tied += 1
    last_tied = np.inf  # Among rows at the radius, the earliest stay.
    if inside + tied > search.wanted:
        last_tied = _smallest(scratch, tied, search.wanted - inside)
    kept = 0
    for place in range(held):
        row, distance = found[place], distances[place]
        if distance == radius and row > last_tied:
            for tally in range(len(left_out)):
                left_out[tally] += stock.tallies[row, tally]
        else:
            found[kept], distances[kept] = row, distance
            kept += distance <= radius
    search.held[query] = search.measured[query] = kept


@kernel(inline=True)
def _tile_radius(stock: Stock, search: Search, query: int) -> float:
    """The radius, widened by all that float32 could add to a distance."""
    squared, radius = stock.form == PRODUCT, search.radius[query]
    reach = 2 * search.lengths[query] + (np.sqrt(radius) if squared else radius)
    if reach >= LARGEST:  # The tile may hold capped values.
        return np.inf
    error = _EPSILON * (stock.rows.shape[1] + 4) * (reach * reach if squared else reach)
    return radius + error + _UNDERFLOW


@kernel(inline=True)
def _list_near(
    stock: Stock, search: Search, query: int, line: Singles, start: int, first: int, last: int
) -> int:
    """List the rows within the radius, in the panels `first` to `last` of the tile at `start`.

    Return the panel at which it stopped, which is before `last` if the list is full.
    """
    limit, held = every(_tile_radius(stock, search, query)), search.held[query]
    for panel in range(first, last):
        mask = at_most(load(line, panel * LANES), limit)
        if mask and held + LANES > len(search.scratch):
            last = panel
            break
        while mask:
            lane = (start + panel) * LANES + first_lane(mask)
            mask &= mask - 1
            if lane < len(stock.order):
                search.found[query, held] = stock.order[lane]
                held += 1
    search.held[query] = held
    return last


@kernel()
def _bound(search: Search, line: Singles, panels: int, rank: int) -> float:
    """A sum that `rank` lanes of the panels are within, and few more. It needs no exact distance.

    The lanes are dealt into about twice that many heaps, and each heap gives its least.
    """
    heaps = min((2 * rank + LANES - 1) // LANES, panels) * LANES
    if heaps < rank:
        return np.inf
    for heap in range(0, heaps, LANES):
        least = load(line, heap)
        for lane in range(heap + heaps, panels * LANES, heaps):
            least = smaller(load(line, lane), least)
        store(search.minima, heap, least)
    for heap in range(heaps):
        search.scratch[heap] = search.minima[heap]
    return max(_smallest(search.scratch, heaps, rank), 0.0)


@kernel()
def search_panels(stock: Stock, search: Search, stages: Ints, tile: Singles, guess: bool) -> None:
    """Run `search`. A stage is the panel at which it ends, and the rank that then sets the radius.

    With `guess`, the first tile sets a radius before any row is listed. A query that ends with
    fewer rows than it wants had its radius drawn in too far.
    """
    queries, start, at_once = len(search.queries), int64(0), panels_in_a_tile(stock.panels)
    for stage in range(len(stages)):
        while start < stages[stage, 0]:
            panels = stock.panels[start : min(start + at_once, stages[stage, 0])]
            for query in range(queries):
                line = query % HEIGHT
                if line == 0:
                    fill_tile(stock.form, search.narrow, query, panels, tile)
                if guess and start == 0:
                    whole = min(len(panels), len(stock.order) // LANES)
                    search.radius[query] = _bound(search, tile[line], whole, stages[0, 1])
                    search.radius[query] = _tile_radius(stock, search, query)
                done = int64(0)
                while True:
                    done = _list_near(stock, search, query, tile[line], start, done, len(panels))
                    if done == len(panels):
                        break
                    _shrink(stock, search, query, search.wanted)
            start += len(panels)
        guessed = guess and start <= at_once and stage + 1 < len(stages)  # From these very rows.
        for query in range(0 if guessed else queries):
            _shrink(stock, search, query, stages[stage, 1])
