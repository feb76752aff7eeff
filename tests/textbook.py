"""Worked examples that several tests use."""

import numpy as np

EXPERIENCE = np.array([1, 3, 7, 12, 9, 3, 20, 22, 0, 4, 6, 8, 4, 2.0])
SALARY = np.array(
    [15.46, 22.40, 27.47, 34.31, 33.08, 18.70, 35.06, 35.78, 14.81, 14.84, 25.78, 28.17,
     26.36, 11.12]
)  # fmt: skip


def digits(found, certified):
    """The fewest correct significant digits."""
    return -np.log10(max(np.max(np.abs(found / certified - 1)), 1e-15))
