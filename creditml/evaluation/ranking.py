"""Rows in order of score, with ties together: one sort for AUC, ROC and every threshold."""

import math

import numpy as np

from creditml.kernels import ranks
from creditml.kernels.arrays import Floats, frozen


class Ranking:
    def __init__(self, scores: Floats) -> None:
        scores, count = frozen(scores), len(scores)
        mask = (1 << count.bit_length()) - 1
        order, distinct, ends = np.empty(count, np.int64), np.empty(count), np.empty(count, bool)
        ranks.fill_keys(scores, mask, order)
        order.view(np.float64).sort()
        if (found := ranks.read_order(scores, mask, order, distinct, ends)) < 0:
            order = np.argsort(scores, kind="stable")
            found = ranks.read_order(scores, mask, order, distinct, ends)
        self.order = order  # The rows, from the lowest score. Tied ones keep their order.
        self.ends = ends  # Whether each place in that order is the last of its tie.
        self.scores: Floats = distinct[:found]  # Distinct and ascending.

    def sums(self, values: Floats) -> Floats:
        """The sum of the rows' `values` at each distinct score."""
        return self._sum(values, running=False)[1:]

    def below(self, values: Floats) -> Floats:
        """The sum of `values` under each distinct score, and last the sum of all."""
        return self._sum(values, running=True)

    def peak(self, values: Floats) -> int:
        """The last place at which `below` is highest, but for rounding."""
        assert len(values) == len(self.order)
        return ranks.last_peak(self.order, self.ends, frozen(values))

    def to_rows(self, values: Floats) -> Floats:
        """Give each row the value of its score."""
        rows = np.empty(len(self.order))
        rows[self.order] = values[np.cumsum(self.ends) - self.ends]
        return rows

    def cut(self, place: int) -> float:
        """A threshold with exactly the first `place` distinct scores, all in 0 to 1, under it."""
        if place == 0:
            return 0.0
        lower = self.scores[place - 1]
        middle = (lower + self.scores[place]) / 2 if place < len(self.scores) else 1.0
        return float(max(middle, math.nextafter(lower, 2)))

    def _sum(self, values: Floats, running: bool) -> Floats:
        assert len(values) == len(self.order)
        sums = np.empty(len(self.scores) + 1)
        sums[0] = 0.0
        ranks.sum_ties(self.order, self.ends, frozen(values), running, sums[1:])
        return sums
