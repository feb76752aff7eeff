"""One step of gradient descent, with momentum or by Adam, and then the penalties' own step."""

from typing import Any, NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.jit import kernel

_ADAM_MEMORY = 0.999
_TINY = 1e-30  # What has faded to this becomes zero, since subnormal numbers are slow.


class Walker(NamedTuple):
    """A point, and what its steps remember. The arrays share one length and one float type."""

    point: Floats
    gradient: Floats
    velocity: Floats
    squares: Floats  # Adam's running mean of the squared gradient. Empty for plain momentum.
    l1: Floats
    l2: Floats
    steps: Ints  # One element: the steps taken.
    momentum: float


@kernel()
def take_step(walker: Walker, rate: float) -> None:
    """Move `walker.point` against `walker.gradient`, and set that to zero for the next batch."""
    walker.steps[0] += 1
    if len(walker.squares):
        _adam_step(walker, rate)
    else:
        _momentum_step(walker, rate)


@kernel()
def _momentum_step(walker: Walker, rate: float) -> None:
    point, gradient, velocity = walker.point, walker.gradient, walker.velocity
    real = point.dtype.type  # One double in a loop over singles would halve its speed.
    keep, step, one = real(walker.momentum), real(rate), real(1)
    for i in range(len(point)):
        ahead = point[i] + keep * velocity[i] - step * gradient[i]
        moved = _penalised(ahead, step * walker.l1[i], step * walker.l2[i], one)
        velocity[i], point[i], gradient[i] = moved - point[i], moved, 0.0


@kernel()
def _adam_step(walker: Walker, rate: float) -> None:
    point, gradient, velocity, squares = walker[:4]
    real, steps = point.dtype.type, float(walker.steps[0])
    keep, fresh = real(walker.momentum), real(1 - walker.momentum)
    keep_square, fresh_square = real(_ADAM_MEMORY), real(1 - _ADAM_MEMORY)
    velocity_scale = real(1 / (1 - walker.momentum**steps))
    squares_scale = real(1 / (1 - _ADAM_MEMORY**steps))
    step, floor, one, tiny, zero = real(rate), real(1e-8), real(1), real(_TINY), real(0)
    for i in range(len(point)):
        mean = keep * velocity[i] + fresh * gradient[i]
        square = keep_square * squares[i] + fresh_square * gradient[i] * gradient[i]
        own_rate = step / (np.sqrt(square * squares_scale) + floor)
        ahead = point[i] - own_rate * mean * velocity_scale
        moved = _penalised(ahead, own_rate * walker.l1[i], own_rate * walker.l2[i], one)
        velocity[i] = zero if abs(mean) < tiny else mean
        squares[i] = zero if square < tiny else square
        point[i] = zero if abs(moved) < tiny else moved
        gradient[i] = zero


@kernel(inline=True)
def _penalised(value: float, l1: float, l2: float, one: Any) -> float:
    """The x that minimises (x - value)^2 / 2 + l1 |x| + l2 x^2. No penalty can make it unstable."""
    pull = l1 if value > l1 else -l1 if value < -l1 else value
    return (value - pull) / (one + (l2 + l2))
