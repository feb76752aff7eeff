"""Derivatives of a function that returns one number a row, by finite differences.

A step is a share of its parameter's scale. That is the parameter's size, unless a change of that
size would move the output by far more or far less than the output's own size: as it would for a
date, or for a parameter near zero.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats
from creditml.kernels.damping import fill_gram, fill_slope
from creditml.kernels.maths import dot
from creditml.optimize.damped import Surface

# The steps that balance rounding against truncation.
_FORWARD, _CENTRAL = 1.5e-8, 4e-6
_MOST_RESCALINGS = 8


class RowSurface(Surface):
    """A loss made from the rows of `function(point)`."""

    def __init__(
        self, function: Callable[[Floats], Any], start: Floats, low: Floats, high: Floats
    ) -> None:
        self.function, self.low, self.high = function, low, high
        self.scales: list[float] = [abs(value) or 1.0 for value in start.tolist()]
        self._widest = [max(scale, 1.0) for scale in self.scales]
        self._limits = list(zip(low.tolist(), high.tolist(), strict=True))
        with np.errstate(all="ignore"):
            self.output = self.rows(start.copy()).copy()
        self._at = start.tobytes()
        # The output's slope by each parameter, and a last row that the subclass fills.
        self.columns = np.empty((len(start) + 1, len(self.output)))

    def rows(self, point: Floats) -> Floats:
        """The function's output, which may overwrite `point`."""
        output = np.asarray(self.function(point))
        if output.ndim != 1 or output.dtype.kind not in "fiub":
            raise CreditmlError(
                f"{self.name} gave {output.dtype} values of shape {output.shape}, but it must "
                "give one real number for each row, not their sum."
            )
        return output.astype(np.float64, "C", copy=not output.flags.writeable)

    def move_to(self, point: Floats) -> None:
        """Set `output`. It is a copy, since a function may use one buffer for every call."""
        if point.tobytes() != self._at:
            self.output[:], self._at = self.rows(point.copy()), point.tobytes()

    def gram(self, point: Floats, central: bool) -> Floats:
        """Fill `columns` at the point of `output`, and return their products with each other."""
        size, values = len(point), point.tolist()
        gram, stale = np.empty((size + 1, size + 1)), list(range(size))
        height = math.sqrt(dot(self.output, self.output, len(self.output)))
        for _ in range(_MOST_RESCALINGS):
            for index in stale:
                self._difference(point, index, values[index], central)
            fill_gram(self.columns, gram)
            stale = self._rescale(values, np.sqrt(gram.diagonal()[:-1]).tolist(), height)
            if not stale:
                return gram
        if not np.isfinite(gram).all():
            raise CreditmlError(
                f"{self.name} has no finite slope by parameter {stale[0]} at {values}. Set bounds "
                "that keep it where it is defined, or rescale very large data."
            )
        return gram

    def _difference(self, point: Floats, index: int, value: float, central: bool) -> None:
        low, high = self._limits[index]
        step = max((_CENTRAL if central else _FORWARD) * self.scales[index], 4 * math.ulp(value))
        up = min(value + step, high)
        down = max(value - step, low) if central or up < value + step else value
        column = self.columns[index]
        if up == down:
            column[:] = 0.0
            return
        lower = self.output
        if down != value:
            lower = column
            column[:] = self._rows_with(point, index, down)
        upper = self.output if up == value else self._rows_with(point, index, up)
        if len(upper) != len(column):
            raise CreditmlError(f"{self.name} gave {len(column)} rows, and then {len(upper)}.")
        fill_slope(upper, lower, up - down, column)

    def _rows_with(self, point: Floats, index: int, value: float) -> Floats:
        moved = point.copy()
        moved[index] = value
        return self.rows(moved)

    def _rescale(self, values: list[float], slopes: list[float], height: float) -> list[int]:
        """Set `scales`, and return the parameters whose steps were far from right."""
        effects = [abs(value) * slope for value, slope in zip(values, slopes, strict=True)]
        height = max(height, 1e-5 * max(filter(math.isfinite, effects), default=0.0))
        stale = []
        for index, slope in enumerate(slopes):
            used = self.scales[index]
            if slope < math.inf:
                natural = height / slope if slope and height else math.inf
                least = min(natural / 10, self._widest[index])
                scale = max(min(max(abs(values[index]), least), 3 * natural), used * 1e-6)
            else:
                scale = used * 1e-4
            self.scales[index] = scale
            if not 1e-3 * used < scale < 1e3 * used:
                stale.append(index)
        return stale
