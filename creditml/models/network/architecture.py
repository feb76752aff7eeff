"""The shape of a network: where each parameter lies, how it starts, and the scores it gives."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints, Singles, frozen
from creditml.kernels.lanes import LANES, aligned
from creditml.kernels.network import Dropout, Layer, Wiring, Work, add_scores
from creditml.kernels.quads import QUAD
from creditml.kernels.threads import parallel_map, spans, thread_count
from creditml.kernels.tiles import TILE_ROWS
from creditml.kernels.units import VARIANCE_FLOOR
from creditml.models.linear.design import unusable_values
from creditml.models.network.ramps import Ramps

NO_DROPOUT = Dropout(np.empty(0, np.float32), 1.0)
_BLOCK = 48  # Rows that are scored at once.
_LEAST_SPAN, _MOST_SPAN = 2500, 8192  # Rows that a thread takes.
_QUIET_START = 0.1  # Small output weights start the network near the best constant.


class Form(NamedTuple):
    activation: int
    normalise: int
    direct: int  # A linear path joins the inputs to the score.


class Parts(NamedTuple):
    """Views of one layer's parameters, without the padding."""

    weights: Singles
    codes: Singles
    biases: Singles
    gains: Singles
    means: Singles
    variances: Singles


class Architecture:
    def __init__(self, ramps: Ramps, levels: Ints, sizes: Sequence[int], form: Form) -> None:
        """`levels` counts each column's codes, and `sizes` each hidden layer's units."""
        self.ramps, self.levels, self.form = ramps, levels, form
        self.hidden, self.size = len(sizes), 0
        self.inputs = [len(ramps.columns), *sizes]  # By source.
        depths = [_padded(self.inputs[0], TILE_ROWS), *(_padded(size, LANES) for size in sizes)]
        self.layers: list[Layer] = []
        for source, units in [*enumerate([*sizes, 1]), *[(0, 1)] * form.direct]:
            width = _padded(units, LANES)
            biases = self.size + (depths[source] + int(levels.sum()) * (source == 0)) * width
            self.layers.append(Layer(source, depths[source], units, width, self.size, biases))
            self.size = biases + 4 * width
        self._widest = max(LANES, *depths)
        coded = np.flatnonzero(levels)
        firsts = depths[0] + np.cumsum(levels[coded]) - levels[coded]
        lines = np.zeros((4, max(self.inputs[0], QUAD)))
        lines[:, : self.inputs[0]] = ramps.lines.T
        in_order = len(levels) >= QUAD and np.array_equal(ramps.columns, np.arange(len(levels)))
        self.wiring = Wiring(
            np.array(self.layers, np.int64), self.hidden, form.activation, bool(form.normalise),
            np.array(ramps.columns), in_order, lines,
            np.column_stack([coded, firsts, levels[coded]]),
        )  # fmt: skip

    def parts(self, point: Singles) -> list[Parts]:
        parts = []
        for layer in self.layers:
            rows = point[layer.first : layer.biases + 4 * layer.width].reshape(-1, layer.width)
            rows = rows[:, : layer.units]
            parts.append(
                Parts(rows[: self.inputs[layer.source]], rows[layer.depth : -4], *rows[-4:])
            )
        return parts

    def start(self, baseline: float, random: np.random.Generator) -> Singles:
        """Glorot's uniform weights. Category codes and the direct path start with no effect."""
        point = np.zeros(self.size, np.float32)
        parts = self.parts(point)
        for place, part in enumerate(parts[: self.hidden + 1]):
            reach = np.sqrt(6 / sum(part.weights.shape))
            reach *= _QUIET_START if place == self.hidden else 1
            part.weights[:] = random.uniform(-reach, reach, part.weights.shape)
            part.biases[:] = random.uniform(-reach, reach, len(part.biases))
            part.gains[:] = part.variances[:] = 1
        parts[self.hidden].biases[:] = baseline
        return point

    def penalties(self, l2: float, units: Floats) -> Floats:
        """Each parameter's L2 strength. `units` turns each input's weights into those users see."""
        strengths = np.zeros(self.size, np.float32)
        for layer, part in zip(self.layers, self.parts(strengths), strict=True):
            scale = np.minimum(units[:, None], 1e15) if layer.source == 0 else 1
            part.weights[:], part.codes[:] = np.minimum(l2 * scale**2, 1e20), l2
        return strengths.astype(np.float64)

    def plain_layers(self, point: Singles) -> list[tuple[Floats, Floats]]:
        """Each layer's weights (inputs, then codes) and biases, with normalisation folded in."""
        layers = []
        for place, part in enumerate(self.parts(point)):
            weights = np.concatenate([part.weights, part.codes], dtype=np.float64)
            factor = np.ones(len(part.biases))
            if self.form.normalise and place < self.hidden:
                factor *= part.gains / np.sqrt(part.variances + VARIANCE_FLOOR)
            layers.append((weights * factor, part.biases - part.means * factor))
        return layers

    def work(self, rows: int) -> Work:
        rows, sources, widest = _padded(rows, TILE_ROWS), self.hidden + 1, self._widest
        values, slopes, normals = aligned(3, sources, _padded(rows * widest, LANES) + LANES)
        line = _padded(widest, LANES) + LANES
        inner = [layer.depth * layer.width for layer in self.layers[1 : self.hidden]]
        lines = aligned(sources + 2, line)
        return Work(
            values=values,
            slopes=slopes,
            normals=normals,
            spreads=lines[2:],
            turned=aligned(max([line, *inner])),
            sums=lines[0],
            scores=np.empty(rows),
            zeros=lines[1],
            gathered=np.zeros(self.wiring.ramps.shape[1]),
            codes=np.zeros((rows, len(self.wiring.categories)), np.int64),
        )

    def scores(self, points: Singles, features: Floats) -> Floats:
        """Each row's score, averaged over the networks in `points`."""
        scores, weights = np.zeros(len(features)), aligned(*points.shape)
        weights[:] = points

        def fill(span: tuple[int, int]) -> None:
            rows = frozen(np.ascontiguousarray(features[slice(*span)]))
            order, out = np.arange(len(rows)), scores[slice(*span)]
            check = add_scores(
                self.wiring, weights, rows, order, self.work(_BLOCK), NO_DROPOUT, out
            )
            if not (math.isfinite(check) or np.isfinite(rows).all()):
                raise unusable_values(features)

        # No row's score depends on another's, so the cut may follow the thread count.
        pieces = _padded(-(-len(features) // _MOST_SPAN), thread_count())
        parallel_map(fill, spans(len(features), max(-(-len(features) // pieces), _LEAST_SPAN)))
        return scores / len(points)


def _padded(count: int, multiple: int) -> int:
    return max(-(-count // multiple), 1) * multiple
