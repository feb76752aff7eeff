"""The state of a boosting fit: binned rows, their scores, and room for the team's kernels."""

import numpy as np

from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.kernels.binning import BINS, Binned
from creditml.kernels.boosting import Outcomes, Rounds, boost
from creditml.kernels.grower import LEAF_FIELDS, Member, Rules, Shared
from creditml.kernels.histogram import STRIDE
from creditml.kernels.losses import Loss
from creditml.kernels.predictor import BLOCK, Trees
from creditml.kernels.splitting import room_to_split
from creditml.kernels.threads import run_team, spans, thread_count

_CELLS_FOR_A_MEMBER = 150_000  # With fewer, a thread waits at barriers longer than it works.
_COLUMNS_FOR_A_ROW = 8  # A row's gradient and score cost about as much as this many of its cells.
_ROWS_FOR_A_COLUMN = 3_000  # To partition these again costs what passing a column's cells does.


class Booster:
    """Grows trees a batch at a time, so that Python can stop it early."""

    def __init__(self, loss: Loss, data: Binned, outcomes: Outcomes, leaves: int) -> None:
        self._loss, self._data, self._outcomes, self._leaves = loss, data, outcomes, leaves
        rows, columns = data.by_row.shape
        cells = (rows + leaves * BINS) * (columns + _COLUMNS_FOR_A_ROW)
        self._most_members = int(np.clip(cells // _CELLS_FOR_A_MEMBER, 1, thread_count()))
        self._shared = Shared(
            packed=np.empty(rows, np.int64),
            histograms=np.zeros((leaves + self._most_members - 1, columns * STRIDE), np.int64),
            gains=np.empty((leaves, columns)),
            cuts=np.empty((leaves, columns), np.int64),
            totals=np.empty(self._most_members, np.int64),
            arrivals=np.zeros(1, np.int64),
        )
        self._teams: dict[int, list[Member]] = {}  # By size, which follows the spare cores.

    def grow(self, rules: Rules, salts: Ints, allowed: Flags) -> tuple[Trees, Floats, Floats]:
        """A tree for each salt: the trees, their gains by column, and the losses."""
        validation = self._outcomes.weight[len(self._data.by_row) :]
        losses = np.zeros((len(salts), -(-len(validation) // BLOCK)))
        self._shared.arrivals[0] = 0
        copies: list[Rounds] = []

        # Everything is allocated first: a member that failed to start would leave the rest waiting.
        def muster(size: int) -> None:
            if size not in self._teams:
                self._teams[size] = [self._member(number, size) for number in range(size)]
            for _ in range(size):
                gains = np.zeros(allowed.shape[::2])
                copies.append(Rounds(salts, allowed, losses, self._room_for(len(salts)), gains))

        def play(number: int) -> None:
            me = self._teams[len(copies)][number]
            boost(self._loss, self._data, self._outcomes, rules, copies[number], self._shared, me)

        run_team(muster, play, self._most_members)
        trees = copies[0].trees
        trees = trees._replace(moves=trees.moves[: trees.starts[-1]].copy())
        return trees, copies[0].gains, losses.sum(axis=1)

    def _room_for(self, trees: int) -> Trees:
        moves = trees * self._leaves * (BINS // 2 if self._data.categorical.any() else 1)
        values, covers = np.zeros((2, trees, self._leaves))
        return Trees(np.empty((moves, 5), np.int64), np.zeros(trees + 1, np.int64), values, covers)

    def _member(self, number: int, size: int) -> Member:
        rows, columns = self._data.by_row.shape
        row_shares, span = size, (0, columns)
        if rows < _ROWS_FOR_A_COLUMN * columns / size:
            row_shares, span = 1, (columns * number // size, columns * (number + 1) // size)
        blocks = spans(rows, BLOCK)[number % row_shares :: row_shares]
        owned = sum(stop - start for start, stop in blocks)
        return Member(
            number=number,
            size=size,
            row_shares=row_shares,
            columns=span,
            rows=np.empty(owned, np.uint32),
            spare=np.empty(max(owned, 2 * BLOCK), np.uint32),
            leaves=np.empty((self._leaves, LEAF_FIELDS), np.int64),
            bounds=np.empty((self._leaves, 2)),
            right=np.empty(BINS, np.uint8),
            bins=np.arange(BINS),
            room=room_to_split(),
        )
