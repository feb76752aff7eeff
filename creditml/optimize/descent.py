"""Gradient descent: batch, stochastic and mini-batch, with momentum or Adam, and decay."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from creditml.errors import CreditmlError, suggestion
from creditml.kernels.arrays import Floats
from creditml.kernels.steps import Walker, take_step
from creditml.optimize.optimum import Optimum
from creditml.optimize.penalty import Penalty

Decay = Literal["none", "exponential", "inverse"]
NOISY_PATIENCE = 5  # For an objective that is measured on shuffled batches.


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """In epoch t, from 0, the rate is `learning_rate` times 1, exp(-k t) or 1 / (1 + k t).

    k is `decay_rate`. `tol` is a share of the objective at the start. Descent has converged when
    the objective stays within it or, with a `patience` above 1 for a noisy objective, when that
    many epochs in a row have failed to improve on the best by it.
    """

    learning_rate: float
    momentum: float = 0.0  # Under Adam, the memory of its mean gradient.
    adam: bool = False
    decay: Decay = "none"
    decay_rate: float = 0.1
    tol: float = 1e-12
    patience: int = 1
    max_epochs: int = 1000
    rate_name: str = "learning_rate"  # What the user calls it, for messages.

    def __post_init__(self) -> None:
        if self.decay not in get_args(Decay):
            hint = suggestion(str(self.decay), get_args(Decay))
            raise CreditmlError(f"decay is {self.decay!r}, which is not a choice. {hint}")
        rules: Mapping[str, tuple[bool, str]] = {
            "learning_rate": (0 < self.learning_rate < math.inf, "above 0"),
            "momentum": (0 <= self.momentum < 1, "from 0 to under 1"),
            "decay_rate": (self.decay_rate >= 0, "0 or more"),
            "max_epochs": (self.max_epochs >= 1, "1 or more"),
        }
        for name, (holds, rule) in rules.items():
            if not holds:
                raise CreditmlError(f"{name} is {getattr(self, name)!r}, but it must be {rule}.")

    def rate(self, epoch: int) -> float:
        age = 0.0 if self.decay == "none" else self.decay_rate * epoch
        return self.learning_rate * (math.exp(-age) if self.decay != "inverse" else 1 / (1 + age))

    def walker(self, start: Floats, penalty: Penalty | None = None) -> Walker:
        """A walker at a copy of `start`, in its float type."""
        gradient, velocity, squares, l1, l2 = np.zeros((5, len(start)), start.dtype)
        if penalty:
            l1[:], l2[:] = penalty
        return Walker(
            start.copy(), gradient, velocity, squares[: None if self.adam else 0], l1, l2,
            np.zeros(1, np.int64), float(self.momentum),
        )  # fmt: skip


@dataclass(frozen=True)
class Walk(Optimum):
    points: Floats  # The start, and the point after each epoch.
    gradients: Floats  # The gradient of each epoch's first step.


def descend(
    epoch: Callable[[float], float],
    walker: Walker,
    at_start: float,
    schedule: Schedule,
    enough: Callable[[], bool] = lambda: False,
) -> Optimum:
    """Run epochs. `epoch(rate)` moves the walker once through the data, and gives the objective.

    `enough()` is asked after each sound epoch, and may end the descent as converged.
    """
    trace, best, idle, tol = [at_start], at_start, 0, schedule.tol * (abs(at_start) or 1)
    while idle < schedule.patience and len(trace) <= schedule.max_epochs:
        with np.errstate(all="ignore"):
            value = epoch(schedule.rate(len(trace) - 1))
        trace.append(value)
        if not (value < at_start + 1e8 * (1 + abs(at_start)) and np.isfinite(walker.point).all()):
            raise _divergence(schedule, trace)
        if schedule.patience == 1:  # An exact objective may swing, as under momentum.
            idle = int(np.ptp(trace[-3:]) <= tol)
        else:
            idle = 0 if value < best - tol else idle + 1
        best = min(best, value)
        if enough():
            idle = schedule.patience
    allowance = tol if schedule.patience == 1 else 0.1 * abs(at_start)
    if trace[-1] > at_start + allowance:
        raise _divergence(schedule, trace)
    return Optimum(walker.point, idle >= schedule.patience, np.array(trace))


def gradient_descent(
    objective: Callable[..., tuple[float, ArrayLike]],
    start: ArrayLike,
    batches: Callable[[], Iterable[Any]] | None = None,
    *,
    penalty: Penalty | None = None,
    **settings: Any,
) -> Walk:
    """Minimise a function by its gradient. `settings` are those of `Schedule`.

    `objective(point)` gives the value and the gradient. For stochastic or mini-batch descent,
    `batches()` yields one epoch's batches, which may be read from a file as they are needed, and
    `objective(point, batch)` is called for each. The trace is then the mean over the batches.
    """
    if batches:
        settings = {"patience": NOISY_PATIENCE, "tol": 1e-5} | settings
    schedule = Schedule(**settings)
    walker = schedule.walker(np.array(start, np.float64, ndmin=1), penalty)
    penalty = penalty and Penalty(walker.l1, walker.l2)  # One strength may be given for all.
    points = [walker.point.copy()]
    gradients: list[Floats] = []

    def look(*batch: Any) -> float:
        value, walker.gradient[:] = objective(walker.point.copy(), *batch)
        return float(value) + (penalty.value(walker.point) if penalty else 0.0)

    def step(rate: float) -> None:
        if len(gradients) < len(points):
            gradients.append(walker.gradient.copy())
        take_step(walker, rate)

    def epoch(rate: float) -> float:
        values = []
        for batch in batches() if batches else []:
            values.append(look(batch))
            step(rate)
        if not batches:
            step(rate)
            values.append(look())
        points.append(walker.point.copy())
        return _mean(values)

    at_start = _mean([look(batch) for batch in batches()]) if batches else look()
    if not (math.isfinite(at_start) and np.isfinite(walker.gradient).all()):
        raise CreditmlError("The objective or its gradient is not finite at the start.")
    found = descend(epoch, walker, at_start, schedule)
    return Walk(found.estimate, found.converged, found.trace, np.array(points), np.array(gradients))


def _mean(values: list[float]) -> float:
    if not values:
        raise CreditmlError("batches() gave no batch. It must start afresh on every call.")
    return sum(values) / len(values)


def _divergence(schedule: Schedule, trace: list[float]) -> CreditmlError:
    end = f"to {trace[-1]:.3g}" if math.isfinite(trace[-1]) else "past all bounds"
    return CreditmlError(
        f"Gradient descent diverged: the objective rose from {trace[0]:.3g} {end} by epoch "
        f"{len(trace) - 1}. {schedule.rate_name} = {schedule.learning_rate:.3g} is too high. "
        "Lower it."
    )
