"""Training one or more networks of one shape side by side, an epoch at a time."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Singles, frozen
from creditml.kernels.lanes import aligned
from creditml.kernels.losses import Loss, fill_losses
from creditml.kernels.network import NORM_EVERY, Dropout, walk_batches
from creditml.kernels.steps import Walker
from creditml.kernels.threads import parallel_map
from creditml.models.base import Rows
from creditml.models.network.architecture import NO_DROPOUT, Architecture
from creditml.optimize.descent import Schedule

_DROPOUT_OFFSETS = 16_384


class Habits(NamedTuple):
    networks: int
    batch_size: int
    shuffle: bool
    dropout: float
    average: bool


def mean_loss(loss: Loss, scores: Floats, rows: Rows) -> float:
    values, slopes = np.empty((2, len(scores)))
    fill_losses(loss, scores, rows.target, values, slopes)
    return float(np.average(values, weights=rows.weight))


class Trainer:
    """Each network has its own start, order of rows and random stream, and so needs no other."""

    def __init__(
        self,
        architecture: Architecture,
        loss: Loss,
        rows: Rows,
        baseline: float,
        penalties: Floats,
        schedule: Schedule,
        habits: Habits,
        random: np.random.Generator,
    ) -> None:
        self._architecture, self._loss, self._habits = architecture, loss, habits
        self._data = rows.features, rows.target, frozen(rows.weight / rows.weight.mean())
        self._penalties, self._randoms = penalties, random.spawn(habits.networks)
        # Batches of nearly equal size, since a small last one would end each epoch on a noisy step.
        self._batches = -(-len(rows.target) // habits.batch_size)
        size = min(habits.batch_size, len(rows.target))
        self._work = [architecture.work(size) for _ in self._randoms]
        self._dropout = NO_DROPOUT
        if habits.dropout:
            keep, length = 1.0 - habits.dropout, self._work[0].values.size + _DROPOUT_OFFSETS
            factors = (random.random(length) < keep) / keep
            self._dropout = Dropout(factors.astype(np.float32), keep)

        self._points, self._averages = aligned(2, habits.networks, architecture.size)
        self._points[:] = [architecture.start(baseline, own) for own in self._randoms]
        self._walkers = [self._walker(schedule, point) for point in self._points]
        self.walker = self._walkers[0]._replace(point=self._points.ravel())  # All, to be watched.
        # The networks start near the best constant. Only a constant target gives that no loss.
        constant = np.full(len(rows.target), baseline)
        self.at_start = (mean_loss(loss, constant, rows) or 1.0) + self._penalty()
        self.losses: list[float] = []  # As met during each epoch, without the penalty.
        self.gradient_norms: list[Floats] = []

    @property
    def weights(self) -> Singles:
        """A copy of the parameters to predict with, a row for each network."""
        return (self._averages if self._habits.average else self._points).copy()

    def epoch(self, rate: float) -> float:
        """Take every network once through the rows, and return their mean objective."""
        count, habits = len(self._data[1]), self._habits
        norms = np.zeros((habits.networks, len(self._architecture.layers)))

        def walk(member: int) -> float:
            random = self._randoms[member]
            order = random.permutation(count) if habits.shuffle else np.arange(count)
            offsets = random.integers(_DROPOUT_OFFSETS, size=self._batches)
            return walk_batches(
                self._loss, self._architecture.wiring, self._data, order, offsets, self._dropout,
                self._work[member], self._walkers[member], rate,
                self._averages[member, : None if habits.average else 0], norms[member],
            )  # fmt: skip

        self.losses.append(
            sum(parallel_map(walk, range(habits.networks))) / count / habits.networks
        )
        self.gradient_norms.append(norms.mean(axis=0) / -(-self._batches // NORM_EVERY))
        return self.losses[-1] + self._penalty()

    def _walker(self, schedule: Schedule, point: Singles) -> Walker:
        walker = schedule.walker(point)  # type: ignore[arg-type]
        walker.l2[:] = self._penalties
        return walker._replace(point=point)  # type: ignore[arg-type]

    def _penalty(self) -> float:
        squares = np.einsum("ij,ij->j", self._points, self._points)
        return float(np.sum(self._penalties * squares)) / len(self._points)
