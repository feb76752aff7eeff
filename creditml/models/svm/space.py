"""An SVM's kernel function, over rows laid out for the tiles."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints, Singles
from creditml.kernels.distances import (
    HEIGHT,
    LARGEST,
    PRODUCT,
    SQUARED,
    WIDTH,
    Side,
    as_panels,
    narrowed,
)
from creditml.kernels.lanes import LANES, aligned
from creditml.kernels.svm import Similarity, add_expansion, add_lines, fill_gram
from creditml.kernels.threads import parallel_map, spans
from creditml.models.linear.design import unusable_values

_TERMS_FOR_A_THREAD = 2**24  # Pairs of rows x columns.
_MOST_IN_A_GRAM = 4096  # Rows. Their matrix takes 64 MB.
# Up to this squared length, in the kernel's widths, products give similarities to about 1e-5.
_NEAR_THE_CENTER = 64


class Space(NamedTuple):
    """The kernel function is `similarity` of the rows less `center`, times `scale`."""

    similarity: Similarity
    center: Floats
    scale: float

    @classmethod
    def radial(cls, center: Floats, root_gamma: float, rows: Floats) -> "Space":
        """exp(-gamma |x - z|^2), for any x and for z among `rows`."""
        space = cls(Similarity(SQUARED, True, 0.0, 1), center, root_gamma / math.sqrt(math.log(2)))
        if narrowed(rows, center, space.scale)[1].max(initial=0) > _NEAR_THE_CENTER:
            return space
        return space._replace(similarity=space.similarity._replace(form=PRODUCT))

    @classmethod
    def polynomial(cls, center: Floats, root_gamma: float, offset: float, degree: int) -> "Space":
        """(gamma x'z + offset)^degree, with x and z measured from `center`."""
        return cls(Similarity(PRODUCT, False, float(offset), int(degree)), center, root_gamma)

    def placed(self, rows: Floats, side: Side) -> Singles:
        """The rows as one side of a tile."""
        form, radial, offset, degree = self.similarity
        lift = side if radial and form == PRODUCT else None
        narrow, squares = narrowed(rows, self.center, self.scale, lift)
        if not radial and squares.max(initial=0) + abs(offset) >= LARGEST ** (2 / degree):
            raise unusable_values(rows)
        return narrow

    def expand(self, left: Singles, panels: Singles, coefficients: Floats) -> Floats:
        """For each left row, the sum of the coefficients times its kernel with the panels' rows."""
        out = np.zeros(len(left))

        def add(span: tuple[int, int]) -> None:
            rows, tile = slice(*span), aligned(HEIGHT, WIDTH)
            add_expansion(self.similarity, left[rows], panels, coefficients, tile, out[rows])

        parallel_map(add, _spans_against(left, len(coefficients)))
        return out


@dataclass(frozen=True)
class Points:
    """Training rows in a space, as both sides of a tile."""

    space: Space
    left: Singles
    right: Singles
    whole_gram: Singles | None = None  # Where the rows are few. All fits on them share it.

    @classmethod
    def of(cls, space: Space, rows: Floats) -> "Points":
        points = cls(space, space.placed(rows, "left"), space.placed(rows, "right"))
        if len(rows) > _MOST_IN_A_GRAM:
            return points
        return replace(points, whole_gram=points.gram(slice(None)))

    def subset(self, rows: Ints) -> "Points":
        return Points(self.space, self.left[rows], self.right[rows])

    def gram(self, rows: Ints | slice) -> Singles:
        """The kernel between the `rows`, each line padded to whole lanes."""
        left, panels = self.left[rows], as_panels(self.right[rows])
        gram = aligned(len(left), len(panels) * LANES)

        def fill(span: tuple[int, int]) -> None:
            lines, tile = slice(*span), aligned(HEIGHT, WIDTH)
            fill_gram(self.space.similarity, left[lines], panels, tile, gram[lines])

        parallel_map(fill, _spans_against(left, len(left)))
        return gram

    def effect(self, rows: Ints, changes: Floats, on: Ints | slice = slice(None)) -> Floats:
        """What changes to the coefficients of `rows` add to the function at the rows `on`."""
        rows, changes = rows[changes != 0], changes[changes != 0]
        # In a linear space one row sums them all. Large terms then cancel before they are rounded.
        linear = self.space.similarity[1:] == (False, 0, 1)
        if self.whole_gram is not None and not linear:
            sums = np.zeros(len(self.left))
            add_lines(self.whole_gram, rows, changes, sums)
            return sums[on]
        right = self.right[rows]
        if linear:
            summed = np.einsum("i,ij", changes, right)
            right, changes = narrowed(summed[None], np.zeros(len(summed)))[0], np.ones(1)
        return self.space.expand(self.left[on], as_panels(right), changes)


def _spans_against(rows: Singles, others: int) -> list[tuple[int, int]]:
    terms_a_row = (others + LANES) * (rows.shape[1] + LANES)
    return spans(len(rows), max(256, _TERMS_FOR_A_THREAD // terms_a_row))
