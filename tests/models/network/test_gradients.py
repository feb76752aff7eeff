"""The kernels against a network written out in NumPy, in double precision."""

import numpy as np
import pytest
from scipy.special import expit

from creditml.kernels.arrays import frozen
from creditml.kernels.losses import LogLoss, SquaredLoss
from creditml.kernels.network import Dropout, walk_batches
from creditml.kernels.tiles import multiply
from creditml.kernels.units import ACTIVATIONS, VARIANCE_FLOOR
from creditml.models.base import Rows
from creditml.models.network.architecture import NO_DROPOUT, Architecture, Form
from creditml.models.network.ramps import piece_ramps
from creditml.optimize.descent import Schedule
from tests.models.simulated import simulated_book, with_codes

X, Y = simulated_book(37)
ROWS = Rows(frozen(with_codes(X, 3)), frozen(Y), frozen(1.0 + np.arange(37) % 3))
FUNCTIONS = {"relu": lambda z: z * (z > 0), "tanh": np.tanh, "logistic": expit, "identity": np.copy}


def naive_loss(architecture, point, loss, masks):
    origin, slope, low, high = architecture.ramps.lines.T
    numeric = np.clip((ROWS.features[:, architecture.ramps.columns] - origin) * slope, low, high)
    values = inputs = np.hstack([numeric, np.eye(3)[ROWS.features[:, 0].astype(int)]])
    *hidden, output, direct = architecture.parts(point)
    for part, mask in zip(hidden, masks, strict=True):
        sums = values @ np.vstack([part.weights, part.codes])
        if architecture.form.normalise:
            sums = (sums - sums.mean(0)) / np.sqrt(sums.var(0) + VARIANCE_FLOOR) * part.gains
        values = FUNCTIONS[ACTIVATIONS[architecture.form.activation]](sums + part.biases) * mask
    scores = values @ output.weights + output.biases
    scores = (scores + inputs @ np.vstack([direct.weights, direct.codes]) + direct.biases)[:, 0]
    losses = np.logaddexp(0, scores) - Y * scores if loss == LogLoss() else (scores - Y) ** 2
    return np.mean(losses * ROWS.weight)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(
    ("loss", "normalise", "keep"),
    [(LogLoss(), 0, 1.0), (LogLoss(), 1, 0.75), (SquaredLoss(), 1, 1.0), (SquaredLoss(), 0, 0.5)],
)
def test_backpropagation_matches_finite_differences(activation, loss, normalise, keep):
    random = np.random.default_rng(1)
    ramps, form = (
        piece_ramps(ROWS, np.arange(1, 4), 2),
        Form(ACTIVATIONS.index(activation), normalise, 1),
    )
    architecture = Architecture(ramps, np.array([3, 0, 0, 0, 0]), [18, 3], form)
    point, free = np.zeros((2, architecture.size), np.float32)
    for part in architecture.parts(free):
        for values in part[:4]:
            values[:] = 1
    point[free > 0] = random.normal(scale=0.5, size=int(free.sum()))
    work, dropout, masks = architecture.work(37), NO_DROPOUT, [1, 1]
    if keep < 1:
        dropout = Dropout((random.random(work.values.size) < keep) / np.float32(keep), keep)
        runs = dropout.factors.reshape(work.values.shape)
        masks = [
            runs[0, : 37 * 32].reshape(37, 32)[:, :18],
            runs[1, : 37 * 16].reshape(37, 16)[:, :3],
        ]

    # After one step of Adam with no memory, the velocity is the gradient.
    walker, norms = Schedule(learning_rate=1, adam=True).walker(point), np.zeros(4)
    total = walk_batches(
        loss, architecture.wiring, tuple(ROWS), np.arange(37), np.zeros(1, np.int64), dropout, work,
        walker, 0.0, point[:0], norms,
    )  # fmt: skip
    exact, expected = point.astype(float), np.zeros(len(point))
    for place in np.flatnonzero(free):
        nudge = 1e-6 * (np.arange(len(point)) == place)
        up, down = (naive_loss(architecture, exact + way * nudge, loss, masks) for way in (1, -1))
        expected[place] = (up - down) / 2e-6
    assert total / 37 == pytest.approx(naive_loss(architecture, exact, loss, masks), rel=1e-5)
    np.testing.assert_allclose(walker.velocity, expected, atol=2e-5 * np.abs(expected).max())
    assert not walker.velocity[free == 0].any()
    by_layer = [np.linalg.norm(np.vstack(part[:2])) for part in architecture.parts(expected)]
    assert min(by_layer) > 1e-3
    np.testing.assert_allclose(norms, by_layer, rtol=1e-4)


@pytest.mark.parametrize("turn", [False, True])
def test_tiles_multiply_as_numpy_does(turn):
    random = np.random.default_rng(0)
    left, right = (random.standard_normal(shape, np.float32) for shape in [(12, 7), (7, 48)])
    out = np.full(12 * 48 + 1, 9, np.float32)
    multiply(
        (left.T if turn else left).ravel(),
        right.ravel(),
        out,
        (12, 7, 48),
        turn,
        right[0],
        np.float32(-1),
    )
    np.testing.assert_allclose(
        out, np.append(np.maximum(left @ right + right[0], -1), 9), atol=1e-5
    )
