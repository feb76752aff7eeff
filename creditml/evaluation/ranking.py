"""Rows in order of score, with ties together: one sort for AUC, ROC and every threshold."""

import numpy as np

from creditml.kernels.arrays import Floats


class Ranking:
    def __init__(self, scores: Floats) -> None:
        self._order = np.argsort(scores)
        ordered = scores[self._order]
        self._starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
        self._tied = len(self._starts) < len(scores)
        self.scores: Floats = ordered[self._starts]  # Distinct and ascending.

    def sums(self, values: Floats) -> Floats:
        """The sum of the rows' `values` at each distinct score."""
        ordered = values[self._order]
        return np.add.reduceat(ordered, self._starts) if self._tied else ordered

    def below(self, values: Floats) -> Floats:
        """The sum of `values` under each distinct score, and last the sum of all."""
        return np.append(0.0, np.cumsum(self.sums(values)))

    def to_rows(self, values: Floats) -> Floats:
        """Give each row the value of its score."""
        rows = np.empty(len(self._order))
        rows[self._order] = np.repeat(values, np.diff(self._starts, append=len(rows)))
        return rows

    def cut(self, place: int) -> float:
        """A threshold with exactly the first `place` distinct scores, all in 0 to 1, under it."""
        if place == 0:
            return 0.0
        lower = self.scores[place - 1]
        middle = (lower + self.scores[place]) / 2 if place < len(self.scores) else 1.0
        return float(max(middle, np.nextafter(lower, 2)))
