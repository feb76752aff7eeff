"""Each main kernel's rate on one core, as a share of what that core reaches at the barest work."""

import timeit
from functools import partial

import numba
import numpy as np

from benchmarks.shapes import Shape, simulate
from creditml.kernels.arrays import frozen
from creditml.kernels.histogram import STRIDE, fill_histogram
from creditml.kernels.losses import LogLoss, SquaredLoss
from creditml.kernels.threads import use_threads
from creditml.models import (
    SVC,
    GradientBoostingClassifier,
    KNeighborsClassifier,
    LinearRegression,
    MLPClassifier,
)
from creditml.models.linear.design import Design

READ, DOUBLE, SINGLE = "bytes read", "float64 operations", "float32 operations"
COUNT, BYTE = "scattered adds", "byte updates"


def table(scale):
    yield "| Kernel | Bound by | Billions a second | The core's limit | Share |"
    yield "| --- | --- | --- | --- | --- |"
    with use_threads(1):
        limits = {bound: _rate(amount, call) for bound, amount, call in _bare_work()}
        for work, bound, amount, call in _kernels(scale):
            rate, limit = _rate(amount, call), limits[bound]
            yield f"| {work} | {bound} | {rate:.3g} | {limit:.3g} | {rate / limit:.0%} |"


def _rate(amount, call):
    return amount / min(timeit.repeat(call, number=1, repeat=7)) / 1e9


def _bare_work():
    """A sum far larger than the caches, BLAS's matrix products, and loops in the first cache."""
    large = np.ones(40_000_000)
    yield READ, large.nbytes, lambda: large @ large
    for bound, dtype in ((DOUBLE, np.float64), (SINGLE, np.float32)):
        left, right, out = np.ones((3, 1024, 1024), dtype)
        yield bound, 2 * 1024**3, partial(np.matmul, left, right, out=out)
    codes = np.random.default_rng(0).integers(256, size=8192, dtype=np.uint8)
    yield COUNT, 2000 * len(codes), lambda: _count(codes, np.zeros(256, np.int64), 2000)
    yield BYTE, 20_000 * len(codes), lambda: _add_bytes(codes, codes.copy(), 20_000)


@numba.njit
def _count(codes, counts, turns):
    for turn in range(turns):
        for code in codes:
            counts[code] += turn


@numba.njit
def _add_bytes(codes, totals, turns):
    for _ in range(turns):
        for place in range(len(codes)):
            totals[place] += codes[place]


def _kernels(scale):
    """What is done, what bounds it, how much of that it takes, and the call."""
    yield from _linear(scale)
    yield from _trees(scale)
    yield from _products(scale)


def _linear(scale):
    def design_of(shape):
        features, bad = map(frozen, simulate(shape.scaled(scale)))
        levels = np.zeros(shape.columns, np.int64)
        return Design.standardised(features, bad, frozen(np.ones(len(bad))), levels, True)

    def sweep(design, loss, **options):
        return lambda: design.derivatives(loss, np.full(design.size, 0.01), **options)

    tall, wide = design_of(Shape(1_000_000, 36, 0.1)), design_of(Shape(30_000, 500, 0.1))
    read = tall.features.nbytes + 2 * tall.target.nbytes
    yield "Logit loss and gradient, 36 columns", READ, read, sweep(tall, LogLoss(), hessian_every=0)
    line = LinearRegression().fit(tall.features, tall.target)
    yield (
        "Linear scores, 36 columns",
        READ,
        tall.features.nbytes,
        lambda: line.predict(tall.features),
    )
    for design in (tall, wide):
        operations = len(design.target) * design.size * (design.size + 1)
        work = f"Gram matrix, {design.size - 1} columns"
        yield work, DOUBLE, operations, sweep(design, SquaredLoss())


def _trees(scale):
    features, bad = simulate(Shape(200_000, 32, 0.1).scaled(scale))
    bins = np.random.default_rng(0).integers(256, size=(5 * len(bad), 32), dtype=np.uint8)
    packed, cells = np.ones(len(bins), np.int64), np.empty(32 * STRIDE, np.int64)
    for leaf, step in (("the root", 1), ("a tenth of the rows", 10)):
        rows = np.arange(0, len(bins), step, dtype=np.uint32)
        work = f"Histograms of {leaf}, 32 columns"
        yield (
            work,
            COUNT,
            32 * len(rows),
            partial(fill_histogram, bins, (0, 32), packed, rows, cells),
        )
    model = GradientBoostingClassifier(n_estimators=200).fit(features[:50_000], bad[:50_000])
    moves = len(model.moves_) * len(features)
    yield "Boosting predict, with binning", BYTE, moves, lambda: model.forecast(features)


def _products(scale):
    features, bad = simulate(Shape(100_000, 40, 0.2).scaled(scale))
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    queries = features[:2_000]
    nearest = KNeighborsClassifier(n_neighbors=316).fit(features, bad)
    operations = 2 * len(queries) * features.size
    yield "KNN predict, K 316", SINGLE, operations, lambda: nearest.forecast(queries)
    machine = SVC(probability=False).fit(features[:10_000], bad[:10_000])
    operations = 2 * len(queries) * machine.support_vectors_.size
    yield "RBF SVM predict, counting no exp", SINGLE, operations, lambda: machine.margins(queries)
    network = MLPClassifier(hidden_layer_sizes=(64, 32), max_iter=1).fit(features, bad)
    operations = 2 * len(features) * sum(layer.size for layer in network.coefs_)
    yield "Network predict, (64, 32)", SINGLE, operations, lambda: network.forecast(features)
