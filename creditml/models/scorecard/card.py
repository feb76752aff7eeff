"""A fitted scorecard as arrays, and as the table that people read."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from creditml.evaluation.binning import Bins, exact, padded, trend_of
from creditml.evaluation.evidence import information_values
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.binning import BINS, fill_bins
from creditml.kernels.evidence import Book
from creditml.kernels.threads import parallel_map, spans
from creditml.models.base import Label

_SPAN = 16_384
_FIGURES = ("rows", "share", "event_rate", "weight_of_evidence", "information_value")
_TOO_FEW, _LEFT_OUT = "too few loans to judge", "adds nothing to the others"


class Holds(IntEnum):
    """What a bin holds."""

    RANGE = 0
    CATEGORIES = 1
    ORDERED = 2
    SPECIAL = 3
    SPECIAL_CATEGORY = 4
    UNSEEN = 5
    BLANK = 6


class Card(NamedTuple):
    """The first two arrays have a row for each column, and the others one for each bin."""

    edges: Floats
    bin_of_cell: Ints
    owner: Ints  # The bin's column.
    holds: Ints
    value: Floats  # The top of a range, or a special code.
    figures: Floats
    ticks: Floats  # Points, in units of their last decimal, so that sums are exact.

    @classmethod
    def of(
        cls, columns: list[Bins], forms: list[Holds], special: list[list[Any]], book: Book
    ) -> "Card":
        """A card with no points yet."""
        holds: list[Holds] = []
        value: list[float] = []
        for bins, form, codes in zip(columns, forms, special, strict=True):
            apart = [Holds.SPECIAL] * len(codes) + [Holds.BLANK]
            if form != Holds.RANGE:
                apart = [Holds.SPECIAL_CATEGORY] * len(codes) + [Holds.UNSEEN, Holds.BLANK]
            ordinary = len(bins.tally) - len(apart)
            holds += [form] * ordinary + apart
            value += [*padded(bins.cuts)[:ordinary], *codes, *[np.nan] * (len(apart) - len(codes))]
        sizes = [len(bins.tally) for bins in columns]
        tally, judged, evidence = (
            np.concatenate([getattr(bins, name) for bins in columns])
            for name in ("tally", "judged", "evidence")
        )
        rows, weight, events = tally.T
        rate = np.divide(events, weight, out=np.full(len(rows), np.nan), where=judged)
        worth = information_values(tally, evidence, book)
        firsts = np.cumsum([0, *sizes[:-1]])
        return cls(
            edges=np.array([padded(bins.edges) for bins in columns]),
            bin_of_cell=np.array([bins.bin_of_cell for bins in columns]) + firsts[:, None],
            owner=np.repeat(np.arange(len(columns)), sizes),
            holds=np.array(holds, np.int64),
            value=np.array(value, np.float64),
            figures=np.column_stack([rows, weight / book.weight, rate, evidence, worth]),
            ticks=np.zeros(len(rows)),
        )

    def figure(self, name: str) -> Floats:
        return self.figures[:, _FIGURES.index(name)]

    def is_sound(self, columns: int) -> bool:
        bins, cells = len(self.owner), (columns, BINS)
        shapes = [cells, cells, (bins,), (bins,), (bins,), (bins, len(_FIGURES)), (bins,)]
        return bool(
            [array.shape for array in self] == shapes
            and "".join(array.dtype.str[1:] for array in self) == "f8i8i8i8f8f8f8"
            and (self.edges[:, -1] == np.inf).all()
            and 0 <= self.bin_of_cell.min() <= self.bin_of_cell.max() < bins
            and (self.owner[self.bin_of_cell] == np.arange(columns)[:, None]).all()
            and 0 <= self.holds.min() <= self.holds.max() < len(Holds)
            and np.isfinite(self.ticks).all()
        )

    def ticks_of(self, features: Floats, summed: bool) -> Floats:
        """Columns x rows: the ticks of each value's bin. If `summed`, one line of their sums."""
        out = np.zeros((1 if summed else len(self.edges), len(features)))
        by_cell = self.ticks[self.bin_of_cell]

        def fill(span: tuple[int, int]) -> None:
            cells = np.empty((len(self.edges), span[1] - span[0]), np.uint8)
            fill_bins(frozen(features), span, self.edges, cells, 0)
            for column, ticks in enumerate(by_cell):
                out[0 if summed else column, slice(*span)] += ticks.take(cells[column])

        parallel_map(fill, spans(len(features), _SPAN))
        return out

    def trends(self) -> list[str]:
        """For each column, how the event rate moves as the value rises."""
        rate, in_order = (
            self.figure("event_rate"),
            np.isin(self.holds, [Holds.RANGE, Holds.ORDERED]),
        )
        rates = [rate[in_order & (self.owner == column)] for column in range(len(self.edges))]
        return [trend_of(means) if len(means) else "by category" for means in rates]

    def table(self, labels: list[Label], base: float, ticks_per_point: float) -> dict[str, Any]:
        """The base points, then every bin. A loan's score is the base plus one bin a column."""
        rows = self.figure("rows").astype(np.int64)
        # Where the labels name a column's categories, its blanks are one of them.
        shown = [
            place
            for place, column in enumerate(self.owner)
            if self.holds[place] != Holds.BLANK or rows[place] or not labels[column].levels
        ]
        owner, trends = self.owner[shown], self.trends()
        counts = np.bincount(self.owner, self.ticks != 0) > 0
        too_few = np.isnan(self.figure("event_rate"))
        notes = np.select([~counts[self.owner], too_few], [_LEFT_OUT, _TOO_FEW], "")
        figures = {name: np.append(np.nan, self.figure(name)[shown]) for name in _FIGURES}
        return {
            "feature": ["(base)", *(labels[column].name for column in owner)],
            "bin": ["every loan", *(self._name(at, labels[self.owner[at]]) for at in shown)],
            "points": np.append(base, self.ticks[shown] / ticks_per_point) + 0.0,
            **figures,
            "rows": np.append(rows[self.owner == 0].sum(), rows[shown]),
            "trend": ["", *(trends[column] for column in owner)],
            "note": ["", *notes[shown].tolist()],
        }

    def _name(self, place: int, label: Label) -> str:
        holds, value = self.holds[place], self.value[place]
        if holds == Holds.BLANK:
            return "(blank)"
        if holds == Holds.SPECIAL:
            return f"code {exact(value)}"
        if holds == Holds.RANGE:
            first = place == 0 or self.owner[place - 1] != self.owner[place]
            low = "" if first else f"over {exact(self.value[place - 1])}"
            high = "" if value == np.inf else f"up to {exact(value)}"
            return ", ".join(filter(None, [low, high])) or "any value"
        codes = np.flatnonzero(self.bin_of_cell[self.owner[place], 1:] == place).tolist()
        if holds != Holds.UNSEEN and not label.levels:
            return ", ".join(map(str, codes)) or "none"
        names = [label.levels[code] for code in codes if code < len(label.levels)]
        return ", ".join([*names, "(unseen)"] if holds == Holds.UNSEEN else names) or "none"
