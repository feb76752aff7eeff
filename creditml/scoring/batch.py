"""What a task's scoring module is given.

That module, `scoring/<task>.py`, has:

- `PREDICTION`, the name of the prediction's column.
- `optional_columns(pipeline)`: numeric columns that it reads if the data has them.
- `results(batch)`: its other columns, in order, each row's worked out from that row alone. One
  named `decision` is written before `score_date`, and the rest after `model_id`. Their names and
  types do not depend on the rows, of which there may be none.
"""

from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.pipeline import Pipeline
from creditml.features.encoder import Columns
from creditml.kernels.arrays import Floats, Ints

Reasons = Literal["declined", "all", "none"]


class Batch(NamedTuple):
    """Rows that could be read, with the model's predictions."""

    pipeline: Pipeline
    table: pl.DataFrame  # The source columns and the derived ones.
    columns: Columns  # Every feature of the schema, as `predict` takes them.
    rows: Ints  # 0, 1, ...
    predictions: Floats
    reasons: Reasons  # Which rows are to get reasons.


def spread(results: pl.DataFrame, kept: Ints, rows: int) -> pl.DataFrame:
    """So many rows, with the results at the places `kept`, and nulls elsewhere."""
    places = np.full(rows, np.nan)
    places[kept] = np.arange(len(kept))
    return results[pl.Series(places, nan_to_null=True).cast(pl.UInt32)]
