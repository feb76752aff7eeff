"""Growing trees whose leaves hold means: the room that the kernel needs, and the units."""

from collections.abc import Iterator

import numpy as np

from creditml.kernels.arrays import Flags, Floats, Ints, RowList
from creditml.kernels.binning import BINS, Binned
from creditml.kernels.cart import Bench, Growth, Nodes
from creditml.kernels.forest import Bag, Harvest, Pool, Sampling, draw_rows, grow_trees
from creditml.kernels.predictor import Trees
from creditml.kernels.splitting import room_to_split
from creditml.kernels.tally import TALLY_ROOM, clean_slate
from creditml.models.trees.base import unit_of
from creditml.models.trees.grown import Grown, prune

_FAINTEST = 1e-100  # Beside the heaviest row. The square of a lighter weight could underflow.
# A thin draw is copied from a table too long for the cache, unless most columns would go untried.
_CACHED_ROWS, _COPIED_COLUMNS = 50_000, 64
_SPARE_MOVES = 2**15  # Room for the trees of one call, beside that for the largest possible.


class Grower:
    """Grows trees one after another on the same bins, in the same room. Each has a random salt."""

    def __init__(
        self, data: Binned, target: Floats, sampling: Sampling, growth: Growth, ccp_alpha: float
    ) -> None:
        self._unit = unit_of(target)
        self._data, self._target, self._sampling = data, target / self._unit, sampling
        self._growth = growth._replace(least_gain=growth.least_gain / self._unit / self._unit)
        self._ccp_alpha = ccp_alpha / self._unit / self._unit
        drawn, leaves = sampling.rows, growth.most_leaves
        self._moves = np.empty((leaves + _SPARE_MOVES, 5), np.int64)
        self._bag = _bag_for(data, drawn)
        self._nodes = Nodes(
            numbers=np.empty((2 * leaves, 6), np.int64),
            measures=np.empty((2 * leaves, 4)),
            waiting=np.empty(leaves + 1, np.int64),
            rights=np.empty((leaves + 1, BINS), np.uint8),
        )
        self._bench = Bench(
            outcomes=np.empty((2, drawn)),
            packed=np.empty(drawn, np.int64),
            spare=np.empty(drawn, np.uint32),
            tallies=np.empty((2, 3, TALLY_ROOM), np.int64),
            slate=clean_slate(),
            room=room_to_split(),
        )

    def grow(self, weight: Floats, salt: np.int64) -> Grown:
        """One tree, with all its nodes."""
        harvest, unit = next(self._harvests(weight, np.array([salt])))
        moves, leaves = harvest.starts[1]
        numbers = self._nodes.numbers[: 2 * leaves - 1].copy()
        measures = self._nodes.measures[: 2 * leaves - 1].copy()
        columns = len(self._data.by_column)
        grown = Grown(harvest.moves[:moves].copy(), numbers, measures, columns, self._unit, unit)
        return prune(grown, self._ccp_alpha) if self._ccp_alpha else grown

    def grow_many(self, weight: Floats, salts: Ints) -> list[tuple[Trees, Floats]]:
        """Batches of trees as they are kept, with the gain of each tree's columns."""
        if self._ccp_alpha:
            return [self.grow(weight, salt).flat() for salt in salts]
        batches = []
        for (moves, leaves, starts, gains), unit in self._harvests(weight, salts):
            counts = np.diff(starts[:, 1])
            filled = np.arange(counts.max()) < counts[:, None]
            values, covers = np.zeros((2, *filled.shape))
            values[filled], covers[filled] = (leaves[: starts[-1, 1]] * [self._unit, unit]).T
            trees = Trees(moves[: starts[-1, 0]].copy(), starts[:, 0], values, covers)
            batches.append((trees, gains))
        return batches

    def _harvests(self, weight: Floats, salts: Ints) -> Iterator[tuple[Harvest, float]]:
        """As many trees at a time as there is room for, and the unit of their covers."""
        unit, weighty = unit_of(weight), _weighty_rows(weight)
        pool = Pool(self._data, self._target, weight / unit, weighty)
        sampling = _within(self._sampling, len(weighty))
        bag = self._bag._replace(times=self._bag.times[: len(weighty)])
        while len(salts):
            leaves = np.empty((len(self._moves) + len(salts), 2))
            starts = np.zeros((len(salts) + 1, 2), np.int64)
            out = Harvest(self._moves, leaves, starts, np.zeros((len(salts), len(bag.columns))))
            count = grow_trees(
                pool, sampling, salts, self._growth, bag, self._nodes, self._bench, out
            )
            if count:
                yield out._replace(starts=starts[: count + 1], gains=out.gains[:count]), unit
            else:  # A split of categories takes several moves.
                self._moves = np.empty((4 * len(self._moves), 5), np.int64)
            salts = salts[count:]


def rows_left_out(weight: Floats, sampling: Sampling, salts: Ints) -> Iterator[Flags]:
    """For each salt, the rows that its tree did not draw."""
    weighty = _weighty_rows(weight)
    for salt in salts:
        times, left_out = np.zeros(len(weighty), np.uint32), np.ones(len(weight), bool)
        draw_rows(_within(sampling, len(weighty)), salt, times)
        left_out[weighty] = times == 0
        yield left_out


def _weighty_rows(weight: Floats) -> RowList:
    return np.flatnonzero(weight > _FAINTEST * weight.max()).astype(np.uint32)


def _within(sampling: Sampling, rows: int) -> Sampling:
    return sampling._replace(rows=min(sampling.rows, rows))


def _bag_for(data: Binned, drawn: int) -> Bag:
    rows, columns = data.by_row.shape
    copied = drawn if rows > max(2 * drawn, _CACHED_ROWS) and columns <= _COPIED_COLUMNS else 0
    copy = data._replace(
        by_row=np.empty((copied, columns), np.uint8),
        by_column=np.empty((columns, copied), np.uint8),
    )
    return Bag(
        times=np.zeros(rows, np.uint32),
        rows=np.empty(drawn + 1, np.uint32),
        outcomes=np.empty((copied or rows, 2)),
        columns=np.empty(columns, np.int64),
        copy=copy,
    )
