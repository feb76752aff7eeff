"""The training data's distributions, which drift is measured against, as plain data.

A model file travels, so this holds no borrower's value: cuts lie between values and leave several
rows in each bin, ranges are rounded outwards, and rare labels are pooled.
"""

import math
from typing import Any

import numpy as np

from creditml.backtest.pipeline import Members, Pipeline
from creditml.backtest.sample import Sample
from creditml.backtest.training import Fit
from creditml.evaluation.quantiles import sample_rows
from creditml.evaluation.splitters import count_units
from creditml.evaluation.stability import critical_psi, psi_bins, psi_edges
from creditml.features.categories import BLANK, LEAST_SUPPORT, Categories
from creditml.kernels.arrays import Floats, Ints
from creditml.models.kinds import KINDS

_MOST_LABELS = 20


def describe(pipeline: Pipeline, sample: Sample, predictions: Floats) -> dict[str, Any]:
    """The weighted distribution of the score, and of each feature that the model reads.

    `predictions` has one element for each row of the sample, and NaN where there is none.
    """
    rows, features = np.arange(len(sample.row))[sample_rows(len(sample.row))], {}
    for name in dict.fromkeys(step.column for step in pipeline.encoder.steps):
        column = sample.columns[name]
        if isinstance(column, Categories):
            features[name] = _labels(column, sample)
        else:
            features[name] = _numbers(column, sample, rows)
    score = _numbers(predictions, sample, np.flatnonzero(~np.isnan(predictions)))
    return {"score": score, "features": features}


def typical_predictions(fit: Fit) -> Floats:
    """Predictions like those that new rows will get, from a fit on the whole sample.

    Some kinds score their own training rows more boldly than others, so theirs are the inner ones.
    """
    encoder = fit.pipeline.encoder
    parts = encoder.pipelines if isinstance(encoder, Members) else [fit.pipeline]
    if not any(KINDS[part.kind].recalls_rows for part in parts):
        return fit.fitted
    predictions = np.full(len(fit.fitted), np.nan)
    predictions[fit.inner_rows] = fit.inner_predictions
    return predictions


def _numbers(column: Floats, sample: Sample, rows: Ints) -> dict[str, Any]:
    """The bins are those that the edges make, then one for blanks."""
    rows = rows[sample_rows(len(rows))]
    values, weight = column[rows], sample.weight[rows]
    edges = psi_edges(values, weight)
    bins = psi_bins(values, edges).astype(np.int32)
    through = np.cumsum(count_units(bins, len(edges) + 2, sample.groups_of(rows))[:-1])
    kept, start = [], 0
    for place, below in enumerate(through[:-1]):
        if min(below - start, through[-1] - below) >= LEAST_SUPPORT:
            kept.append(place)
            start = below
    merged = np.append(np.searchsorted(kept, np.arange(len(edges) + 1)), len(kept) + 1)
    shares: Any = np.bincount(merged[bins], weight, len(kept) + 2)
    span = _range(column) if through[-1] >= LEAST_SUPPORT else None
    return {"edges": edges[kept].tolist(), "range": span} | _spread(shares, weight)


def _labels(column: Categories, sample: Sample) -> dict[str, Any]:
    """The bins are the commonest labels, then all others, then blanks."""
    count = len(column.labels)
    weights = np.bincount(column.codes, sample.weight, count)
    blank = np.array(column.labels) == BLANK
    common = np.flatnonzero(
        (count_units(column.codes, count, sample.groups) >= LEAST_SUPPORT) & ~blank
    )
    kept = common[np.argsort(-weights[common], kind="stable")][:_MOST_LABELS]
    others = ~blank & ~np.isin(np.arange(count), kept)
    shares = np.append(weights[kept], [weights[others].sum(), weights[blank].sum()])
    return {"labels": [column.labels[code] for code in kept]} | _spread(shares, sample.weight)


def _spread(shares: Floats, weight: Floats) -> dict[str, Any]:
    return {
        "shares": (shares / shares.sum()).tolist(),
        "rows": float(weight.sum() ** 2 / np.sum(weight**2)),  # Kish's effective size.
        # The critical PSI is this times 1/n + 1/m. It is stored so that scoring needs no SciPy.
        "chi_square": critical_psi(len(shares), 1, math.inf),
    }


def _range(column: Floats) -> list[float]:
    """The least and the greatest value, rounded outwards to the first digit of their distance."""
    low, high = float(np.nanmin(column)), float(np.nanmax(column))
    step = 10.0 ** math.floor(math.log10(high / 2 - low / 2 or abs(high) or 1))
    return [min(low, math.floor(low / step) * step), max(high, math.ceil(high / step) * step)]
