"""The state of a boosting fit: binned rows, their scores, and room for the team's kernels."""

import numpy as np

from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.kernels.binning import BINS, Binned
from creditml.kernels.boosting import Outcomes, Rounds, boost
from creditml.kernels.grower import Member, Rules, Shared
from creditml.kernels.histogram import STRIDE
from creditml.kernels.losses import Loss
from creditml.kernels.predictor import BLOCK, Trees
from creditml.kernels.threads import run_team, spans, thread_count
from creditml.models.trees.bins import room_to_split

_ROWS_FOR_A_MEMBER = 8_000  # With fewer, a thread waits at barriers longer than it works.


class Booster:
    """Grows trees a batch at a time, so that Python can stop it early."""

    def __init__(self, loss: Loss, data: Binned, outcomes: Outcomes, leaves: int) -> None:
        self._loss, self._data, self._outcomes, self._leaves = loss, data, outcomes, leaves
        rows, columns = data.by_row.shape
        self._most_members = int(np.clip(rows // _ROWS_FOR_A_MEMBER, 1, thread_count()))
        self._shared = Shared(
            packed=np.empty(rows, np.int64),
            histograms=np.zeros((leaves + self._most_members - 1, columns * STRIDE), np.int64),
            gains=np.empty((leaves, columns)),
            cuts=np.empty((leaves, columns), np.int64),
            totals=np.empty(self._most_members, np.int64),
            arrivals=np.zeros(1, np.int64),
        )

    def grow(self, rules: Rules, salts: Ints, allowed: Flags) -> tuple[Trees, Floats, Floats]:
        """A tree for each salt: the trees, their gains by column, and the losses."""
        count, _, columns = allowed.shape
        validation = self._outcomes.weight[len(self._data.by_row) :]
        rounds = Rounds(salts, allowed, np.zeros((count, -(-len(validation) // BLOCK))))
        self._shared.arrivals[0] = 0
        # Everything is allocated first: a member that failed to start would leave the rest waiting.
        moves = count * self._leaves * (BINS // 2 if self._data.categorical.any() else 1)
        team: list[Member] = []

        def muster(size: int) -> None:
            for number in range(size):
                trees = Trees(
                    np.empty((moves, 5), np.int64),
                    np.zeros(count + 1, np.int64),
                    np.zeros((count, self._leaves)),
                    np.zeros((count, self._leaves)),
                )
                team.append(self._member(number, size, trees, np.zeros((count, columns))))

        def play(number: int) -> None:
            boost(self._loss, self._data, self._outcomes, rules, rounds, self._shared, team[number])

        run_team(muster, play, self._most_members)
        trees = team[0].trees
        trees = trees._replace(moves=trees.moves[: trees.starts[-1]].copy())
        return trees, team[0].gains, rounds.losses.sum(axis=1)

    def _member(self, number: int, size: int, trees: Trees, gains: Floats) -> Member:
        blocks = spans(len(self._data.by_row), BLOCK)[number::size]
        owned = sum(stop - start for start, stop in blocks)
        return Member(
            number=number,
            size=size,
            rows=np.empty(owned, np.uint32),
            spare=np.empty(max(owned, 2 * BLOCK), np.uint32),
            leaves=np.empty((self._leaves, 7), np.int64),
            bounds=np.empty((self._leaves, 2)),
            right=np.empty(BINS, np.uint8),
            bins=np.arange(BINS),
            room=room_to_split(),
            trees=trees,
            gains=gains,
        )
