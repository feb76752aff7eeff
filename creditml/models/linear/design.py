"""The design of a linear model: which parameter belongs to which column, and passes over it."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.linear import (
    BLOCK,
    SPARE,
    Layout,
    Sweep,
    add_derivatives,
    fill_scores,
    new_block,
)
from creditml.kernels.losses import Loss, SquaredLoss, fill_losses
from creditml.kernels.quadratic import mirror_lower
from creditml.kernels.threads import parallel_map, spans
from creditml.optimize.derivatives import Derivatives
from creditml.optimize.penalty import Penalty

_SPAN = 16_384  # The fewest rows worth a thread.
MOST_PARAMETERS = 4_000  # The Hessian grows with its square, and a Newton step with its cube.
# Past this, one value so dwarfs its column that Newton's steps cannot be told from convergence.
_LARGEST_CURVATURE = 1e24


def plain_layout(levels: Ints) -> Layout:
    """The layout of columns as they are. `levels` is 0 for a numeric column."""
    (numeric,), (categorical,) = (levels == 0).nonzero(), levels.nonzero()
    first_level = np.array([len(numeric) + 1, *levels[categorical]]).cumsum()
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
    scores = np.empty(len(features))
    parallel_map(
        lambda span: fill_scores(features, span, layout, parameters, scores),
        spans(len(features), 4 * _SPAN),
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


def _power_of_two(sizes: Floats | float) -> Floats:
    """The nearest. Scaling by it loses no digit."""
    return np.exp2(np.minimum(np.round(np.log2(sizes)), 1021))


@dataclass(frozen=True)
class Design:
    """Training rows, with numeric columns centred and scaled on the fly."""

    features: Floats
    target: Floats
    weight: Floats
    layout: Layout
    intercept: bool  # Without one, nothing may be centred.
    target_center: float = 0.0  # `target` is the given one less this, over `target_unit`.
    target_unit: float = 1.0

    @classmethod
    def standardised(
        cls, features: Floats, target: Floats, weight: Floats, levels: Ints, intercept: bool
    ) -> "Design":
        """Scaling only keeps the arithmetic well conditioned, so a few rows can set it."""
        layout = plain_layout(levels)
        if layout.first_level[-1] > MOST_PARAMETERS:
            raise CreditmlError(
                f"The model would have {layout.first_level[-1]:,} coefficients, and the limit is "
                f"{MOST_PARAMETERS:,}. Use fewer columns or categories."
            )
        sample = np.sort(features[:: 1 + len(features) // 128, layout.numeric], axis=0)
        if not np.isfinite(sample).all():
            raise unusable_values(features)
        low, center, high = sample[[len(sample) // 8, len(sample) // 2, -1 - len(sample) // 8]]
        spread = np.where(high > low, high / 2 - low / 2, sample[-1] / 2 - sample[0] / 2)
        if not intercept:
            center, spread = np.zeros_like(center), np.maximum(spread, np.abs(center))
        for place in np.flatnonzero(spread == 0):  # The few rows missed any other value.
            column = features[:, layout.numeric[place]]
            spread[place] = np.abs(column / 2 - center[place] / 2).max()
        if not np.isfinite(spread).all():
            raise unusable_values(features)
        scale = 1 / _power_of_two(np.where(spread > 1e-300, spread, 1.0))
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
        low, high = float(self.target.min()), float(self.target.max())
        sample = self.target[:: 1 + len(self.target) // 1024]
        center = min(max(float((sample / len(sample)).sum()), low), high) * self.intercept
        unit = float(_power_of_two(max(high / 4 - center / 4, center / 4 - low / 4) or 1.0))
        scaled = replace(self, target_center=center, target_unit=unit)
        return scaled.on_rows(self.features, self.target, self.weight)

    def on_rows(self, features: Floats, target: Floats, weight: Floats) -> "Design":
        """Other rows, scaled as these are."""
        target = target * (1 / self.target_unit)
        target -= self.target_center / self.target_unit
        return replace(self, features=features, target=frozen(target), weight=weight)

    @property
    def size(self) -> int:
        """The number of parameters."""
        return int(self.layout.first_level[-1])

    @property
    def units(self) -> Floats:
        """What each parameter is multiplied by to apply to its column as given."""
        units = np.ones(self.size)
        units[1 : 1 + len(self.layout.scale)] = self.layout.scale
        return units

    def uncenter(self, parameters: Floats) -> Floats:
        """Move the centres into the intercept, along the first axis."""
        shift = self.layout.center * self.layout.scale
        moved = parameters.copy()
        moved[0] -= (shift * parameters[1 : 1 + len(shift)].T).sum(axis=-1)
        return moved

    def penalty(self, l1: float, l2: float) -> Penalty:
        """Penalties on the coefficients as users see them, for the parameters as they are here."""
        units = self.units
        units[0] = 0
        with np.errstate(over="ignore"):
            return Penalty(
                np.minimum(l1 * units / self.target_unit, 1e300),
                np.minimum(l2 * units * units, 1e300),
            )

    def as_given(self, parameters: Floats) -> Floats:
        """The parameters that apply to the columns and the target as they were given."""
        with np.errstate(over="ignore"):
            given = self.uncenter(parameters) * self.units * self.target_unit
            given[0] += self.target_center
        if not np.isfinite(given).all():
            raise CreditmlError("A coefficient overflows. Rescale y, or the columns of X.")
        return given

    def subset(self, rows: Ints | slice) -> "Design":
        by_row = self.features.flags.c_contiguous  # The same order, or kernels compile again.
        features = self.features[rows] if by_row else np.asfortranarray(self.features[rows])
        target, weight = frozen(self.target[rows]), frozen(self.weight[rows])
        return replace(self, features=frozen(features), target=target, weight=weight)

    def derivatives(
        self,
        loss: Loss,
        parameters: Floats,
        within: tuple[int, int] | None = None,
        every: int = 1,
        hessian_every: int = 1,
    ) -> Derivatives:
        """The weighted mean loss over a span of rows, with its gradient and Hessian.

        `every` and `hessian_every` sample blocks of rows, as in `Sweep`.
        """
        (first, last), size = within or (0, len(self.target)), self.size
        side = size + SPARE if hessian_every else 0

        def over(piece: tuple[int, int]) -> tuple[Any, ...]:
            sweep = Sweep(first + piece[0], first + piece[1], every, hessian_every)
            gradient, products = np.zeros(size), np.zeros((side, side))
            totals = add_derivatives(
                loss, self.features, self.target, self.weight, sweep, self.layout, parameters,
                new_block(self.layout), gradient, products,
            )  # fmt: skip
            return gradient, products, *totals

        # The pieces depend on the shape alone and are added in order, whatever the thread count.
        rows, stride = last - first, BLOCK * every
        visits = rows // every
        pieces = max(min(2**24 // size**2, visits // _SPAN, 16), 1 + (visits > _SPAN))
        parts = parallel_map(over, spans(rows, -(-rows // (pieces * stride)) * stride))
        with np.errstate(invalid="ignore", over="ignore"):
            gradient, products, value, mass, hessian_mass = (
                reduce(np.add, terms) for terms in zip(*parts, strict=True)
            )
        lower = products[:size, :size]
        if not lower.diagonal().max(initial=0) <= _LARGEST_CURVATURE * hessian_mass:
            raise unusable_values(self.features)
        mirror_lower(hessian := lower / (hessian_mass or 1))
        return Derivatives(value / (mass or 1), gradient / (mass or 1), hessian)

    def terms(self, rows: Ints | slice) -> Floats:
        """Rows x parameters: the design written out, with a 0/1 column for each level."""
        layout, features = self.layout, self.features[rows]
        terms = np.zeros((len(features), self.size))
        terms[:, 0] = 1
        numeric = (features[:, layout.numeric] - layout.center) * layout.scale
        terms[:, 1 : 1 + numeric.shape[1]] = numeric
        levels = features[:, layout.categorical].astype(np.int64) + layout.first_level[:-1]
        np.put_along_axis(terms, levels, 1.0, axis=1)
        return terms

    def row_losses(self, loss: Loss, parameters: Floats) -> tuple[Floats, Floats]:
        """Each row's loss, and its slope in the row's score."""
        scores = linear_scores(self.features, self.layout, parameters)
        values, slopes = np.empty((2, len(scores)))
        fill_losses(loss, scores, self.target, values, slopes)
        return values, slopes
