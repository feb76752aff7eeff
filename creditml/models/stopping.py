"""The rows on which early stopping judges a fit."""

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.splitters import deal, hold_share
from creditml.kernels.arrays import Ints, frozen
from creditml.models.base import Rows


def set_rows_aside(rows: Rows, share: float, binary: bool, seed: int) -> tuple[Rows, Rows]:
    """The rows to fit, and `share` of them to validate on: of each class, if `binary`."""
    turns = deal(len(rows.target), rows.target if binary else None, None, seed)
    kept, held = (some_rows(rows, side) for side in hold_share(turns, share))
    for side in (kept, held):
        target = side.target[side.weight > 0]
        if len(target) == 0 or (binary and np.ptp(target) == 0):
            raise CreditmlError(
                f"validation_fraction = {share} leaves {'one class' if binary else 'no row'} on a "
                "side. Raise it, or turn early_stopping off."
            )
    return kept, held


def some_rows(rows: Rows, places: Ints) -> Rows:
    return Rows(*(frozen(array[places]) for array in rows))
