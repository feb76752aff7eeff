"""The design of a linear model: which parameter belongs to which column, and passes over it."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.quantiles import sample_rows
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.linear import TILE, Layout, add_derivatives, fill_scores, new_block
from creditml.kernels.losses import Loss
from creditml.kernels.threads import parallel_map, spans
from creditml.optimize.newton import Derivatives

_SPAN = 16_384  # The fewest rows worth a thread.
MOST_PARAMETERS = 4_000  # The Hessian grows with its square, and a Newton step with its cube.
# Past this, one value so dwarfs its column that Newton's steps cannot be told from convergence.
_LARGEST_CURVATURE = 1e24


def plain_layout(levels: Ints) -> Layout:
    """The layout of columns as they are. `levels` is 0 for a numeric column."""
    numeric, categorical = np.flatnonzero(levels == 0), np.flatnonzero(levels)
    first_level = np.cumsum([len(numeric) + 1, *levels[categorical]])
    return Layout(numeric, np.zeros(len(numeric)), np.ones(len(numeric)), categorical, first_level)


def column_order(levels: Ints) -> Ints:
    """The parameters in the order users see: the intercept, then by column, a level at a time."""
    layout = plain_layout(levels)
    owners = np.append(layout.numeric, np.repeat(layout.categorical, levels[layout.categorical]))
    return np.argsort(np.append(-1, owners), kind="stable")


def linear_scores(features: Floats, levels: Ints, parameters: Floats) -> Floats:
    """Each row's score, for parameters in the layout's order."""
    layout, scores = plain_layout(levels), np.empty(len(features))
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


@dataclass(frozen=True)
class Design:
    """Training rows, with numeric columns centred and scaled on the fly."""

    features: Floats
    target: Floats
    weight: Floats
    layout: Layout

    @classmethod
    def standardised(
        cls, features: Floats, target: Floats, weight: Floats, levels: Ints
    ) -> "Design":
        """Scaling only keeps the arithmetic well conditioned, so a few rows can set it."""
        layout = plain_layout(levels)
        if layout.first_level[-1] > MOST_PARAMETERS:
            raise CreditmlError(
                f"The model would have {layout.first_level[-1]:,} coefficients, and the limit is "
                f"{MOST_PARAMETERS:,}. Use fewer columns or categories."
            )
        sample = np.sort(features[sample_rows(len(features), 512)][:, layout.numeric], axis=0)
        if not np.isfinite(sample).all():
            raise unusable_values(features)
        low, center, high = sample[[len(sample) // 8, len(sample) // 2, -1 - len(sample) // 8]]
        spread = np.where(high > low, high / 2 - low / 2, sample[-1] / 2 - sample[0] / 2)
        for place in np.flatnonzero(spread == 0):  # The few rows missed any other value.
            column = features[:, layout.numeric[place]]
            spread[place] = np.abs(column / 2 - center[place] / 2).max()
        if not np.isfinite(spread).all():
            raise unusable_values(features)
        scale = 1 / np.where(spread > 1e-300, spread, 1.0)
        return cls(features, target, weight, layout._replace(center=center, scale=scale))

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
        moved[0] -= np.einsum("i,i...", shift, parameters[1 : 1 + len(shift)])
        return moved

    def subset(self, rows: Ints | slice) -> "Design":
        by_row = self.features.flags.c_contiguous  # The same order, or kernels compile again.
        features = self.features[rows] if by_row else np.asfortranarray(self.features[rows])
        return Design(
            frozen(features), frozen(self.target[rows]), frozen(self.weight[rows]), self.layout
        )

    def derivatives(self, loss: Loss, parameters: Floats) -> Derivatives:
        """The weighted mean loss, with its gradient and Hessian."""
        rows, size = len(self.target), self.size

        def over(span: tuple[int, int]) -> tuple[float, Floats, Floats, float]:
            gradient, hessian = np.zeros(size), np.zeros((size + TILE, size + TILE))
            value = add_derivatives(
                loss, self.features, self.target, self.weight, span, self.layout, parameters,
                new_block(self.layout), gradient, hessian,
            )  # fmt: skip
            return value, gradient, hessian, self.weight[slice(*span)].sum()

        # The pieces depend on the shape alone and are added in order, whatever the thread count.
        pieces = int(np.clip(2**24 // size**2, 2, 64))
        parts = parallel_map(over, spans(rows, max(_SPAN, -(-rows // pieces))))
        with np.errstate(invalid="ignore", over="ignore"):
            value, gradient, hessian, total = (
                reduce(np.add, terms) for terms in zip(*parts, strict=True)
            )
        if not np.abs(hessian).max() / total < _LARGEST_CURVATURE:
            raise unusable_values(self.features)
        lower = np.tril(hessian[:size, :size]) / total
        return Derivatives(value / total, gradient / total, lower + np.tril(lower, -1).T)

    def score_products(self, slopes: Floats, groups: Ints | None) -> Floats:
        """The sum of g g' over groups (or rows), where g is a group's gradient."""
        layout = self.layout
        order = np.arange(len(slopes)) if groups is None else np.argsort(groups, kind="stable")
        starts = order if groups is None else np.unique(groups[order], return_index=True)[1]
        bounds = np.append(starts, len(order))
        products = np.zeros((self.size, self.size))
        for first, last in spans(len(starts), 1024):
            rows = order[bounds[first] : bounds[last]]
            features, terms = self.features[rows], np.zeros((len(rows), self.size))
            terms[:, 0] = 1
            numeric = (features[:, layout.numeric] - layout.center) * layout.scale
            terms[:, 1 : 1 + numeric.shape[1]] = numeric
            levels = features[:, layout.categorical].astype(np.int64) + layout.first_level[:-1]
            np.put_along_axis(terms, levels, 1.0, axis=1)
            terms *= slopes[rows, None]
            if groups is not None:
                terms = np.add.reduceat(terms, starts[first:last] - starts[first])
            products += terms.T @ terms
        return products
