"""Searching columns for what they know of one outcome.

A sample of each class is searched, and whatever it shows is judged again on all rows.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from creditml.backtest.leakage.pairs import Pair, find_pair_sign, likely_pairs
from creditml.backtest.leakage.relatives import marked, occurs_only_with, parts_of
from creditml.backtest.leakage.signs import Sign, Words, find_link, find_sign
from creditml.backtest.leakage.tally import Tally
from creditml.features.categories import Categories
from creditml.features.encoder import Column, Columns
from creditml.kernels.arrays import Flags, Floats, Ints

_SAMPLED, _SAMPLED_TO_CHOOSE = 8_000, 1_000  # Rows of each class.
_TIE = 0.02  # In AUC.
_CLUSTERED = 0.05
_SHARE_MARKED = 0.5


@dataclass(frozen=True)
class Outcome:
    """Something that no column should know. The arrays follow the sample's rows."""

    words: Words
    event: Flags
    counted: Flags | None = None  # The rows to judge by, if not all.


class Search:
    def __init__(self, columns: Columns, outcome: Outcome, groups: Ints | None) -> None:
        self._columns, self._event, self._words = columns, outcome.event, outcome.words
        self._rows = _independent_rows(outcome, groups)
        event, random = self._event[self._rows], np.random.default_rng(0)
        self._sides = [
            random.choice(side, min(len(side), _SAMPLED), replace=False)
            for side in (self._rows[event], self._rows[~event])
        ]
        self._sample = np.sort(np.concatenate(self._sides))
        self._share_sampled = len(self._sides[1]) / max(1, int(np.sum(~event)))

    @property
    def has_both_classes(self) -> bool:
        return all(len(side) for side in self._sides)

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return {name: self._tally(name, self._sample) for name in self._columns}

    def alone(self, name: str) -> Sign | None:
        return self._confirmed(name, self.tallies[name], lambda one: find_sign(one, self._words))

    def link(self, name: str) -> str | None:
        return find_link(self._tally(name, self._rows), self._words)

    def in_pairs(self, suspects: Collection[str], named: Collection[str]) -> dict[str, Sign]:
        """Of a pair, one `named` like an outcome takes the blame, or the stronger, or both."""
        numbers = {name: values for name, values in self._numbers.items() if name not in suspects}
        pairs = likely_pairs(numbers, self._event[self._few])
        tallies = {pair: self._tally(pair, self._sample) for pair in pairs}
        found: dict[str, Sign] = {}
        for pair in sorted(pairs, key=lambda pair: -tallies[pair].auc):
            if pair.first not in found and pair.second not in found:
                found |= self._blame(pair, tallies[pair], named)
        return found

    def in_sums(self, suspects: Collection[str]) -> dict[str, Sign]:
        """When a total and the bulk of it are both suspects, so are its other parts."""
        found: dict[str, Sign] = {}
        for total in (name for name in self._numbers if name in suspects):
            parts = parts_of(total, self._numbers)
            if parts and parts[0] in suspects:
                sign = Sign("part", f"it is part of a suspect: {total} = {' + '.join(parts)}")
                found |= {part: sign for part in parts if part not in suspects}
        return found

    def in_shadows(self, suspects: Mapping[str, Sign]) -> dict[str, Sign]:
        """The columns that hold something only where a column that marks the event does."""
        markers = [name for name, sign in suspects.items() if sign.check in ("one class", "power")]
        if not markers:
            return {}
        marks = {
            name: marked(self._values(name, self._sample), tally)
            for name, tally in self.tallies.items()
        }
        event = self._event[self._sample]
        return {
            name: Sign("shadow", f"it holds something only where the suspect {marker!r} does")
            for marker in markers
            if np.count_nonzero(marks[marker] & event) > _SHARE_MARKED * np.count_nonzero(event)
            for name in marks
            if name not in suspects and occurs_only_with(marks[name], marks[marker])
        }

    @cached_property
    def _few(self) -> Ints:
        return np.concatenate([side[:_SAMPLED_TO_CHOOSE] for side in self._sides])

    @cached_property
    def _numbers(self) -> dict[str, Floats]:
        return {
            name: column[self._few]
            for name, column in sorted(self._columns.items())
            if not isinstance(column, Categories)
        }

    def _blame(self, pair: Pair, sampled: Tally, named: Collection[str]) -> dict[str, Sign]:
        power = {name: self.tallies[name].auc for name in (pair.first, pair.second)}
        best = max(power.values())
        sign = self._confirmed(
            pair, sampled, lambda one: find_pair_sign(pair, one, best, self._words)
        )
        stronger = [name for name in power if power[name] > best - _TIE]
        return dict.fromkeys(power.keys() & named or stronger, sign) if sign else {}

    def _confirmed(
        self, subject: str | Pair, sampled: Tally, find: Callable[[Tally], Sign | None]
    ) -> Sign | None:
        sign = find(sampled)
        if sign and len(self._sample) < len(self._rows):
            return find(self._tally(subject, self._rows))
        return sign

    def _tally(self, subject: str | Pair, rows: Ints) -> Tally:
        sampled = self._share_sampled if rows is self._sample else 1.0
        return Tally.of(self._values(subject, rows), self._event[rows], sampled)

    def _values(self, subject: str | Pair, rows: Ints) -> Column:
        if isinstance(subject, str):
            column = self._columns[subject]
            if isinstance(column, Categories):
                return column._replace(codes=column.codes[rows])
            return column[rows]
        first, second = (self._values(name, rows) for name in (subject.first, subject.second))
        assert not isinstance(first, Categories) and not isinstance(second, Categories)
        return subject.combine(first, second)


def _independent_rows(outcome: Outcome, groups: Ints | None) -> Ints:
    """Where the rows of a group end alike, they are one piece of evidence: keep one of a class."""
    rows = np.arange(len(outcome.event))
    rows = rows if outcome.counted is None else rows[outcome.counted]
    if groups is None or not _end_alike(groups[rows], outcome.event[rows]):
        return rows
    rows = np.random.default_rng(0).permutation(rows)
    kept = np.full(2 * groups.max() + 2, -1)
    np.maximum.at(kept, 2 * groups[rows] + outcome.event[rows], np.arange(len(rows)))
    return np.sort(rows[kept[kept >= 0]])


def _end_alike(groups: Ints, event: Flags) -> bool:
    """Whether the outcome varies clearly less within groups than over all rows."""
    sizes, events = np.bincount(groups), np.bincount(groups, event)
    freedom = len(event) - np.count_nonzero(sizes)
    within = np.sum(events - events**2 / np.maximum(sizes, 1))
    return bool(freedom and within < (1 - _CLUSTERED) * freedom * event.var())
