"""Fitting a linear model by gradient descent, on rows in memory or on a stream of batches."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Flags, frozen
from creditml.kernels.blocks import BLOCK, new_block
from creditml.kernels.linear_descent import Records, Stride, fill_records, walk_rows
from creditml.kernels.quads import QUAD
from creditml.kernels.threads import parallel_map, spans
from creditml.models.linear.design import Design, unusable_values
from creditml.models.linear.problem import Problem
from creditml.optimize.descent import NOISY_PATIENCE, Decay, Schedule, descend, gradient_descent
from creditml.optimize.optimum import Optimum
from creditml.optimize.penalty import Penalty


class Settings(NamedTuple):
    """None leaves a setting to suit the data."""

    batch_size: int | None  # Here None is all rows.
    learning_rate: float | None
    momentum: float
    decay: Decay | None
    decay_rate: float
    tol: float | None
    max_epochs: int | None
    seed: int | None

    def schedule(self, suited_rate: float) -> Schedule:
        noisy = self.batch_size is not None
        return Schedule(
            learning_rate=self.learning_rate or suited_rate * (1 - self.momentum * noisy),
            momentum=self.momentum,
            decay=self.decay or ("inverse" if noisy else "none"),
            decay_rate=self.decay_rate,
            tol=(self.tol or 1e-5) if noisy else (self.tol or 1e-7) ** 2,
            patience=NOISY_PATIENCE if noisy else 1,
            max_epochs=self.max_epochs or (1000 if noisy else 10_000),
        )


def descend_in_batch(
    problem: Problem, penalty: Penalty, held: Flags, settings: Settings
) -> Optimum:
    """The default rate is the largest at which every step is sure to lower the loss."""
    schedule = settings.schedule(1 / _curvatures(problem)[1])
    return gradient_descent(
        problem.slope, problem.null[0], penalty=_holding(penalty, held), **vars(schedule)
    )


def descend_by_rows(
    problem: Problem,
    penalty: Penalty,
    held: Flags,
    settings: Settings,
    stream: tuple[Callable[[], Iterable[Design]], int] | None = None,
) -> Optimum:
    """Take a step for each `batch_size` shuffled rows.

    `stream` gives an epoch's batches, and counts their rows. `problem` then holds a sample of them.
    """
    design, random = problem.design, np.random.default_rng(settings.seed)
    mean_weight = design.weighing.total / len(design.weight)
    records, longest = _records(design, mean_weight)
    rows = stream[1] if stream else len(design.target)
    batch = min(settings.batch_size or rows, rows)
    # The rate that is stable on the longest row, or if less, the one at which an epoch covers a
    # few time constants. A higher one would only add noise.
    typical, largest = _curvatures(problem)
    stable = 1 / (largest + problem.loss.largest_curvature * longest / batch)
    schedule = settings.schedule(min(stable, 4 * batch / (rows * typical)))
    start, l1, l2 = padded = np.zeros((3, _whole_quads(design.size)))
    padded[:, : design.size] = problem.null[0], *_holding(penalty, held)
    walker = schedule.walker(start)
    point, recent = walker.point[: design.size], np.empty((3, BLOCK))

    def epoch(rate: float) -> float:
        total = weight = 0.0
        stride = Stride(rate, rate * l1, 1 / (1 + 2 * rate * l2))
        for part in stream[0]() if stream else [design]:
            cells = _records(part, mean_weight)[0] if stream else records
            order = random.permutation(len(part.target))
            total += walk_rows(problem.loss, cells, order, batch, walker, stride, recent)
            weight += part.weighing.total / mean_weight
        if not weight:
            raise CreditmlError("batches() gave no row. It must start afresh on every call.")
        return total / weight + penalty.value(point)

    return replace(descend(epoch, walker, problem.null[1], schedule), estimate=point)


def _curvatures(problem: Problem) -> tuple[float, float]:
    """The loss's curvature in the score at the start, and a bound on that in any direction."""
    hessian = problem.derivatives(problem.null[0]).hessian
    bound = np.linalg.eigvalsh(hessian)[-1] / hessian[0, 0] * problem.loss.largest_curvature
    return float(hessian[0, 0]), float(bound)


def _holding(penalty: Penalty, held: Flags) -> Penalty:
    """An L1 penalty that no gradient outweighs keeps a parameter at zero."""
    return Penalty(np.where(held, 1e300, penalty.l1), penalty.l2)


def _records(design: Design, mean_weight: float) -> tuple[Records, float]:
    layout, target = design.layout, design.scaled_target
    weight = frozen(design.weight / mean_weight)
    width = _whole_quads(len(layout.numeric) + 1)
    records = Records(np.empty((len(weight), width + len(layout.categorical) + 2)), width)

    def fill(span: tuple[int, int]) -> float:
        block = new_block(layout)
        return fill_records(design.matrix, target, weight, span, layout, block, records)

    longest = parallel_map(fill, spans(len(weight), 65_536))
    if not np.isfinite(longest).all():
        raise unusable_values(design.features)
    return records, max(longest)


def _whole_quads(count: int) -> int:
    return -(-count // QUAD) * QUAD
