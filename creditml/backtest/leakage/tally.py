"""How the two classes of an outcome fall over one column's values."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creditml.evaluation.metrics import auc
from creditml.evaluation.ranking import Ranking
from creditml.features.categories import BLANK, Categories
from creditml.features.encoder import Column
from creditml.kernels.arrays import Flags, Floats

_BINS = 32


@dataclass(frozen=True)
class Tally:
    """Counts for each distinct value. Numbers ascend, and the last place is that of blanks."""

    values: Floats | list[str]
    events: Floats
    others: Floats
    sampled: float = 1.0  # The share of the other class that was counted.

    @classmethod
    def of(cls, column: Column, event: Flags, sampled: float = 1.0) -> "Tally":
        if isinstance(column, Categories):
            labels = [label for label in column.labels if label != BLANK]
            blanks = len(column.labels) - len(labels)  # The blank label sorts first.
            codes = (column.codes - blanks) % (len(labels) + 1)
            events, others = (_sums(codes, side, len(labels) + 1) for side in (event, ~event))
            return cls(labels, events, others, sampled)
        values, rows = np.unique(np.append(column, np.nan), return_counts=True)
        rows[-1] -= 1  # The blank that was added, so that blanks always have their place.
        places = values.searchsorted(np.sort(column[event]))
        events = np.bincount(places, minlength=len(values)).astype(np.float64)
        return cls(values[:-1], events, rows - events, sampled)

    @property
    def ordered(self) -> bool:
        return not isinstance(self.values, list)

    @cached_property
    def totals(self) -> tuple[float, float]:
        return float(self.events.sum()), float(self.others.sum())

    @cached_property
    def auc(self) -> float:
        """The column's power alone, from 0.5 to 1, whichever way it points and in any shape."""
        return max(0.5, self._auc_of_levels(), self._auc_in_order() if self.ordered else 0.5)

    def auc_is_clearly_over(self, limit: float) -> bool:
        """Whether the AUC passes the limit with room for noise, and is far beyond chance."""
        margin = 1.5 * math.sqrt(max(0, self.auc * (1 - self.auc)) / min(self.totals))
        return self.auc - margin >= limit and self.errors_from_chance >= 5

    @property
    def errors_from_chance(self) -> float:
        """How many standard errors the AUC is above that of noise."""
        return (self.auc - 0.5) * math.sqrt(12 * math.prod(self.totals) / sum(self.totals))

    def _auc_in_order(self) -> float:
        """Blanks go to whichever end suits them."""
        events, others = self.totals
        low_blanks = self.others[-1] * events - self.events[-1] * others
        wins = np.sum(self.events * (np.cumsum(self.others) - self.others / 2))
        return float(0.5 + max(abs(w / (events * others) - 0.5) for w in (wins, wins + low_blanks)))

    def _auc_of_levels(self) -> float:
        """Score each row by the event rate of the other rows in its category or bin."""
        events, others = self.events, self.others
        if self.ordered and len(events) > _BINS:
            share = np.cumsum(events / self.totals[0] + others / self.totals[1]) / 2
            bins = np.append(np.ceil(share[:-1] * _BINS), _BINS + 2).astype(np.int64)
            events, others = _sums(bins, events), _sums(bins, others)
        prior, rows = self.totals[0] / sum(self.totals), np.maximum(events + others, 1)
        scores = np.append((events - 1 + prior) / rows, (events + prior) / rows)
        classes, counts = np.repeat([1.0, 0.0], len(rows)), np.append(events, others)
        held_out = auc(Ranking(scores), classes, counts, influence=False)
        assert held_out is not None
        # Leaving a row out puts an event under the others of its level, where they should tie.
        return held_out.value + float(np.sum(events * others)) / (2 * math.prod(self.totals))


def _sums(levels: NDArray[Any], counts: Floats | Flags, length: int = 0) -> Floats:
    return np.bincount(levels, counts, length).astype(np.float64)
