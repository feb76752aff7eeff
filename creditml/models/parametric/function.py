"""What the models that fit a user's function share: its start, limits, weights and search."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats
from creditml.models.parametric.base import ParametricModel
from creditml.optimize import Optimum
from creditml.optimize.checks import Limits, start_and_limits
from creditml.optimize.damped import Surface, damped_newton
from creditml.optimize.differences import RowSurface

_SAMPLED_FROM, _SAMPLE_STRIDE = 20_000, 23  # A prime, so that no season is left out.


class Setup(NamedTuple):
    """The rows that have weight, and the parameters to fit on them."""

    data: list[Floats]
    weight: Floats | None  # With a mean of 1, or None if all are equal.
    terms: list[str]
    start: Floats
    low: Floats
    high: Floats

    def part(self, rows: slice) -> "Setup":
        weight = None if self.weight is None else self.weight[rows]
        return self._replace(data=[array[rows] for array in self.data], weight=weight)


@dataclass(kw_only=True, repr=False, eq=False)
class FunctionModel(ParametricModel):
    """`start` is a sequence, a mapping from names to values, or a function of the data that gives
    either. `limits` is a (low, high) pair for each parameter, with None for no limit.

    The optimum is a local one. See `ParametricModel` for the rest.
    """

    start: Sequence[float] | Mapping[str, float] | Callable[..., Any] | None = None
    limits: Limits | None = None

    def _surface(self, setup: Setup) -> RowSurface:
        raise NotImplementedError

    def _set_up(self, data: list[Floats], weight: Floats | None) -> Setup:
        if weight is not None:
            data, weight = [array[weight > 0] for array in data], weight[weight > 0]
            weight = weight / weight.mean() if np.ptp(weight) else None
        given: Any = self.start(*data) if callable(self.start) else self.start
        named = isinstance(given, Mapping)
        start, low, high = start_and_limits(list(given.values()) if named else given, self.limits)
        terms = list(map(str, given)) if named else [f"b{index}" for index in range(len(start))]
        return Setup(data, weight, terms, start, low, high)

    def _optimum(self, surface: RowSurface, setup: Setup) -> Optimum:
        """It leaves `surface` at the estimate, with careful slopes."""
        sampled = len(surface.output) >= _SAMPLED_FROM and not self._searches
        near = self._sampled_start(surface, setup) if sampled else None
        found = self._solve(surface, setup.start if near is None else near, warm=near is not None)
        with np.errstate(all="ignore"):
            surface.value(found.estimate)
            if self._searches or not found.converged:
                surface.slopes(found.estimate, careful=True)
        return found

    @np.errstate(all="ignore")
    def _sampled_start(self, surface: Surface, setup: Setup) -> Floats | None:
        """The optimum on a few of the rows, which is a cheap start."""
        try:
            few = self._surface(setup.part(slice(None, None, _SAMPLE_STRIDE)))
            found = damped_newton(few, setup.start, 1e-3, min(self.max_iter, 100))
        except (ValueError, IndexError):  # A function may need all of its rows.
            return None
        better = found.converged and surface.value(setup.start) > surface.value(found.estimate)
        return found.estimate if better else None


def require_function(name: str, function: Any, call: str) -> None:
    if not callable(function):
        raise CreditmlError(f"{name} is {function!r}, but it must be a function of ({call}).")
