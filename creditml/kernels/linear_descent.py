"""An epoch of stochastic or mini-batch gradient descent on a linear model."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.intrinsics import prefetch
from creditml.kernels.jit import kernel
from creditml.kernels.linear import Layout
from creditml.kernels.losses import Loss, loss_terms
from creditml.kernels.maths import dot
from creditml.kernels.steps import Walker, take_step

_AHEAD = 8  # Rows to prefetch.
_LINE = 8


class Records(NamedTuple):
    """Rows laid out for random access: everything about one lies together."""

    cells: Floats  # The dense terms, each category's parameter, the target and the weight.
    width: int  # Of the dense terms.


@kernel()
def fill_records(
    features: Floats,
    target: Floats,
    weight: Floats,
    span: tuple[int, int],
    layout: Layout,
    cells: Floats,
) -> float:
    """Overwrite the rows' `cells`, and return the largest weight x sum of squared terms."""
    width, largest = len(layout.numeric) + 1, 0.0
    for row in range(span[0], span[1]):
        record = cells[row]
        record[0], record[-2], record[-1] = 1.0, target[row], weight[row]
        for place in range(width - 1):
            value = features[row, np.uint64(layout.numeric[place])]
            record[place + 1] = (value - layout.center[place]) * layout.scale[place]
        for place in range(len(layout.categorical)):
            code = features[row, np.uint64(layout.categorical[place])]
            record[width + place] = layout.first_level[place] + code
        length = weight[row] * (dot(record, record, width) + len(layout.categorical))
        largest = length if length > largest or length != length else largest
    return largest


@kernel()
def walk_rows(
    loss: Loss, records: Records, order: Ints, batch: int, walker: Walker, rate: float
) -> float:
    """Take a step for each `batch` rows of `order`. Return the weighted loss that they met."""
    cells, width = records
    point, gradient, length = walker.point, walker.gradient, cells.shape[1]
    total, waiting = 0.0, 0
    for place in range(len(order)):
        coming = order[min(place + _AHEAD, len(order) - 1)] * length
        for cell in range(0, length + _LINE - 1, _LINE):
            prefetch(cells, coming + cell)
        record = cells[order[place]]
        score = dot(record, point, width)
        for cell in range(width, length - 2):
            score += point[np.uint64(record[cell])]
        value, slope, _ = loss_terms(loss, score, record[length - 2])
        total += value * record[length - 1]
        slope *= record[length - 1] / batch
        for cell in range(width):
            gradient[cell] += slope * record[cell]
        for cell in range(width, length - 2):
            gradient[np.uint64(record[cell])] += slope
        waiting += 1
        if waiting == batch or place == len(order) - 1:
            take_step(walker, rate)
            waiting = 0
    return total
