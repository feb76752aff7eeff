"""A ReLU network of (64, 32) units, trained by Adam in batches of 200, on standardised columns.

scikit-learn gets single-precision input, converted outside the timing, with BLAS on one thread
and on all. creditml gets double precision.
"""

import warnings
from functools import partial

import numpy as np
from sklearn import neural_network
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from benchmarks.shapes import Shape
from benchmarks.standardised import r2_of, standardised_split
from benchmarks.timing import OURS, Contest, auc_of
from creditml.kernels.threads import thread_count
from creditml.models.network.estimators import MLPClassifier, MLPRegressor

SETTINGS = {"hidden_layer_sizes": (64, 32), "batch_size": 200, "random_state": 0}
# The shape, the epochs and the target.
FITS = [
    (Shape(200_000, 40, 0.1), 10, 3),
    (Shape(5_000, 20, 0.1), 20, 2),
    (Shape(1_000, 5, 0.1), 50, 2),
    (Shape(20_000, 500, 0.1), 2, 2),
    (Shape(20_000, 20, 0.01, levels=(50, 100, 200)), 3, 2),
]


def contests(scale):
    for shape, epochs, target in FITS:
        yield from _fit_then_predict(shape.scaled(scale), epochs, target)
    yield from _fit_then_predict(Shape(20_000, 20, 0.5).scaled(scale), 10, 2, continuous=True)


def one_thread(scale):
    yield from _fit_then_predict(Shape(50_000, 40, 0.1).scaled(scale), 5, 3)


def _singles(features, shape):
    """As scikit-learn takes them, with a 0/1 column for each category."""
    numbers, codes = np.hsplit(features, [shape.columns - len(shape.levels)])
    flags = [one[:, None] == np.arange(n) for one, n in zip(codes.T, shape.levels, strict=True)]
    return np.hstack([numbers, *flags], dtype=np.float32)


def _fit_then_predict(shape, epochs, target, continuous=False):
    features, outcome, new, new_outcome = standardised_split(shape, shape.rows, continuous)
    singles, new_singles = _singles(features, shape), _singles(new, shape)
    kind, fitted = MLPRegressor if continuous else MLPClassifier, {}

    def predictor(model, rows):
        return lambda: model.predict(rows) if continuous else model.predict_proba(rows)[:, 1]

    def ours(epochs=epochs):
        model = kind(max_iter=epochs, tol=None, categorical_features=shape.categorical, **SETTINGS)
        fitted[OURS] = predictor(model.fit(features, outcome), new)
        return fitted[OURS]

    def theirs(threads, epochs=epochs):
        twin = getattr(neural_network, kind.__name__)
        model = twin(max_iter=epochs, n_iter_no_change=epochs, **SETTINGS)
        with (
            threadpool_limits(threads),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            model.fit(singles, outcome.astype(np.float32))
        fitted["scikit-learn"] = predictor(model, new_singles)
        return fitted["scikit-learn"]

    sides = {OURS: ours, "scikit-learn": partial(theirs, thread_count())}
    if thread_count() > 1:
        sides["scikit-learn on one thread"] = partial(theirs, 1)
    judge = r2_of if continuous else auc_of
    what = f"a regressor, {shape.rows:,} x {shape.columns}" if continuous else shape
    quality = judge(new_outcome, lambda predict: predict())
    yield Contest(
        f"Fit {what}, {epochs} epochs", target, sides, quality, lambda: (ours(1), theirs(1, 1))
    )
    yield Contest(f"Predict {shape.rows:,} of those", 2, dict(fitted), judge(new_outcome))
