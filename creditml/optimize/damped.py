"""Damped Newton steps within bounds, for a loss that need not be convex.

Each step solves (Hessian + damping x its greatest recent diagonal) step = -gradient. The damping
falls when the loss does what its quadratic predicts, and rises when it does not. As in Newton's
method, the measure of optimality is the decrement of the undamped step.
"""

import math

import numpy as np

from creditml.kernels.arrays import Floats
from creditml.kernels.damping import Workspace, damped_step
from creditml.optimize.checks import no_minimum, not_finite_at_start
from creditml.optimize.optimum import Optimum

_NEAR = 1e-8  # The decrement from which derivatives are taken with care.
_MEMORY = 0.5  # The share of a parameter's past curvature that damps the next step.
_LEAST_DAMPING, _MOST_DAMPING = 1e-30, 1e30


class Surface:
    """A loss, and the bounds on its parameters."""

    name = "The objective"
    exact = False  # Whether rough derivatives are as good as careful ones.
    relative = False  # Whether a fall in the loss counts as a share of it.
    low: Floats
    high: Floats

    def value(self, point: Floats) -> float:
        raise NotImplementedError

    def slopes(self, point: Floats, careful: bool) -> tuple[Floats, Floats]:
        """The gradient and Hessian. `point` is the one that `value` was last given."""
        raise NotImplementedError


@np.errstate(all="ignore")
def damped_newton(
    surface: Surface, start: Floats, tol: float, max_steps: int, warm: bool = False
) -> Optimum:
    """Minimise until the root of the decrement left is under `tol`. A `warm` start is close."""
    size = len(start)
    stiffness, step, landing = np.zeros((3, size))
    matrix, factor = np.zeros((2, size, size))
    work = Workspace(
        surface.low.copy(), surface.high.copy(), stiffness, matrix, factor,
        np.zeros(size, np.bool_), step,
    )  # fmt: skip
    point, value = start, surface.value(start)
    if not math.isfinite(value):
        raise not_finite_at_start(surface.name, start)
    trace, careful, previous = [value], surface.exact, 0.0
    damping = 1e-9 if warm else 1e-3
    while len(trace) <= max_steps:
        gradient, hessian = surface.slopes(point, careful)
        _, decrement, length = damped_step(hessian, gradient, point, 0.0, work, landing)
        unit = value if surface.relative else 1.0
        rounding = 1e-14 * abs(value) + 1e-15 * math.sqrt(length * unit)
        # What a full step would leave, if the decrement goes on falling at the same rate.
        left = decrement * (max(decrement / previous, 1e-6) if decrement < previous else 1.0)
        if (careful or tol > _NEAR**0.5) and left <= tol**2 * unit + 1e-28 * length:
            there = surface.value(landing)
            if there <= value + rounding:
                point, trace = landing, [*trace, there]
            return Optimum(point, True, np.array(trace))

        trial, growth = np.empty(size), 2.0
        while damping < _MOST_DAMPING:
            fall = damped_step(hessian, gradient, point, damping, work, trial)[0]
            there = surface.value(trial) if fall > 0 else math.inf
            if there == -math.inf:
                raise no_minimum(point)
            # Where rounding hides the fall, the decrement is the better guide.
            if there < value or (there <= value + rounding and fall < decrement < previous):
                break
            damping, growth = max(damping, 1e-12) * growth, 2 * growth
        else:
            if careful:
                settled = decrement <= max(1e-10 * unit, 100 * rounding)
                return Optimum(point, settled, np.array(trace))
            careful, damping, previous = True, 1e-6, 0.0
            surface.value(point)
            continue
        gain = (value - there) / fall if fall > rounding else 1.0
        damping *= 0.1 if gain > 0.9 else max(1 / 3, 1 - (2 * gain - 1) ** 3)
        damping = max(damping, _LEAST_DAMPING)
        careful = careful or left <= _NEAR * unit + 1e-16 * length
        stiffness *= _MEMORY
        point, value, previous = trial, there, decrement
        trace.append(value)
    return Optimum(point, False, np.array(trace))
