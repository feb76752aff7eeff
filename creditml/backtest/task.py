"""What the engine must know about a domain: its loss, and how its training rows may be parted."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from creditml.backtest.sample import Sample
from creditml.errors import CreditmlError
from creditml.evaluation import splitters
from creditml.evaluation.metrics import log_losses, squared_errors
from creditml.evaluation.splitters import Split
from creditml.kernels.arrays import Floats, Ints
from creditml.models.kind import Outcome, Size
from creditml.scenario.sections import Inner

_LEAST_UNITS = 5
_FOLDS = 5
# With this much, one held share estimates a loss and a cut-off well, at a fifth of the cost.
_MANY_ROWS, _MANY_EVENTS = 50_000, 2_500
_SHARE = 0.2
_DRAWS = 20
_MOST_LEFT_OUT = 2_000
_HORIZONS_IN_CLUSTER = 3


@dataclass(frozen=True)
class Task:
    name: str
    outcome: Outcome
    class_names: tuple[str, str] = ("", "")  # Of the targets 0 and 1.
    inner_by_time: bool = False  # Purged blocks of time, in place of stratified folds.
    # Whether Z, a blend or `selected` reads inner predictions. If not, only tuning makes them.
    reads_inner: bool = True
    measures_training: bool = True  # Whether each fit gets the binary metrics of its own rows.

    @property
    def row_losses(self) -> Callable[[Floats, Floats], Floats]:
        return log_losses if self.outcome == "binary" else squared_errors

    def loss(self, predictions: Floats, sample: Sample, rows: Ints) -> float:
        losses = self.row_losses(predictions, sample.target[rows])
        return float(np.average(losses, weights=sample.weight[rows]))

    def size(self, sample: Sample, rows: Ints) -> Size:
        target, weight, events = sample.target[rows], sample.weight[rows], len(rows)
        if self.outcome == "binary":
            events = int(min(np.count_nonzero(target), np.count_nonzero(target == 0)))
        variance = np.average((target - np.average(target, weights=weight)) ** 2, weights=weight)
        return Size(len(rows), events, len(sample.columns), math.sqrt(variance))

    def deal(self, sample: Sample, rows: Ints, seed: int) -> Ints:
        return splitters.deal(len(rows), self._strata(sample, rows), sample.groups_of(rows), seed)

    def folds(self, sample: Sample, rows: Ints, count: int, seed: int) -> list[Split]:
        if not self.inner_by_time:
            strata, groups = self._strata(sample, rows), sample.groups_of(rows)
            return splitters.k_fold(len(rows), strata, groups, count, seed)
        assert sample.dates is not None and sample.known is not None
        return splitters.purged_blocks(sample.dates[rows], sample.known[rows], count)

    def bootstrap(self, sample: Sample, rows: Ints, draws: int, seed: int) -> list[Split]:
        strata, groups = self._strata(sample, rows), sample.groups_of(rows)
        return list(splitters.bootstrap(len(rows), strata, groups, draws, seed))

    def clusters(self, sample: Sample, rows: Ints) -> Ints | None:
        """The rows whose errors move together: a group's, or those of a stretch of time."""
        if not self.inner_by_time:
            return sample.groups_of(rows)
        assert sample.dates is not None and sample.known is not None
        dates = sample.dates[rows]
        horizon = int(np.median(sample.known[rows] - dates))
        return (dates - dates.min()) // (_HORIZONS_IN_CLUSTER * horizon)

    def shortage(self, sample: Sample, rows: Ints, inner: Inner) -> str | None:
        """Why these rows are too few to train on and to part again, or None if they will do."""
        least = _LEAST_UNITS
        if isinstance(inner, float) and inner < 1:
            least = max(least, math.ceil(1 / min(inner, 1 - inner)))
        if len(rows) == 0:
            return "there is no row to train on"
        if self.outcome == "binary":
            groups = sample.groups_of(rows)
            counts = splitters.count_units(sample.target[rows].astype(np.int64), 2, groups)
            if counts.min() < least:
                where = "" if groups is None else "groups with "
                return (
                    f"its {len(rows):,} training rows hold {counts.min()} {where}"
                    f"{self.class_names[counts.argmin()]}, and a fit needs {least}"
                )
        elif len(rows) < 2 * least:
            return f"it has {len(rows)} training rows, and a fit needs {2 * least}"
        if self.inner_by_time and not self._can_part_by_time(sample, rows, inner):
            return "its training rows span too little time to validate on"
        return None

    def inner_splits(self, sample: Sample, rows: Ints, inner: Inner, seed: int) -> list[Split]:
        """Splits of the training `rows`, for predictions that are out of sample within them."""
        if inner is None:
            size = self.size(sample, rows)
            inner = _SHARE if size.rows >= _MANY_ROWS and size.events >= _MANY_EVENTS else _FOLDS
        if isinstance(inner, str):
            splits = self._resamples(sample, rows, inner, seed)
        elif inner > 1:
            splits = self.folds(sample, rows, int(inner), seed)
        elif self.inner_by_time:
            splits = self.folds(sample, rows, max(2, round(1 / inner)), seed)[-1:]
        else:
            splits = [splitters.hold_share(self.deal(sample, rows, seed), inner)]
        return [
            Split(rows[train], rows[test]) for train, test in splits if len(train) > 1 and len(test)
        ]

    def _can_part_by_time(self, sample: Sample, rows: Ints, inner: Inner) -> bool:
        """The last block starts no earlier than the middle date, which mostly settles it."""
        assert sample.dates is not None and sample.known is not None
        if not isinstance(inner, str):
            present = np.unique(sample.dates[rows])
            known = np.count_nonzero(sample.known[rows] <= present[len(present) // 2])
            if known > 1 and len(present) >= 100:  # No block is then empty.
                return True
        return bool(self.inner_splits(sample, rows, inner, 0))

    def _resamples(self, sample: Sample, rows: Ints, inner: str, seed: int) -> list[Split]:
        if self.inner_by_time:
            raise CreditmlError(
                f"backtest.inner = {inner!r} ignores time, so it would leak overlapping "
                f"{self.name}. Give a number of folds."
            )
        if inner == "bootstrap":
            return self.bootstrap(sample, rows, _DRAWS, seed)
        groups = sample.groups_of(rows)
        if (fits := len(rows if groups is None else np.unique(groups))) > _MOST_LEFT_OUT:
            raise CreditmlError(
                f'backtest.inner = "leave_one_out" needs {fits:,} fits here, and the limit is '
                f"{_MOST_LEFT_OUT:,}. Give a number of folds."
            )
        return list(splitters.leave_one_out(len(rows), groups))

    def _strata(self, sample: Sample, rows: Ints) -> Floats | None:
        return sample.target[rows] if self.outcome == "binary" else None
