"""A way to learn and the rows to learn from: what validation, searches and diagnostics work on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from creditml.evaluation import splitters
from creditml.evaluation.metrics import log_losses, squared_errors
from creditml.evaluation.splitters import Split
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.threads import parallel_map
from creditml.models.base import Classifier, Estimator, Learner
from creditml.models.inputs import Bounds, group_codes
from creditml.models.kind import Parameters

Result = TypeVar("Result")
# Smaller fits mostly hold the GIL, and larger ones use all cores themselves.
_CELLS_SIDE_BY_SIDE = range(50_000, 4_000_000)


class Validation(NamedTuple):
    """The loss is the log loss for two classes, and otherwise the squared error."""

    loss: float  # Pooled over every tested row.
    losses: Floats  # Of each split.
    forecasts: Floats  # Each row's mean forecast where it was tested, or NaN.
    variances: Floats  # Of those forecasts, or NaN for a row tested less than twice.


@dataclass(frozen=True)
class Study:
    learn: Learner
    target: Floats
    weight: Floats
    groups: Ints | None
    binary: bool
    columns: int
    seed: int = 0
    source: tuple[Estimator, Any, Any] | None = None  # The estimator, X and y, as they were given.

    @classmethod
    def of(
        cls,
        estimator: Estimator,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        seed: int = 0,
    ) -> "Study":
        """A study of one of creditml's estimators. Every split keeps a group on one side."""
        shell = estimator.with_params()
        features, target, weight = shell.training_rows(X, y, sample_weight)
        codes = None if groups is None else group_codes(groups, len(target))
        learn = shell.learner(features, target, weight)
        binary, source = isinstance(estimator, Classifier), (estimator, X, y)
        return cls(learn, target, weight, codes, binary, features.shape[1], seed, source)

    def folds(self, count: int = 5) -> list[Split]:
        """Shuffled folds, stratified for two classes."""
        units = len(self.target) if self.groups is None else len(np.unique(self.groups))
        Bounds(2, units, whole=True).check("The number of folds", count)
        return splitters.k_fold(len(self.target), self._strata, self.groups, count, self.seed)

    def three_way(self, validation: float = 0.2, test: float = 0.2) -> tuple[Ints, Ints, Ints]:
        """The training, validation and test rows, by their shares."""
        Bounds(0, 0.99, above=True).check(
            "validation + test", min(validation, test) and validation + test
        )
        turns = self.turns()
        rest, tested = splitters.hold_share(turns, test)
        closed_up = np.unique(turns[rest], return_inverse=True)[1]
        trained, validated = splitters.hold_share(closed_up, validation / (1 - test))
        return rest[trained], rest[validated], tested

    def bootstrap(self, draws: int = 200) -> Iterator[Split]:
        """Draws with replacement, each tested on the rows that it leaves out."""
        return splitters.bootstrap(len(self.target), self._strata, self.groups, draws, self.seed)

    def windows(
        self, first: int, step: int, length: int | None = None, gap: int = 0
    ) -> list[Split]:
        """For rows in order of time: test `step` rows at a time from row `first`.

        Each trains on the earlier rows, less the last `gap`: all of them, or the latest `length`.
        """
        rows = np.arange(len(self.target))
        Bounds(gap + 1, len(rows) - 1, whole=True).check("first", first)
        Bounds(1, whole=True).check("step", step)
        return [
            Split(rows[: start - gap][-(length or start) :], rows[start : start + step])
            for start in range(first, len(rows), step)
        ]

    def leave_one_out(self) -> Validation:
        """Validate on each row, or group, in turn: in closed form for OLS and ridge on rows."""
        if self.source and self.groups is None:
            forecasts = self.source[0].leave_one_out(*self.source[1:], self.weight)
            if forecasts is not None:
                losses = self.row_losses(forecasts, self.target)
                loss = float(np.average(losses, weights=self.weight))
                return Validation(loss, losses, forecasts, forecasts * np.nan)
        return self.validate(splitters.leave_one_out(len(self.target), self.groups))

    def validate(self, splits: Iterable[Split] | None = None, **parameters: Any) -> Validation:
        """Fit on each split (default: five folds), and judge on its test rows."""
        counts, sums, squares = np.zeros((3, len(self.target)))
        totals, weights = [], []
        for split, (forecasts,) in self.forecasts([parameters], splits or self.folds()):
            rows = split.test
            counts[rows] += 1
            sums[rows] += forecasts
            squares[rows] += forecasts**2
            totals.append(self.total_loss(forecasts, rows))
            weights.append(self.weight[rows].sum())
        with np.errstate(invalid="ignore", divide="ignore"):
            means, losses = sums / counts, np.divide(totals, weights)
            variances = np.maximum(squares - sums * means, 0) / (counts - 1)
        return Validation(
            sum(totals) / sum(weights), losses, means, np.where(counts > 1, variances, np.nan)
        )

    def losses(self, settings: Sequence[Parameters], splits: Sequence[Split]) -> Floats:
        """Each setting's loss, pooled over the splits' test rows."""
        totals = sum(
            np.array([self.total_loss(each, split.test) for each in forecasts])
            for split, forecasts in self.forecasts(settings, splits)
        )
        return np.divide(totals, sum(self.weight[split.test].sum() for split in splits))

    def forecasts(
        self, settings: Sequence[Parameters], splits: Iterable[Split]
    ) -> Iterator[tuple[Split, list[Floats]]]:
        """Each split, with each setting's forecasts for its test rows."""

        def fit(split: Split) -> tuple[Split, list[Floats]]:
            return split, [forecast(split.test) for forecast in self.learn(settings, split.train)]

        return self.over(fit, splits)

    def over(self, work: Callable[[Split], Result], splits: Iterable[Split]) -> Iterator[Result]:
        """The result for each split in order, with splits side by side where that pays."""
        waiting = iter(splits)
        if len(self.target) * self.columns not in _CELLS_SIDE_BY_SIDE:
            yield from map(work, waiting)
        while some := list(islice(waiting, 16)):
            yield from parallel_map(work, some)

    def turns(self) -> Ints:
        return splitters.deal(len(self.target), self._strata, self.groups, self.seed)

    def total_loss(self, forecasts: Floats, rows: Ints) -> float:
        return float((self.row_losses(forecasts, self.target[rows]) * self.weight[rows]).sum())

    @property
    def row_losses(self) -> Callable[[Floats, Floats], Floats]:
        return log_losses if self.binary else squared_errors

    @property
    def _strata(self) -> Floats | None:
        return self.target if self.binary else None
