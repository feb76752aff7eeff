"""The search for each query's exact nearest rows."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from creditml.evaluation.quantiles import sample_rows
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.distances import (
    ABSOLUTE,
    HEIGHT,
    PANELS,
    PRODUCT,
    WIDTH,
    as_panels,
    narrowed,
)
from creditml.kernels.lanes import LANES, aligned
from creditml.kernels.nearest import Search, Stock, search_panels
from creditml.kernels.threads import parallel_map, spans
from creditml.models.by_column import row_spans
from creditml.models.linear.design import unusable_values

Result = TypeVar("Result")
_FARTHEST = 1e150  # In typical deviations. Sums of its square fit in a float64.
_QUERIES_AT_ONCE = 256
_CELLS_AT_ONCE = 2**21  # Queries x wanted.


class Neighbours(NamedTuple):
    """Queries x wanted, in an order that depends on the query alone."""

    rows: Ints
    distances: Floats  # In the index's `unit`.
    left_out: Floats  # Queries x tallies: sums over the other rows as near as the farthest here.


def finite(features: Floats) -> Floats:
    """The features, if they hold no blank and no infinity, to which there is no distance."""
    pieces = (features[slice(*span)] for span in row_spans(features))
    if not all(parallel_map(lambda rows: np.isfinite(rows).all(), pieces)):
        raise unusable_values(features)
    return features


def center_and_spread(rows: Floats) -> tuple[Floats, float]:
    """Each column's median, and a typical row's largest deviation from them, from a few rows."""
    sample = rows[sample_rows(len(rows), 256)]
    center = np.sort(sample, axis=0)[len(sample) // 2]
    halves = np.sort(np.abs(sample / 2 - center / 2).max(axis=1))
    halves = halves[halves > 0]
    return center, 2 * min(float(halves[len(halves) // 2]), 1e307) if len(halves) else 0.0


class Index:
    """Finite rows, laid out for search. Of rows at one distance, the earliest is the nearest."""

    def __init__(self, rows: Floats, manhattan: bool = False, tallies: Floats | None = None):
        center, spread = center_and_spread(rows)
        size = spread or np.abs(center).max() or 1.0
        self.unit = float(np.exp2(np.round(np.log2(size))))  # A power of two loses no digit.
        self._center, scaled = self._scaled(center), self._scaled(rows)
        order = np.random.default_rng(0).permutation(len(rows))
        narrow = narrowed(scaled, self._center, side=None if manhattan else "right")[0]
        self._stock = Stock(
            ABSOLUTE if manhattan else PRODUCT,
            scaled,
            as_panels(narrow.take(order, axis=0)),
            order,
            np.empty((len(rows), 0)) if tallies is None else tallies,
        )

    def nearest(self, queries: Floats, wanted: int) -> tuple[Floats, Ints]:
        """The distances and the rows, each queries x wanted, nearest first."""

        def in_order(found: Neighbours) -> tuple[Floats, Ints]:
            order = np.lexsort((found.rows, found.distances))
            order += wanted * np.arange(len(order))[:, None]
            with np.errstate(over="ignore"):
                return found.distances.take(order) * self.unit, found.rows.take(order)

        distances, rows = zip(*self.map(in_order, queries, wanted), strict=True)
        return np.concatenate(distances), np.concatenate(rows)

    def nearest_others(self, own_rows: Floats, wanted: int) -> tuple[Floats, Ints]:
        """As `nearest`, for the index's own rows, with none as its own neighbour."""
        distances, rows = self.nearest(own_rows, wanted + 1)
        others = rows != np.arange(len(rows))[:, None]
        others[others.all(axis=1), -1] = False  # Copies of the row crowded it out.
        return distances[others].reshape(-1, wanted), rows[others].reshape(-1, wanted)

    def map(
        self, function: Callable[[Neighbours], Result], queries: Floats, wanted: int
    ) -> list[Result]:
        """`function` of the neighbours of each block of queries, which bounds the memory."""
        stages = self._stages(wanted)

        def search(span: tuple[int, int]) -> Result:
            block = self._scaled(queries[slice(*span)])
            found, short = self._search(block, wanted, stages)
            if len(short):
                for whole, part in zip(found, self._search(block[short], wanted)[0], strict=True):
                    whole[short] = part
            return function(found)

        size = min(max(_CELLS_AT_ONCE // wanted, HEIGHT), _QUERIES_AT_ONCE)
        return parallel_map(search, spans(len(queries), size) or [(0, 0)])

    def _scaled(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = np.divide(values, self.unit, order="C")
        return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)

    def _stages(self, wanted: int) -> Ints:
        """Each stage doubles the rows seen, and ends by guessing the radius.

        The rows are shuffled, so those seen hold a binomial share of the final neighbours. A rank
        far up that distribution is nearly always wide enough, and lists far fewer rows.
        """
        panels = len(self._stock.panels)
        halvings = np.arange(((panels - 1) // PANELS).bit_length(), -1, -1)  # Down to one tile.
        stops = np.ceil(panels / 2.0**halvings)
        share = np.minimum(stops * LANES / len(self._stock.rows), 1)
        ranks = wanted * share + 3 * np.sqrt(wanted * share * (1 - share)) + 3
        return np.column_stack([stops, np.minimum(ranks, wanted)]).astype(np.int64)

    def _search(
        self, queries: Floats, wanted: int, stages: Ints | None = None
    ) -> tuple[Neighbours, Ints]:
        """The neighbours, and the queries for which the guesses of `stages` left too few."""
        # Unpickling makes arrays writable, and the kernel would compile again for them.
        stock = Stock(self._stock.form, *(frozen(array, array.dtype) for array in self._stock[1:]))
        count, room = len(queries), 3 * wanted + 2 * LANES
        squared = stock.form == PRODUCT
        narrow, squares = narrowed(queries, self._center, side="left" if squared else None)
        search = Search(
            wanted=wanted,
            queries=queries,
            narrow=narrow,
            lengths=np.sqrt(squares) if squared else np.abs(narrow).sum(axis=1, dtype=float),
            radius=np.full(count, np.inf),
            held=np.zeros(count, np.int64),
            measured=np.zeros(count, np.int64),
            found=np.empty((count, room), np.int64),
            distances=np.empty((count, room)),
            left_out=np.zeros((count, stock.tallies.shape[1])),
            scratch=np.empty(room),
            minima=aligned(WIDTH),
        )
        plan = np.array([[len(stock.panels), wanted]]) if stages is None else stages
        search_panels(stock, search, plan, aligned(HEIGHT, WIDTH), stages is not None)
        short = np.flatnonzero(search.held < wanted)
        search.distances[short] = 0
        distances = (np.sqrt if squared else np.copy)(search.distances[:, :wanted])
        return Neighbours(search.found[:, :wanted].copy(), distances, search.left_out), short
