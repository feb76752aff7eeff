"""The design of a linear model: which parameter belongs to which column, and passes over it."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.blocks import BLOCK, SPARE, Layout, Matrix, as_stored, new_block
from creditml.kernels.linear import (
    Outcomes,
    Sums,
    Sweep,
    add_derivatives,
    fill_scores,
    fill_squared_scores,
)
from creditml.kernels.losses import Loss, SquaredLoss, fill_curvatures, fill_losses
from creditml.kernels.quadratic import fill_symmetric
from creditml.kernels.threads import parallel_map, spans
from creditml.optimize.derivatives import Derivatives
from creditml.optimize.lazy import Lazy
from creditml.optimize.penalty import Penalty

_CELLS_A_THREAD = 2**21
_IN_CACHE = 2**18  # Values that a second operation still finds there.
MOST_PARAMETERS = 4_000  # The Hessian grows with its square, and a Newton step with its cube.
# Past this, one value so dwarfs its column that Newton's steps cannot be told from convergence.
_LARGEST_CURVATURE = 1e24
_ONES = frozen(np.ones(BLOCK))


def plain_layout(levels: Ints) -> Layout:
    """The layout of columns as they are. `levels` is 0 for a numeric column."""
    (numeric,), (categorical,) = (levels == 0).nonzero(), levels.nonzero()
    first_level = np.array([*accumulate(levels[categorical].tolist(), initial=len(numeric) + 1)])
    return Layout(numeric, np.zeros(len(numeric)), np.ones(len(numeric)), categorical, first_level)


def owners(levels: Ints) -> Ints:
    """Each parameter's column, and -1 for the intercept."""
    numeric, categorical = np.flatnonzero(levels == 0), np.flatnonzero(levels)
    return np.concatenate([[-1], numeric, np.repeat(categorical, levels[categorical])])


def column_order(levels: Ints) -> Ints:
    """The parameters in the order users see: the intercept, then by column, a level at a time."""
    if not np.count_nonzero(levels):
        return np.arange(len(levels) + 1)
    return owners(levels).argsort(kind="stable")


def linear_scores(features: Floats, layout: Layout, parameters: Floats) -> Floats:
    """Each row's score, for parameters in the layout's order."""
    return _for_each_row(fill_scores, features, layout, parameters)


def _for_each_row(
    fill: Callable[..., None], features: Floats, layout: Layout, parameters: Floats
) -> Floats:
    matrix, scores = as_stored(features), np.empty(len(features))
    parallel_map(
        lambda span: fill(matrix, span, layout, parameters, new_block(layout), scores),
        spans(len(features), max(_CELLS_A_THREAD // parameters.size // BLOCK, 16) * BLOCK),
    )
    if not np.isfinite(scores).all():
        raise unusable_values(features)
    return scores


def unusable_values(features: Floats) -> CreditmlError:
    """The error for features on which a pass gave no finite result."""
    finite = np.isfinite(features)
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        return CreditmlError(
            f"X holds NaN or infinity, first in row {row} of column {column}. Impute it first."
        )
    sizes = np.abs(features).max(axis=0)
    return CreditmlError(
        f"Column {sizes.argmax()} of X holds {sizes.max():g}, which overflows beside its other "
        "values. Cap the column, or use its ranks."
    )


def _power_of_two(size: float) -> float:
    """The nearest. Scaling by it loses no digit."""
    return math.ldexp(1.0, math.frexp(size * 0.5**0.5)[1] if size < 2.0**1021 else 1021)


def _scaling(features: Floats, numeric: Ints, centred: bool) -> tuple[Floats, Floats]:
    """Each column's centre and scale. They only condition the arithmetic, so a few rows serve."""
    sample = features[:: 1 + len(features) // 128].T[numeric]
    sample.sort()
    count = sample.shape[1]
    quantiles = sample.take([0, count // 8, count // 2, -1 - count // 8, -1], axis=1)
    centers, scales = [], []
    for column, (least, low, center, high, most) in zip(numeric, quantiles.tolist(), strict=True):
        spread = high / 2 - low / 2 if high > low else most / 2 - least / 2
        if not centred:
            center, spread = 0.0, max(spread, abs(center))
        if spread == 0:  # The few rows missed any other value.
            values = np.ascontiguousarray(features[:, column])
            least, most = float(values.min()), float(values.max())
            spread = max(most / 2 - center / 2, center / 2 - least / 2)
        if not -math.inf < least <= most < math.inf:
            raise unusable_values(features)
        centers.append(center)
        scales.append(1 / _power_of_two(spread) if spread > 1e-300 else 1.0)
    return np.array(centers), np.array(scales)


def _extremes(values: Floats) -> tuple[float, float]:
    pieces = [values[start:stop] for start, stop in spans(len(values), _IN_CACHE)]
    lows, highs = zip(*parallel_map(lambda some: (some.min(), some.max()), pieces), strict=True)
    return float(min(lows)), float(max(highs))


class Weighing(NamedTuple):
    rows: int  # Those with any weight: the sample size, which weights never change.
    total: float
    equal: bool


@dataclass(frozen=True)
class Design:
    """Training rows, with numeric columns centred and scaled on the fly."""

    features: Floats
    target: Floats
    weight: Floats  # Contiguous, or one value broadcast.
    layout: Layout
    intercept: bool  # Without one, nothing may be centred.
    target_center: float = 0.0  # The loss sees the target less this, over `target_unit`.
    target_unit: float = 1.0

    @classmethod
    def standardised(
        cls, features: Floats, target: Floats, weight: Floats, levels: Ints, intercept: bool
    ) -> "Design":
        layout = plain_layout(levels)
        if layout.first_level[-1] > MOST_PARAMETERS:
            raise CreditmlError(
                f"The model would have {layout.first_level[-1]:,} coefficients, and the limit is "
                f"{MOST_PARAMETERS:,}. Use fewer columns or categories."
            )
        center, scale = _scaling(features, layout.numeric, intercept)
        return cls(features, target, weight, layout._replace(center=center, scale=scale), intercept)

    def with_unit_variance(self) -> "Design":
        """Scaled by means and standard deviations, for solvers that know no curvature."""
        moments = self.derivatives(SquaredLoss(), np.zeros(self.size)).hessian / 2
        numeric = slice(1, 1 + len(self.layout.scale))
        mean = moments[0, numeric] * self.intercept
        deviation = np.sqrt(np.maximum(np.diag(moments)[numeric] - mean**2, 0))
        layout = self.layout._replace(
            center=self.layout.center + mean / self.layout.scale,
            scale=self.layout.scale / np.where(deviation > 1e-7, deviation, 1.0),
        )
        return replace(self, layout=layout)

    def with_unit_target(self) -> "Design":
        """The target centred, and scaled to lie within about 4 of its centre."""
        low, high = _extremes(self.target)
        sample = self.target[:: 1 + len(self.target) // 1024]
        center = min(max(float((sample / len(sample)).sum()), low), high) * self.intercept
        unit = _power_of_two(max(high / 4 - center / 4, center / 4 - low / 4) or 1.0)
        return replace(self, target_center=center, target_unit=unit)

    def on_rows(self, features: Floats, target: Floats, weight: Floats) -> "Design":
        """Other rows, scaled as these are."""
        return replace(self, features=features, target=target, weight=weight)

    @Lazy
    def matrix(self) -> Matrix:
        return as_stored(self.features)

    @Lazy
    def outcomes(self) -> Outcomes:
        """Passes give means, in which equal weights count as ones and need not be read."""
        weight, pace = (_ONES, 0) if self.weighing.equal else (frozen(self.weight), 1)
        unit = self.target_unit
        return Outcomes(self.target, 1 / unit, self.target_center / unit, weight, pace)

    @Lazy
    def scaled_target(self) -> Floats:
        """The target as the loss sees it."""
        if self.target_unit == 1 and self.target_center == 0:
            return self.target
        return frozen(self.target * self.outcomes.factor - self.outcomes.shift)

    @Lazy
    def weighing(self) -> Weighing:
        weight, first = self.weight, float(self.weight[0])
        if first and (weight.strides == (0,) or not np.count_nonzero(weight != first)):
            return Weighing(len(weight), first * len(weight), equal=True)
        return Weighing(int(np.count_nonzero(weight > 0)), float(weight.sum()), equal=False)

    @Lazy
    def size(self) -> int:
        """The number of parameters."""
        return int(self.layout.first_level[-1])

    @Lazy
    def units(self) -> Floats:
        """What each parameter is multiplied by to apply to its column as given."""
        units = np.ones(self.size)
        units[1 : 1 + len(self.layout.scale)] = self.layout.scale
        return units

    def uncenter(self, parameters: Floats) -> Floats:
        """Move the centres into the intercept, along the first axis."""
        shift = self.layout.center * self.layout.scale
        moved = parameters.copy()
        moved[0] -= np.add.reduce(shift * parameters[1 : 1 + len(shift)].T, axis=-1)
        return moved

    def penalty(self, l1: float, l2: float) -> Penalty:
        """Penalties on the coefficients as users see them, for the parameters as they are here."""
        strengths = np.zeros((2, self.size))
        if l1 or l2:
            units = self.units[1:]
            with np.errstate(over="ignore"):
                strengths[0, 1:], strengths[1, 1:] = (
                    l1 * units / self.target_unit,
                    l2 * units * units,
                )
            np.minimum(strengths, 1e300, out=strengths)
        return Penalty(strengths[0], strengths[1])

    def as_given(self, parameters: Floats) -> Floats:
        """The parameters that apply to the columns and the target as they were given."""
        with np.errstate(over="ignore"):
            given = self.uncenter(parameters) * self.units * self.target_unit
            given[0] += self.target_center
        if not np.isfinite(given).all():
            raise CreditmlError("A coefficient overflows. Rescale y, or the columns of X.")
        return given

    def subset(self, rows: Ints) -> "Design":
        # Rows are gathered along memory, in whichever order they lie.
        by_row = self.features.flags.c_contiguous
        features = self.features.take(rows, 0) if by_row else self.features.T.take(rows, 1).T
        target, weight = frozen(self.target[rows]), frozen(self.weight[rows])
        return replace(self, features=frozen(features), target=target, weight=weight)

    def derivatives(
        self,
        loss: Loss,
        parameters: Floats,
        within: tuple[int, int] | None = None,
        every: int = 1,
        hessian_every: int = 1,
        reach: Floats | None = None,
    ) -> Derivatives:
        """The weighted mean loss over a span of rows, with its gradient and Hessian.

        `every` and `hessian_every` sample blocks of rows, as in `Sweep`. `reach` is overwritten
        with each numeric term's size on the rows that give it its curvature, as a root mean square.
        """
        (first, last), size = within or (0, len(self.target)), self.size
        side, powers = size + SPARE if hessian_every else 0, 0 if reach is None else len(reach)
        matrix, outcomes = self.matrix, self.outcomes

        def over(piece: tuple[int, int]) -> tuple[Any, ...]:
            sweep = Sweep(first + piece[0], first + piece[1], every, hessian_every)
            sums = Sums(np.zeros(size + SPARE), np.zeros((side, side)), np.zeros(powers))
            totals = add_derivatives(
                loss, matrix, outcomes, sweep, self.layout, parameters, new_block(self.layout), sums
            )
            return *sums, *totals

        # The pieces depend on the shape alone and are added in order, whatever the thread count.
        rows, stride = last - first, BLOCK * every
        pieces = self._pieces(rows // every, hessian_every)
        sums, *others = parallel_map(over, spans(rows, -(-rows // (pieces * stride)) * stride))
        for other in others:
            with np.errstate(invalid="ignore", over="ignore"):
                sums = tuple(map(operator.iadd, sums, other))
        gradient, products, fourth_powers, value, mass, hessian_mass = sums
        hessian = np.empty((size, size) if hessian_every else (0, 0))
        if not fill_symmetric(products, hessian_mass or 1.0, hessian) <= _LARGEST_CURVATURE:
            raise unusable_values(self.features)
        if reach is not None:
            squares = np.maximum(products.diagonal()[1 : 1 + powers], 1e-100)
            np.sqrt(np.fmin(fourth_powers, 1e200) / squares, out=reach)
        value /= (hessian_mass if hessian_every else mass) or 1
        return Derivatives(value, gradient[:size] / (mass or 1), hessian)

    def _pieces(self, rows: int, hessian_every: int) -> int:
        """Each must repay its thread and its own Hessian. Costs are about nanoseconds."""
        terms, coded = len(self.layout.numeric), len(self.layout.categorical)
        each_row, each_piece = 5.0 + terms + 3 * coded, 50_000
        if hessian_every:
            each_row += terms * (terms / 40 + coded / 2) / hessian_every
            each_piece += 5 * self.size**2
        worth = rows * each_row / each_piece
        return 1 if worth < 10 else 2 * min(1 + int(worth / 80), 8, 1 + 2**23 // self.size**2)

    def terms(self, rows: slice) -> Floats:
        """Rows x parameters: the design written out, with a 0/1 column for each level."""
        layout, features = self.layout, self.features[rows]
        terms = np.zeros((len(features), self.size))
        terms[:, 0] = 1
        numeric = (features[:, layout.numeric] - layout.center) * layout.scale
        terms[:, 1 : 1 + numeric.shape[1]] = numeric
        levels = features[:, layout.categorical].astype(np.int64) + layout.first_level[:-1]
        np.put_along_axis(terms, levels, 1.0, axis=1)
        return terms

    def squared_lengths(self, root: Floats) -> Floats:
        """The diagonal of terms x root x root' x terms'."""
        if not root.size:
            return np.zeros(len(self.target))
        return _for_each_row(fill_squared_scores, self.features, self.layout, root.T.copy())

    def row_losses(self, loss: Loss, parameters: Floats) -> tuple[Floats, Floats]:
        """Each row's loss, and its slope in the row's score."""
        scores = linear_scores(self.features, self.layout, parameters)
        values, slopes = np.empty((2, len(scores)))
        fill_losses(loss, scores, self.scaled_target, values, slopes)
        return values, slopes

    def row_curvatures(self, loss: Loss, parameters: Floats) -> Floats:
        """The second derivative of each row's loss in its score."""
        scores = linear_scores(self.features, self.layout, parameters)
        fill_curvatures(loss, scores, self.scaled_target, curvatures := np.empty(len(scores)))
        return curvatures
