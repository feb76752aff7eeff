"""What follows for a loan from its PD. Scoring imports this, so it imports little."""

import numpy as np
import polars as pl

from creditml.data import values
from creditml.kernels.arrays import Floats, Ints

# The lowest PD of grades 1 to 10. The scale is fixed, so it learns nothing from any row.
SCALE = np.append(0, 0.0025 * 2.0 ** np.arange(9))
_DECISIONS = pl.Series(["approve", "decline"])


def decide(predictions: Floats, z: Floats) -> dict[str, pl.Series]:
    """The `z` and `decision` columns."""
    declined = pl.Series((predictions >= z).astype(np.uint32))
    return {"z": pl.Series(z), "decision": _DECISIONS[declined]}


def read_cost(column: pl.Series, rows: Ints, key: str, blanks: bool = False) -> Floats:
    """A column of `exposure`, `lgd` or `margin`, with every value in range, or blank if allowed."""
    numbers = values.to_numbers(column, rows)
    wrong, rule = numbers < 0, "costs.exposure must be 0 or more."
    if key != "exposure":
        wrong |= numbers > 1
        rule = f"costs.{key} is a share of the exposure, from 0 to 1. Write 13.5% as 0.135."
    values.refuse(column, wrong if blanks else wrong | np.isnan(numbers), rows, rule)
    return numbers
