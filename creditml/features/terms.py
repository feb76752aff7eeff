"""Columns made from several others: products and powers, and principal components."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import (
    chain,
    combinations,
    combinations_with_replacement,
    groupby,
    islice,
    product,
)

import numpy as np

from creditml.errors import CreditmlError
from creditml.features.numeric import require_floats
from creditml.features.style import Style
from creditml.kernels.arrays import Floats, frozen
from creditml.kernels.blocks import PITCH, as_stored, new_block
from creditml.kernels.components import project
from creditml.kernels.losses import SquaredLoss
from creditml.kernels.threads import parallel_map, spans
from creditml.models.by_column import row_spans
from creditml.models.linear.design import Design, plain_layout, unusable_values

Term = list[int]  # The columns to multiply, ascending. A power repeats its column.
MOST_TERMS = 2_000
_CELLS_FOR_A_THREAD = 2**19


def plan_terms(style: Style, quantities: list[int], named: Iterable[list[list[int]]]) -> list[Term]:
    """The powers and products of the `quantities`, and of each named set, by choice of column."""
    terms: Iterable[Sequence[int]]
    degrees = range(2, style.degree + 1)
    if style.interactions is True:
        terms = chain(*(combinations_with_replacement(quantities, degree) for degree in degrees))
        if style.degree == 1:
            terms = combinations(quantities, 2)
    else:
        terms = ([column] * degree for degree in degrees for column in quantities)
    terms = list(islice(chain(terms, *(product(*choices) for choices in named)), MOST_TERMS + 1))
    if len(terms) > MOST_TERMS:
        raise CreditmlError(
            f"degree = {style.degree} and interactions make more than the limit of "
            f"{MOST_TERMS:,} terms. Lower the degree, or name the interactions that you want."
        )
    return [list(term) for term in dict.fromkeys(tuple(sorted(term)) for term in terms)]


def term_name(term: Term, names: Sequence[str]) -> str:
    powers = ((names[column], len(list(run))) for column, run in groupby(term))
    return " * ".join(name if power == 1 else f"{name}^{power}" for name, power in powers)


def fill_terms(by_column: Floats, terms: list[Term]) -> None:
    """Overwrite the last lines of `by_column` with the products of earlier ones."""

    lines, first_term = list(by_column), len(by_column) - len(terms)

    def fill(span: tuple[int, int]) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # The estimator names such a value.
            for place in range(*span):
                out, (first, second, *rest) = lines[first_term + place], terms[place]
                np.multiply(lines[first], lines[second], out)
                for column in rest:
                    out *= lines[column]

    # Whole lines, so that a fresh page is written by the thread that it was cleared for.
    parallel_map(fill, spans(len(terms), 1 + _CELLS_FOR_A_THREAD // (by_column.shape[1] + 1)))


@dataclass(frozen=True)
class Components:
    center: Floats
    loadings: Floats  # Components x columns, each of length 1 with its largest entry above 0.
    shares: Floats  # Of the variance.

    def __post_init__(self) -> None:
        require_floats(self.center, self.loadings, self.shares)
        shape = (*self.shares.shape, *self.center.shape)
        if self.loadings.shape != shape or len(shape) != 2 or 0 in shape or not self.center.ndim:
            raise CreditmlError("the principal components do not match their columns")

    def names(self) -> list[str]:
        return [f"component {place + 1}" for place in range(len(self.shares))]

    def apply(self, features: Floats) -> Floats:
        """Rows x components, stored by column."""
        (count, columns), matrix = self.loadings.shape, as_stored(features)
        out, loadings = np.empty((count, len(features))), np.zeros((count + count % 2, columns))
        loadings[:count] = self.loadings
        layout = plain_layout(np.zeros(columns, np.int64))._replace(center=self.center.copy())

        def fill(span: tuple[int, int]) -> None:
            sums = np.empty((len(loadings), PITCH))
            project(matrix, span, layout, loadings, new_block(layout), sums, out)

        parallel_map(fill, row_spans(features))
        if not np.isfinite(out[0]).all():
            raise unusable_values(features)
        return out.T


def fit_components(features: Floats, weight: Floats, wanted: float) -> Components:
    """The first `wanted` components, or those that hold that share of the variance.

    One with no variance beyond rounding is never kept, unless it is the first.
    """
    weight, numeric = frozen(weight), np.zeros(features.shape[1], np.int64)
    design = Design.standardised(frozen(features), weight, weight, numeric, intercept=True)
    # The curvature of least squares is twice the mean product of each pair of scaled columns.
    moments = design.derivatives(SquaredLoss(), np.zeros(design.size)).hessian / 2
    mean, scale = moments[0, 1:], design.layout.scale
    covariance = moments[1:, 1:] - np.outer(mean, mean)
    varies = np.diag(covariance) > 0
    units = varies * scale[varies].min(initial=np.finfo(float).max) / scale  # At most 1.
    variances, vectors = np.linalg.eigh(covariance * np.outer(units, units))
    variances, loadings = np.maximum(variances[::-1], 0), vectors.T[::-1]
    shares = variances / (variances.sum() or 1)
    asked = int(wanted) if wanted >= 1 else 1 + np.count_nonzero(np.cumsum(shares) < wanted)
    kept = max(1, min(asked, np.count_nonzero(variances > 1e-14 * variances[0])))
    loadings = loadings[:kept]
    signs = np.sign(loadings[np.arange(kept), np.abs(loadings).argmax(axis=1)])
    center = design.layout.center + mean / scale
    return Components(center, np.ascontiguousarray(loadings * signs[:, None]), shares[:kept])
