"""Hill climbing: one parameter at a time, with no derivatives.

A move probes two points on a line, then the low point of the parabola through them, and keeps the
best. Such moves alone crawl along a slanted valley, so each sweep also retries the net moves of
earlier sweeps. Those are conjugate directions: on a quadratic, one sweep a parameter is enough.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from creditml.kernels.arrays import Floats
from creditml.optimize.checks import (
    Limits,
    check_count,
    check_tolerance,
    no_minimum,
    not_finite_at_start,
    start_and_limits,
)
from creditml.optimize.optimum import Optimum

_FARTHEST = 30.0  # The longest move, in strides.
_SHORTEST = 1e-13  # The shortest stride, as a share of the parameter and of its first stride.


def hill_climb(
    objective: Callable[[Floats], float],
    start: ArrayLike,
    bounds: Limits | None = None,
    *,
    tol: float = 1e-13,
    max_sweeps: int = 1000,
) -> Optimum:
    """Minimise `objective(point)`, within `bounds`: a (low, high) pair for each parameter.

    It has converged when no probe of a sweep changes the objective by `tol` of its value. A point
    where the objective is NaN or infinite is refused. The minimum is a local one.
    """
    check_count("max_sweeps", max_sweeps)
    check_tolerance(tol)
    point, low, high = start_and_limits(start, bounds)
    with np.errstate(all="ignore"):
        climber = _Climber(objective, point, None if bounds is None else (low, high), tol)
        if climber.value == math.inf:
            raise not_finite_at_start("The objective", point)
        axes = [climber.first_line(axis) for axis in np.diag(np.where(point, abs(point), 1) / 10)]
        valleys: deque[_Line] = deque(maxlen=len(point))
        trace, settled = [climber.value], False
        while not settled and len(trace) <= max_sweeps:
            before = climber.point
            floors = _SHORTEST * np.abs(before)
            settled = True
            for index, line in enumerate(axes):
                tiny = line.stride < _SHORTEST + floors[index] / line.direction[index]
                settled &= climber.move(line) or bool(tiny)
            for line in valleys:
                climber.move(line)
            if climber.point is not before:
                valleys.append(_Line(climber.point - before))
                climber.move(valleys[-1])
            settled &= trace[-1] - climber.value <= tol * abs(climber.value)
            trace.append(climber.value)
    return Optimum(climber.point, settled, np.array(trace))


@dataclass(slots=True)
class _Line:
    direction: Floats
    stride: float = 1.0


class _Climber:
    def __init__(
        self,
        objective: Callable[[Floats], float],
        point: Floats,
        limits: tuple[Floats, Floats] | None,
        tol: float,
    ) -> None:
        self.objective, self.limits, self.tol = objective, limits, tol
        self.point = point
        self.value = self.look(np.zeros_like(point), 0.0)[0]

    def look(self, direction: Floats, distance: float) -> tuple[float, float, Floats]:
        """The objective a distance along a line, with that distance and the point."""
        point = self.point + distance * direction
        if self.limits:
            point = np.minimum(np.maximum(point, self.limits[0]), self.limits[1])
        value = float(self.objective(point.copy()))
        if value == -math.inf:
            raise no_minimum(self.point)
        return (value if value < math.inf else math.inf), distance, point

    def first_line(self, axis: Floats) -> _Line:
        """An axis, lengthened until a stride along it makes a difference."""
        for growth in range(0, 40, 2):
            for distance in (10.0**growth, -(10.0**growth)):
                if abs(self.look(axis, distance)[0] - self.value) > 1e-9 * abs(self.value):
                    return _Line(axis * abs(distance))
        return _Line(axis)

    def move(self, line: _Line) -> bool:
        """Go to the best of three probes, and say whether the line was level."""
        stride = line.stride
        ahead, behind = self.look(line.direction, stride), self.look(line.direction, -stride)
        best = ahead if ahead[0] < behind[0] else behind
        rise, fall = ahead[0] - self.value, behind[0] - self.value
        level = max(abs(rise), abs(fall)) <= self.tol * abs(self.value)
        if not level and rise + fall < math.inf and rise != fall:
            reach = (fall - rise) / max(2 * (rise + fall), abs(fall - rise) / _FARTHEST, 1e-320)
            vertex = self.look(line.direction, reach * stride)
            best = vertex if vertex[0] < best[0] else best
        if best[0] < self.value:
            self.value, distance, self.point = best
            line.stride = max(abs(distance), stride / 30)
        elif not level:
            line.stride /= 10
        if line.stride > 1e100:
            raise no_minimum(self.point)
        return level
