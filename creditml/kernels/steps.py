"""One step of gradient descent, with momentum or by Adam, and then the penalties' own step."""

import math
from typing import NamedTuple

from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.jit import kernel

_ADAM_MEMORY = 0.999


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
    for i in range(len(point)):
        ahead = point[i] + walker.momentum * velocity[i] - rate * gradient[i]
        moved = _penalised(ahead, rate * walker.l1[i], rate * walker.l2[i])
        velocity[i], point[i], gradient[i] = moved - point[i], moved, 0.0


@kernel()
def _adam_step(walker: Walker, rate: float) -> None:
    point, gradient, velocity, squares = walker[:4]
    keep, steps = walker.momentum, float(walker.steps[0])
    velocity_scale, squares_scale = 1 / (1 - keep**steps), 1 / (1 - _ADAM_MEMORY**steps)
    for i in range(len(point)):
        velocity[i] = keep * velocity[i] + (1 - keep) * gradient[i]
        squares[i] = _ADAM_MEMORY * squares[i] + (1 - _ADAM_MEMORY) * gradient[i] * gradient[i]
        own_rate = rate / (math.sqrt(squares[i] * squares_scale) + 1e-8)
        ahead = point[i] - own_rate * velocity[i] * velocity_scale
        point[i] = _penalised(ahead, own_rate * walker.l1[i], own_rate * walker.l2[i])
        gradient[i] = 0.0


@kernel(inline=True)
def _penalised(value: float, l1: float, l2: float) -> float:
    """The x that minimises (x - value)^2 / 2 + l1 |x| + l2 x^2. No penalty can make it unstable."""
    pull = l1 if value > l1 else -l1 if value < -l1 else value
    return (value - pull) / (1.0 + 2.0 * l2)
