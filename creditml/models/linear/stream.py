"""A first look at data that comes in batches."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from creditml.errors import CreditmlError
from creditml.models.inputs import as_matrix, as_weights

_KEPT = 20_000


def survey(
    batches: Iterable[tuple[Any, ...]], categorical: Sequence[int] | None
) -> tuple[list[np.ndarray], int]:
    """A random sample as [X, y, weights], and the number of rows.

    The sample also holds both ends of y and each categorical column's highest code, however rare.
    """
    random, rows = np.random.default_rng(0), 0
    kept: list[np.ndarray] = []
    for X, y, *weights in batches:
        if len(X) == 0:
            continue
        features, target = as_matrix(X), np.asarray(y)
        if target.shape != (len(features),) or (kept and kept[0].shape[1] != features.shape[1]):
            raise CreditmlError("Each batch needs the same columns, and a y for each of its rows.")
        weight = as_weights(weights[0] if weights else None, len(target))
        fresh = [features, target, weight, random.random(len(target))]
        kept = [np.concatenate(pair) for pair in zip(kept, fresh, strict=True)] if kept else fresh
        highest = kept[0][:, list(categorical or [])].argmax(axis=0)
        ends = [kept[1].argmin(), kept[1].argmax(), *highest]
        chosen = np.union1d(np.argsort(kept[3])[:_KEPT], ends)
        kept, rows = [array[chosen] for array in kept], rows + len(target)
    if not kept:
        raise CreditmlError("batches() gave no row.")
    return kept[:3], rows
