"""The principal reasons for a prediction: the features that raise it most."""

import numpy as np
import polars as pl

from creditml.backtest.pipeline import Pipeline
from creditml.features.encoder import Columns
from creditml.kernels.arrays import Ints
from creditml.kernels.threads import spans
from creditml.scoring.contributions import contributions, features_of

_ROWS_AT_ONCE = 2**15
_ROUNDING = 1e-12  # A part below this share of a row's largest is no reason.


def principal_reasons(
    pipeline: Pipeline, columns: Columns, rows: Ints, count: int
) -> dict[str, pl.Series]:
    """`reason_1`, `reason_1_contribution` and so on, with a value for each of the ascending `rows`.

    Both are null where fewer features raise the prediction. Of equal ones, the model's earlier
    feature comes first. `describe_method` gives the contributions' unit.
    """
    places, sizes = np.zeros((count, len(rows)), np.uint32), np.full((count, len(rows)), np.nan)
    features = features_of(pipeline)
    for start, stop in spans(len(rows), _ROWS_AT_ONCE):
        values = contributions(pipeline, columns, rows[start:stop]).values
        least, by_row = _ROUNDING * np.abs(values).max(axis=0), values.T.copy()
        each = np.arange(stop - start)
        for rank in range(count):  # Several times quicker than a sort.
            places[rank, start:stop] = best = by_row.argmax(axis=1)
            largest = by_row[each, best]
            sizes[rank, start:stop] = np.where(largest > least, largest, np.nan)
            by_row[each, best] = -np.inf
    names = pl.Series([*features, None], dtype=pl.Enum(features))
    places[np.isnan(sizes)] = len(features)
    reasons = []
    for rank in range(count):
        name = f"reason_{rank + 1}"
        reasons.append(names[places[rank]].alias(name))
        reasons.append(pl.Series(f"{name}_contribution", sizes[rank], nan_to_null=True))
    return {series.name: series for series in reasons}
