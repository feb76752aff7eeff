"""Columns made from several others: products and powers, and principal components."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import (
    chain,
    combinations,
    combinations_with_replacement,
    compress,
    groupby,
    islice,
    product,
)

import numpy as np

from creditml.errors import CreditmlError, listing
from creditml.features.numeric import require_floats
from creditml.features.style import Style
from creditml.kernels.arrays import Floats, frozen
from creditml.kernels.columns import project
from creditml.kernels.threads import parallel_map, spans

Term = list[int]  # The columns to multiply, ascending. A power repeats its column.
MOST_TERMS = 2_000
_SPAN = 32_768
_CELLS_IN_CACHE = 2**16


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

    def fill(span: tuple[int, int]) -> None:
        block = by_column[:, slice(*span)]
        with np.errstate(over="ignore", invalid="ignore"):  # The estimator names such a value.
            for out, (first, second, *rest) in zip(block[-len(terms) :], terms, strict=True):
                np.multiply(block[first], block[second], out=out)
                for column in rest:
                    out *= block[column]

    parallel_map(fill, spans(by_column.shape[1], _SPAN))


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

    def apply(self, by_column: Floats) -> Floats:
        """Components x rows."""
        out = np.empty((len(self.loadings), by_column.shape[1]))
        given, center, loadings = frozen(by_column), frozen(self.center), frozen(self.loadings)
        parallel_map(
            lambda span: project(given, span, center, loadings, out), spans(out.shape[1], _SPAN)
        )
        return out


def fit_components(
    by_column: Floats, weight: Floats, wanted: float, names: Sequence[str]
) -> Components:
    """The first `wanted` components, or those that hold that share of the variance.

    One with no variance beyond rounding is never kept, unless it is the first.
    """
    count, rows = by_column.shape
    with np.errstate(over="ignore", invalid="ignore"):
        shift = by_column[:, :: 1 + rows // 1000].mean(axis=1)  # Sums about it lose no digits.
    roots, even = np.sqrt(weight / weight.mean()), weight.min() == weight.max()

    def moments(span: tuple[int, int]) -> Floats:
        """The products of the shifted columns, and of a last column of ones."""
        size = max(256, _CELLS_IN_CACHE // count)
        sums, room = np.zeros((count + 1, count + 1)), np.ones((count + 1, size))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(*span, size):
                inside = slice(start, min(start + size, span[1]))
                block = room[:, : inside.stop - start]
                np.subtract(by_column[:, inside], shift[:, None], out=block[:-1])
                block = block if even else block * roots[inside]
                sums += block @ block.T
        return sums

    sums = reduce(np.add, parallel_map(moments, spans(rows, max(_SPAN, -(-rows // 16))))) / rows
    if not np.isfinite(sums).all():
        wild = compress(names, ~np.isfinite(np.diag(sums)))
        raise CreditmlError(
            f"The variance of {listing(wild, 5)} is not finite, so there are no principal "
            "components. Standardise or rank the columns first."
        )
    mean = sums[-1, :-1]
    variances, vectors = np.linalg.eigh(sums[:-1, :-1] - np.outer(mean, mean))
    variances, loadings = np.maximum(variances[::-1], 0), vectors.T[::-1]
    shares = variances / (variances.sum() or 1)
    asked = int(wanted) if wanted >= 1 else 1 + np.count_nonzero(np.cumsum(shares) < wanted)
    kept = max(1, min(asked, np.count_nonzero(variances > 1e-14 * variances[0])))
    loadings = loadings[:kept]
    signs = np.sign(loadings[np.arange(kept), np.abs(loadings).argmax(axis=1)])
    return Components(shift + mean, np.ascontiguousarray(loadings * signs[:, None]), shares[:kept])
