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

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, auc_of
from creditml.kernels.threads import thread_count
from creditml.models.network.estimators import MLPClassifier

SETTINGS = {"hidden_layer_sizes": (64, 32), "batch_size": 200, "random_state": 0}
# The shape, the epochs and the target.
FITS = [(Shape(200_000, 40, 0.1), 10, 3), (Shape(5_000, 20, 0.1), 20, 2)]


def contests(scale):
    for shape, epochs, target in FITS:
        yield from _fit_then_predict(shape.scaled(scale), epochs, target)


def _fit_then_predict(shape, epochs, target):
    features, bad = simulate(shape)
    new, new_bad = simulate(shape, seed=1)
    features, new = ((rows - features.mean(0)) / features.std(0) for rows in (features, new))
    singles, new_singles = features.astype(np.float32), new.astype(np.float32)
    fitted = {}

    def ours(epochs=epochs):
        model = MLPClassifier(max_iter=epochs, tol=None, **SETTINGS).fit(features, bad)
        fitted[OURS] = partial(model.predict_proba, new)
        return fitted[OURS]

    def theirs(threads, epochs=epochs):
        model = neural_network.MLPClassifier(max_iter=epochs, n_iter_no_change=epochs, **SETTINGS)
        with (
            threadpool_limits(threads),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            fitted["scikit-learn"] = partial(model.fit(singles, bad).predict_proba, new_singles)
        return fitted["scikit-learn"]

    sides = {
        OURS: ours,
        "scikit-learn": partial(theirs, thread_count()),
        "scikit-learn on one thread": partial(theirs, 1),
    }
    quality = auc_of(new_bad, lambda predict: predict()[:, 1])
    yield Contest(
        f"Fit {shape}, {epochs} epochs", target, sides, quality, lambda: (ours(1), theirs(1, 1))
    )
    quality = auc_of(new_bad, lambda chances: chances[:, 1])
    yield Contest(f"Predict {shape.rows:,} of those", 2, dict(fitted), quality)
