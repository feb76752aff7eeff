"""Simulated feature matrices, in the shapes that loan books come in."""

from typing import NamedTuple

import numpy as np


class Shape(NamedTuple):
    rows: int
    columns: int
    bad_rate: float
    blank_share: float = 0.0  # In every third numeric column.
    levels: tuple[int, ...] = ()  # The last columns are categories with this many codes.
    order: str = "C"

    @property
    def categorical(self):
        return list(range(self.columns - len(self.levels), self.columns)) or None

    def scaled(self, scale):
        return self._replace(rows=max(500, round(self.rows * scale)))

    def __str__(self):
        traits = [f"{self.rows:,} x {self.columns}", f"{self.bad_rate:.0%} bad"]
        traits += ["blanks"] * bool(self.blank_share)
        traits += [f"{len(self.levels)} categorical"] * bool(self.levels)
        return ", ".join(traits + ["by column"] * (self.order == "F"))


def simulate(shape, seed=0):
    """Correlated columns, some skewed and some counts, and a 0/1 target that is not linear in them.

    The seed changes the rows and not the relation, so another seed gives a test set.
    """
    relation, random = np.random.default_rng(shape.columns), np.random.default_rng(seed)
    features = np.empty((shape.rows, shape.columns), order=shape.order)
    numeric = shape.columns - len(shape.levels)
    common, risk = random.standard_normal(shape.rows), np.zeros(shape.rows)
    previous = common
    for column in range(numeric):
        value = 0.4 * common + random.standard_normal(shape.rows)
        effect = relation.normal(size=3) / np.sqrt(numeric)
        risk += effect[0] * value + 0.5 * effect[1] * np.abs(value)
        risk += effect[2] * (value > 0.5) * (previous < 0)
        previous = value
        if column % 4 == 1:
            value = np.exp(0.6 * value)
        elif column % 4 == 3:
            value = np.floor(np.exp(0.8 * value))
        if column % 3 == 0 and shape.blank_share:
            value = np.where(random.random(shape.rows) < shape.blank_share, np.nan, value)
        features[:, column] = value
    for column, count in enumerate(shape.levels, numeric):
        codes = (count * random.random(shape.rows) ** 2).astype(int)
        risk += relation.normal(scale=0.3, size=count)[codes]
        features[:, column] = codes
    risk += random.logistic(size=shape.rows)
    return features, (risk > np.quantile(risk, 1 - shape.bad_rate)) * 1.0
