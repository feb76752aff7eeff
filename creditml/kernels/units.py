"""What happens to a layer's sums, and to their slopes: activation, normalisation and dropout.

Values are flat, a row of units after another, each padded to whole lanes.
"""

from typing import Any

import numpy as np

from creditml.kernels.arrays import Singles
from creditml.kernels.jit import kernel
from creditml.kernels.lanes import LANES, every, larger, load, multiply_add, root, store
from creditml.kernels.maths import chances

ACTIVATIONS = ("relu", "tanh", "logistic", "identity")
RELU, TANH, LOGISTIC = range(3)
VARIANCE_FLOOR = 1e-5
_MOMENT_SHARE = 0.1  # Of a batch, in the running means and variances.
_ZERO: Any = np.float32(0)
_ONE = _ZERO + 1


@kernel(inline=True)
def scale(values: Singles, factors: Singles) -> None:
    for place in range(0, len(values), LANES):
        store(values, place, load(values, place) * load(factors, place))


@kernel()
def activate(values: Singles, activation: int) -> None:
    if activation == RELU:
        for place in range(0, len(values), LANES):
            store(values, place, larger(every(0.0), load(values, place)))
    elif activation in (TANH, LOGISTIC):
        stretch = 2.0 if activation == TANH else 1.0  # tanh(x) = 2 logistic(2x) - 1.
        for i in range(len(values)):
            values[i] = stretch * chances(stretch * values[i])[0] + (1.0 - stretch)


@kernel()
def deactivate(slopes: Singles, values: Singles, activation: int, keep: float) -> None:
    """Multiply by the activation's derivative, which follows from its value before dropout."""
    if activation == RELU:
        for i in range(len(slopes)):
            slopes[i] *= _ONE if values[i] > _ZERO else _ZERO
    elif activation in (TANH, LOGISTIC):
        least, kept = np.float32(-1 if activation == TANH else 0), np.float32(keep)
        for i in range(len(slopes)):
            slopes[i] *= (values[i] * kept - least) * (_ONE - values[i] * kept)


@kernel()
def normalise(
    values: Singles, own: Singles, normals: Singles, spreads: Singles, training: bool
) -> None:
    """Standardise each unit and apply its gain and bias. `own` is the layer's last four rows."""
    width = len(own) // 4
    count, share = every(len(values) // width), every(_MOMENT_SHARE)
    for lane in range(0, width, LANES):
        places = range(lane, len(values), width)
        bias, gain = load(own, lane), load(own, width + lane)
        mean, variance = load(own, 2 * width + lane), load(own, 3 * width + lane)
        if training:
            sums = squares = every(0.0)
            for place in places:
                sums = sums + load(values, place)
            for place in places:
                away = load(values, place) - sums / count
                squares = multiply_add(away, away, squares)
            store(own, 2 * width + lane, mean + share * (sums / count - mean))
            store(own, 3 * width + lane, variance + share * (squares / count - variance))
            mean, variance = sums / count, squares / count
        spread = every(1.0) / root(variance + every(VARIANCE_FLOOR))
        store(spreads, lane, spread)
        for place in places:
            normal = (load(values, place) - mean) * spread
            store(normals, place, normal)
            store(values, place, multiply_add(normal, gain, bias))


@kernel()
def denormalise(
    slopes: Singles, gains: Singles, sums: Singles, normals: Singles, spreads: Singles
) -> None:
    """Carry the slopes back. `sums` holds the biases' gradient, and gets the gains' after it."""
    width = len(sums) // 2
    count = every(len(slopes) // width)
    for lane in range(0, width, LANES):
        places, along = range(lane, len(slopes), width), every(0.0)
        for place in places:
            along = multiply_add(load(slopes, place), load(normals, place), along)
        store(sums, width + lane, along)
        level, tilt = load(sums, lane) / count, along / count
        factor = load(gains, lane) * load(spreads, lane)
        for place in places:
            slope = load(slopes, place) - level - load(normals, place) * tilt
            store(slopes, place, slope * factor)
