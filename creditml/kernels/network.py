"""A batch's way through a neural network and back, in single precision.

The parameters are one flat vector. A layer's part of it is a matrix with a column for each unit
and, in order, these rows: the weights of its inputs; those of the category codes, if it reads the
features; the biases; and for batch normalisation the gains, running means and running variances.
Padding to whole tiles holds zeros, and gets no gradient.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints, Singles, int64
from creditml.kernels.intrinsics import prefetch
from creditml.kernels.jit import kernel
from creditml.kernels.lanes import LANES, every, load, multiply_add, store, total
from creditml.kernels.losses import Loss, loss_terms
from creditml.kernels.maths import dot
from creditml.kernels.ramps import fill_ramps
from creditml.kernels.steps import Walker, take_step
from creditml.kernels.tiles import add_lanes, multiply
from creditml.kernels.units import (
    LOGISTIC,
    RELU,
    activate,
    deactivate,
    denormalise,
    normalise,
    scale,
)

NORM_EVERY = 8  # Batches between two looks at the gradient's norm.
_AVERAGE_POWER = 3  # Step t counts as about t^3 in the average, so the start is soon forgotten.
_AHEAD, _LINE = 4, 8  # Rows to prefetch, and the numbers in a cache line.
_ZERO: Any = np.float32(0)
_NO_FLOOR = _ZERO - math.inf
_NO: Any = np.False_  # For Python's own False and True, Numba compiles a callee once each.
_YES: Any = np.True_


class Layer(NamedTuple):
    source: int  # Which values it reads: 0 for the inputs, or k + 1 for layer k's.
    depth: int  # Their number, with padding.
    units: int
    width: int  # The units, with padding.
    first: int  # Where its weights start among the parameters.
    biases: int


class Wiring(NamedTuple):
    layers: Ints  # A `Layer` in each row: the hidden ones, then those that add up to the score.
    hidden: int
    activation: int
    normalise: bool
    columns: Ints  # The column behind each input.
    in_order: bool  # The inputs are all the columns, in order, with no padding.
    ramps: Floats  # The origins, slopes, lows and highs of the inputs, padded to a quad.
    categories: Ints  # For each categorical column, (column, its first row of weights, levels).


class Work(NamedTuple):
    """Room for one batch. Row k of the first three is flat, and belongs to source k."""

    values: Singles
    slopes: Singles  # Of the loss, in the values.
    normals: Singles  # Standardised by the batch.
    spreads: Singles  # For each layer and unit, one over the batch's standard deviation.
    turned: Singles  # A layer's weights, transposed.
    sums: Singles  # An output layer's gradient, transposed.
    scores: Floats  # For each row, and on the way back the loss's slope in it.
    zeros: Singles
    gathered: Floats  # One row's value for each input.
    codes: Ints  # For each row and categorical column, a row of weights, or -1 if it has none.


class Dropout(NamedTuple):
    factors: Singles  # A long random run of 0 and 1 / keep, from which each batch takes a stretch.
    keep: float


@kernel(inline=True)
def _layer(layers: Ints, place: int) -> Layer:
    row = layers[place]
    return Layer(row[0], row[1], row[2], row[3], row[4], row[5])


@kernel()
def _read_rows(wiring: Wiring, features: Floats, rows: Ints, work: Work) -> float:
    """Fill the inputs and the codes. If the result is finite, all the rows' cells are."""
    columns, categories, gathered = wiring.columns, wiring.categories, work.gathered
    depth, length, check = wiring.layers[0, 1], features.shape[1], 0.0
    for place in range(len(rows)):
        row, coming = features[rows[place]], features[rows[min(place + _AHEAD, len(rows) - 1)]]
        inputs = work.values[0, place * depth :]
        if not wiring.in_order:
            for cell in range(0, length + _LINE - 1, _LINE):
                prefetch(coming, cell)
            for i in range(len(columns)):
                gathered[i] = row[np.uint64(columns[i])]
            check += dot(row, row, length)
        values, next_values = (row, coming) if wiring.in_order else (gathered, gathered)
        check += fill_ramps(values, wiring.ramps, inputs, next_values)
        for i in range(len(categories)):
            code = row[categories[i, 0]]
            known = 0 <= code < categories[i, 2]
            work.codes[place, i] = categories[i, 1] + int64(code) if known else -1
    return check


@kernel()
def _forward(
    wiring: Wiring, point: Singles, work: Work, count: int, dropout: Dropout, training: bool
) -> None:
    """Fill the hidden values of the first `count` rows from their inputs."""
    for place in range(wiring.hidden):
        layer = _layer(wiring.layers, place)
        width = layer.width
        out = work.values[place + 1, : count * width]
        weights, own = point[layer.first :], point[layer.biases : layer.biases + 4 * width]
        coded = layer.source == 0 and work.codes.size > 0
        # When nothing comes between the product and a ReLU, the product applies it.
        rectify = wiring.activation == RELU and not (wiring.normalise or coded)
        multiply(
            work.values[layer.source], weights, out, (count, layer.depth, width), _NO,
            work.zeros if wiring.normalise else own, _ZERO if rectify else _NO_FLOOR,
        )  # fmt: skip
        for row in range(count if coded else 0):
            for code in work.codes[row]:
                for lane in range(0, width if code >= 0 else 0, LANES):
                    add_lanes(out, row * width + lane, weights, code * width + lane)
        if wiring.normalise:
            normalise(out, own, work.normals[place + 1], work.spreads[place], training)
        if not rectify:
            activate(out, wiring.activation)
        if wiring.activation == LOGISTIC:  # The others leave the padding at zero.
            for start in range(0, len(out), width):
                out[start + layer.units : start + width] = 0
        if dropout.keep < 1:
            scale(out, dropout.factors[place * work.values.shape[1] :])


@kernel()
def _backward(
    wiring: Wiring, point: Singles, gradient: Singles, work: Work, count: int, dropout: Dropout
) -> None:
    """Fill the hidden layers' part of the zeroed `gradient`, from the last one's slopes."""
    for place in range(wiring.hidden - 1, -1, -1):
        layer = _layer(wiring.layers, place)
        width, depth = layer.width, layer.depth
        slopes = work.slopes[place + 1, : count * width]
        if dropout.keep < 1:
            scale(slopes, dropout.factors[place * work.values.shape[1] :])
        deactivate(slopes, work.values[place + 1], wiring.activation, dropout.keep)
        for start in range(0, len(slopes), width):
            for lane in range(0, width, LANES):
                add_lanes(gradient, layer.biases + lane, slopes, start + lane)
        if wiring.normalise:
            sums = gradient[layer.biases : layer.biases + 2 * width]
            gains = point[layer.biases + width :]
            denormalise(slopes, gains, sums, work.normals[place + 1], work.spreads[place])
        weights = gradient[layer.first :]
        inputs = work.values[layer.source]
        multiply(inputs, slopes, weights, (depth, count, width), _YES, work.zeros, _NO_FLOOR)
        if layer.source == 0:
            for row in range(count):
                for code in work.codes[row]:
                    for lane in range(0, width if code >= 0 else 0, LANES):
                        add_lanes(weights, code * width + lane, slopes, row * width + lane)
        else:
            turned, below = work.turned, work.slopes[layer.source]
            for unit in range(width):
                for i in range(depth):
                    turned[unit * depth + i] = point[layer.first + i * width + unit]
            padded = work.slopes[place + 1]  # The last tile reads past the batch's rows.
            multiply(padded, turned, below, (count, width, depth), _NO, work.zeros, _NO_FLOOR)


@kernel()
def _turn_output(point: Singles, first: int, depth: int, turned: Singles) -> None:
    """Gather the weights of a layer of one unit. Zeros after them cancel reads past a row."""
    for i in range(depth + LANES):
        turned[i] = point[first + i * LANES] if i < depth else _ZERO


@kernel()
def _fill_scores(wiring: Wiring, point: Singles, work: Work, count: int) -> None:
    """Overwrite the scores. A layer of one unit would waste a tile, so lanes span its inputs."""
    for row in range(count):
        work.scores[row] = 0.0
    for place in range(wiring.hidden, len(wiring.layers)):
        layer = _layer(wiring.layers, place)
        _turn_output(point, layer.first, layer.depth, work.turned)
        inputs, bias = work.values[layer.source], point[layer.biases]
        for row in range(count):
            sums = every(_ZERO)
            for lane in range(0, layer.depth, LANES):
                values = load(inputs, row * layer.depth + lane)
                sums = multiply_add(values, load(work.turned, lane), sums)
            work.scores[row] += total(sums) + bias
        for row in range(count if layer.source == 0 and work.codes.size else 0):
            for code in work.codes[row]:
                work.scores[row] += point[layer.first + code * LANES] if code >= 0 else _ZERO


@kernel()
def _backward_from_scores(
    wiring: Wiring, point: Singles, gradient: Singles, work: Work, count: int
) -> None:
    """Fill the output layers' part of the zeroed `gradient`, and the last hidden layer's slopes."""
    for place in range(wiring.hidden, len(wiring.layers)):
        layer = _layer(wiring.layers, place)
        _turn_output(point, layer.first, layer.depth, work.turned)
        inputs, below, sums = work.values[layer.source], work.slopes[layer.source], work.sums
        for row in range(count):
            slope, start = work.scores[row], row * layer.depth
            gradient[layer.biases] += slope
            for lane in range(0, layer.depth, LANES):
                values = load(inputs, start + lane)
                store(sums, lane, multiply_add(every(slope), values, load(sums, lane)))
                if layer.source:
                    store(below, start + lane, every(slope) * load(work.turned, lane))
            for code in work.codes[row]:
                if code >= 0 and layer.source == 0:
                    gradient[layer.first + code * LANES] += slope
        for i in range(layer.depth + LANES):
            if i < layer.depth:
                gradient[layer.first + i * LANES] = sums[i]
            sums[i] = 0


@kernel(reorder=True)
def _norm(values: Singles) -> float:
    squares = 0.0
    for i in range(len(values)):
        squares += np.float64(values[i]) * values[i]
    return math.sqrt(squares)


@kernel()
def add_scores(
    wiring: Wiring,
    points: Singles,
    features: Floats,
    rows: Ints,
    work: Work,
    dropout: Dropout,
    scores: Floats,
) -> float:
    """Add each network's scores of the `rows`, which are all in order, to `scores`.

    If the result is finite, all their features are.
    """
    check = 0.0
    for start in range(0, len(rows), len(work.codes)):
        batch = rows[start : start + len(work.codes)]
        check += _read_rows(wiring, features, batch, work)
        for member in range(len(points)):
            _forward(wiring, points[member], work, len(batch), dropout, _NO)
            _fill_scores(wiring, points[member], work, len(batch))
            for row in range(len(batch)):
                scores[start + row] += work.scores[row]
    return check


@kernel()
def walk_batches(
    loss: Loss,
    wiring: Wiring,
    data: tuple[Floats, Floats, Floats],
    order: Ints,
    offsets: Ints,
    dropout: Dropout,
    work: Work,
    walker: Walker,
    rate: float,
    average: Singles,
    norms: Floats,
) -> float:
    """Cut `order` into a batch for each dropout offset, and take a step for each.

    `data` is the features, target and weight. Update `average` unless it is empty, add to each
    layer's sum of gradient `norms`, and return the weighted loss that the rows met.
    """
    features, target, weight = data
    point: Any = walker.point  # A walker of singles.
    gradient: Any = walker.gradient
    met = 0.0
    for batch in range(len(offsets)):
        rows = order[batch * len(order) // len(offsets) : (batch + 1) * len(order) // len(offsets)]
        count, dropped = len(rows), Dropout(dropout.factors[offsets[batch] :], dropout.keep)
        for row in rows:
            prefetch(target, row)
            prefetch(weight, row)
        _read_rows(wiring, features, rows, work)
        _forward(wiring, point, work, count, dropped, _YES)
        _fill_scores(wiring, point, work, count)
        for row in range(count):
            value, slope, _ = loss_terms(loss, work.scores[row], target[rows[row]])
            met += value * weight[rows[row]]
            work.scores[row] = slope * weight[rows[row]] / count
        _backward_from_scores(wiring, point, gradient, work, count)
        _backward(wiring, point, gradient, work, count, dropped)
        for place in range(len(norms) if batch % NORM_EVERY == 0 else 0):
            layer = _layer(wiring.layers, place)
            norms[place] += _norm(gradient[layer.first : layer.biases])
        take_step(walker, rate)
        share = np.float32((_AVERAGE_POWER + 1) / (walker.steps[0] + _AVERAGE_POWER))
        for i in range(len(average)):
            average[i] += share * (point[i] - average[i])
    return met
