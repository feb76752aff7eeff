"""The dual problem of classification and of regression, solved by SMO over working sets.

Maximise  target'b - b'Kb / 2 - epsilon * sum(|b|),  with sum(b) = 0 and low <= b <= high.
The fitted function is Kb + intercept. At the maximum, raising one coefficient and lowering another
gains nothing, so the largest such pair of slopes, the gap, measures optimality.

Where K is small enough to keep, all rows form the first working sets. Otherwise no row of K is
cached: it is quicker to solve a working set on its own Gram matrix and then apply all of its
changes to the other rows in one pass of tiles.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints, Singles
from creditml.kernels.lanes import aligned
from creditml.kernels.svm import WorkingSet, take_steps
from creditml.models.svm.space import Points
from creditml.optimize.optimum import Optimum

_WORKING_ROWS = 512  # Their Gram matrix stays near the core.
_STEPS_A_ROW = 3  # On all rows at once. A fit that needs more spends them on a few rows.
_SHARE_OF_GAP = 0.2  # What a set of rows leaves of its gap before the others are heard again.


@dataclass(frozen=True)
class Solution(Optimum):
    intercept: float
    fitted: Floats  # Kb, for every row.
    steps: int


class Stop(NamedTuple):
    gap: float
    steps: int


@dataclass
class _State:
    points: Points
    epsilon: float
    low: Floats
    high: Floats
    coefficients: Floats
    residual: Floats  # target - Kb.

    def subset(self, rows: Ints) -> "_State":
        arrays = self.low, self.high, self.coefficients, self.residual
        return _State(self.points.subset(rows), self.epsilon, *(array[rows] for array in arrays))

    def slopes(self) -> tuple[Floats, Floats]:
        """The objective's slope as each coefficient rises, and as it falls; -inf at a bound."""
        rise, fall = self.residual, -self.residual
        if self.epsilon:
            rise = rise + np.where(self.coefficients < 0, self.epsilon, -self.epsilon)
            fall = fall + np.where(self.coefficients > 0, self.epsilon, -self.epsilon)
        return (
            np.where(self.coefficients < self.high, rise, -np.inf),
            np.where(self.coefficients > self.low, fall, -np.inf),
        )


def solve(
    points: Points,
    target: Floats,
    box: tuple[Floats, Floats],
    epsilon: float,
    stop: Stop,
    start: Solution | None = None,
) -> Solution:
    """A row whose box is [0, 0] takes no part, so its fitted value is out of sample."""
    coefficients = start.estimate.copy() if start else np.zeros(len(target))
    state = _State(points, epsilon, *box, coefficients, target - (start.fitted if start else 0))
    steps, trace = 0, []
    while True:
        rise, fall = state.slopes()
        gap = rise.max() + fall.max()
        gain = coefficients * (target + state.residual) / 2 - epsilon * np.abs(coefficients)
        trace.append(gain.sum())
        if gap <= stop.gap or steps >= stop.steps:
            break
        goal, easy_steps = gap * _SHARE_OF_GAP, min(_STEPS_A_ROW * len(target), stop.steps)
        if points.whole_gram is not None and steps < easy_steps:
            quick = Stop(max(stop.gap / 2, goal * _SHARE_OF_GAP), easy_steps - steps)
            taken = _solve_set(state, np.arange(len(target)), points.whole_gram, rise, fall, quick)
        else:
            taken = _improve_gainful(
                state, rise, fall, Stop(max(stop.gap, goal), stop.steps - steps)
            )
        if not taken:
            break
        steps += taken
    free = (coefficients > state.low) & (coefficients < state.high) & (coefficients != 0)
    intercept = rise[free].mean() if free.any() else rise.max() / 2 - fall.max() / 2
    converged, fitted = bool(gap <= stop.gap), target - state.residual
    return Solution(coefficients, converged, np.array(trace), float(intercept), fitted, steps)


def _improve_gainful(state: _State, rise: Floats, fall: Floats, stop: Stop) -> int:
    """Keep only the rows in some gainful pair current, and let the rest catch up in one pass."""
    gainful = (rise > -fall.max()) | (fall > -rise.max())
    active, idle = np.flatnonzero(gainful), np.flatnonzero(~gainful)
    part = state.subset(active)
    steps = _improve(part, stop)
    changes = part.coefficients - state.coefficients[active]
    if not changes.any():
        return 0
    state.coefficients[active], state.residual[active] = part.coefficients, part.residual
    state.residual[idle] -= state.points.effect(active, changes, idle)
    return steps


def _improve(state: _State, stop: Stop) -> int:
    """Solve working sets until the gap is small enough, and return the number of steps."""
    steps, fresh = 0, np.empty(0, np.int64)
    while steps < stop.steps:
        rise, fall = state.slopes()
        if (gap := rise.max() + fall.max()) <= stop.gap:
            break
        if len(rise) <= _WORKING_ROWS:
            rows, goal = np.arange(len(rise)), stop.gap / 4
        else:  # The steepest rows join those that joined last time, which stops zigzags.
            earlier, fresh = fresh, np.union1d(_steepest(rise), _steepest(fall))
            rows, goal = np.union1d(earlier, fresh), gap * _SHARE_OF_GAP
        gram = state.points.gram(rows)
        most = min(stop.steps - steps, 100 * gram.shape[1])
        if not (taken := _solve_set(state, rows, gram, rise, fall, Stop(goal, most))):
            break
        steps += taken
    return steps


def _solve_set(
    state: _State, rows: Ints, gram: Singles, rise: Floats, fall: Floats, stop: Stop
) -> int:
    """Run SMO on the `rows`. Return its steps, or 0 if they were too small to represent."""
    width, level = gram.shape[1], rise.max() / 2 - fall.max() / 2
    work = WorkingSet(
        coefficients=state.coefficients[rows],
        low=state.low[rows],
        high=state.high[rows],
        rise=_padded(rise[rows] - level, width),  # Near zero, float32 has digits to spare.
        fall=_padded(fall[rows] + level, width),
        gram=gram,
        diagonal=_padded(gram.diagonal(), width, 0.0),
        gains=aligned(width),
    )
    steps = take_steps(work, state.epsilon, stop.gap, stop.steps)
    changes = work.coefficients - state.coefficients[rows]
    if not changes.any():
        return 0
    state.coefficients[rows] = work.coefficients
    state.residual -= state.points.effect(rows, changes)
    return steps


def _steepest(slopes: Floats) -> Ints:
    return np.argpartition(slopes, -_WORKING_ROWS // 4)[-_WORKING_ROWS // 4 :]


def _padded(values: Floats | Singles, width: int, padding: float = -np.inf) -> Singles:
    lanes = aligned(width)
    lanes[: len(values)], lanes[len(values) :] = values, padding
    return lanes
