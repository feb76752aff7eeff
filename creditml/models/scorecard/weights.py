"""From each bin's evidence to its effect on the log-odds, by logits that keep the bins' order.

First each column's evidence gets one coefficient. But a bin's evidence is that of its column alone,
and beside the other columns some gaps between bins matter more than others. So each gap may then
stretch or shrink, as far as the data outweighs a prior that it should not.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from creditml.evaluation.evidence import Outcomes
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.losses import LogLoss
from creditml.models.linear.design import Design
from creditml.optimize.derivatives import Derivatives
from creditml.optimize.newton import minimise
from creditml.optimize.penalty import Penalty

_KEPT = 0.2  # A gap keeps this much of its size, so that a riskier bin still has fewer points.
_STEPS_A_HESSIAN = 4


class Logit(NamedTuple):
    """A row's log-odds of an event are the intercept less its effects."""

    intercept: float
    effects: Floats
    converged: bool


class Ladder(NamedTuple):
    """A column's distinct evidence, ascending and with 0 among it."""

    rungs: Floats
    shares: Floats  # Of the weight.
    coefficient: float
    pull: float  # The slope of the penalties at the coefficient.


def fit_coefficients(evidence: Floats, outcomes: Outcomes, charge: Floats, l2: float) -> Logit:
    """The b >= 0 with the least `mean log loss + sum(charge * b) + l2 * sum(b^2)`.

    `evidence` is columns x rows, and a column's effect is b x evidence.
    """
    design = _design(evidence, np.zeros(len(evidence), np.int64), outcomes)
    signs, units = np.append(1, -np.ones(len(evidence))), np.append(0, design.units[1:])

    def loss(point: Floats) -> Derivatives:
        value, gradient, hessian = design.derivatives(LogLoss(), point * signs)
        return Derivatives(value, gradient * signs, hessian * signs * signs[:, None])

    start, rate = np.zeros(design.size), outcomes.book.mean
    start[0] = math.log(rate / (1 - rate))
    largest = np.append(0, np.maximum(evidence.max(axis=1), -evidence.min(axis=1)))
    penalty = Penalty(np.append(0, charge) * units, l2 * units**2)
    point, converged = _bounded_minimum(loss, penalty, start, largest * units)
    estimate = design.as_given(point * signs)
    return Logit(estimate[0], 0.0 - estimate[1:], converged)


def adjust_gaps(
    ranks: Floats, ladders: list[Ladder], intercept: float, outcomes: Outcomes, give: float
) -> Logit:
    """The effect of every rung. `ranks` (columns x rows) has each row's rung on each ladder.

    A gap of d in evidence starts at coefficient x d, and moves with a prior variance of give x d.
    """
    sizes = np.array([len(ladder.rungs) for ladder in ladders])
    design = _design(ranks, sizes, outcomes)
    # The intercept, then each gap, with the range of the design's parameters that it moves.
    parts = [np.array([[0], [1], [1], [intercept], [0], [0]])]
    parts += map(_gaps, ladders, 1 + np.cumsum(sizes) - sizes)
    *bounds, signs, center, widths, pull = np.hstack(parts)
    low, high = np.array(bounds, np.int64)
    is_gap = widths > 0
    floor = _KEPT * center * is_gap

    def by_gap(by_rung: Floats) -> Floats:
        sums = np.cumsum(np.insert(by_rung, 0, 0, axis=-1), axis=-1)
        return np.ascontiguousarray((sums[..., high] - sums[..., low]) * signs)

    def by_rung(point: Floats) -> Floats:
        steps, size = (point + floor) * signs, design.size + 1
        return np.cumsum(np.bincount(low, steps, size) - np.bincount(high, steps, size))[:-1]

    hessians: list[Floats] = []

    def loss(point: Floats) -> Derivatives:
        # The start is near, and a Hessian costs several gradients, so each serves a few steps.
        fresh = len(hessians) % _STEPS_A_HESSIAN == 0
        value, gradient, hessian = design.derivatives(
            LogLoss(), by_rung(point), hessian_every=int(fresh)
        )
        hessians.append(by_gap(by_gap(hessian).T) if fresh else hessians[-1])
        return Derivatives(value, by_gap(gradient), hessians[-1])

    start = center - floor
    stiffness = is_gap / (2 * give * outcomes.book.weight * np.where(is_gap, widths, 1))
    penalty = Penalty(pull - 2 * stiffness * start, stiffness)
    point, converged = _bounded_minimum(loss, penalty, start, is_gap * 1.0)
    estimate = by_rung(point)
    return Logit(estimate[0], 0.0 - estimate[1:], converged)


def _gaps(ladder: Ladder, first: int) -> Floats:
    """Six figures for each gap. It moves the rungs beyond it, as seen from the rung at 0."""
    rungs, above = ladder.rungs, np.arange(1, len(ladder.rungs))
    safe, widths = rungs[above] > 0, np.diff(rungs)
    low, high = np.where(safe, above, 0), np.where(safe, len(rungs), above)
    # The penalties are shared out as the gaps share the variance of the evidence.
    parts = np.abs(np.cumsum(ladder.shares * (rungs - np.sum(ladder.shares * rungs))))[:-1]
    pull = ladder.pull * parts / np.sum(parts * widths)
    signs = np.where(safe, -1, 1)
    return np.array([first + low, first + high, signs, ladder.coefficient * widths, widths, pull])


def _design(by_column: Floats, levels: Ints, outcomes: Outcomes) -> Design:
    features = frozen(by_column.T)
    return Design.standardised(features, outcomes.target, outcomes.weight, levels, intercept=True)


def _bounded_minimum(
    loss: Callable[[Floats], Derivatives], penalty: Penalty, start: Floats, steepest: Floats
) -> tuple[Floats, bool]:
    """The minimum with all but the first parameter at least 0, and whether it was reached.

    `penalty.l1` may have either sign. The bound is itself a penalty, wall x (|b| - b): nothing
    from 0 up, and below 0 steeper than the loss can be.
    """
    wall = steepest + np.abs(penalty.l1)
    tilt = penalty.l1 - wall

    def tilted(point: Floats) -> Derivatives:
        value, gradient, hessian = loss(point)
        return Derivatives(value + float(np.sum(tilt * point)), gradient + tilt, hessian)

    held = np.append(False, steepest[1:] == 0)
    found = minimise(tilted, Penalty(wall, penalty.l2), start, held, tolerance=1e-3, most_steps=50)
    return found.estimate, found.converged
