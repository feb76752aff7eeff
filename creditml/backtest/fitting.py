"""Fitting a recipe's estimators on given rows of the sample, with its transforms."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from creditml.backtest.recipe import Recipe
from creditml.backtest.sample import Sample
from creditml.features.encoder import Encoder, as_index, fit_encoder
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.threads import parallel_map
from creditml.models.base import Estimator, Rows
from creditml.models.imbalance import rebalance, with_class_weights
from creditml.models.kind import Parameters

Item = TypeVar("Item")
Result = TypeVar("Result")
_CELLS_FOR_THREADS = 20_000
_CELLS_AT_ONCE = 50_000_000
_WORKING_COLUMNS = 12  # What a fit holds for each row, beside its features.


def each(function: Callable[[Item], Result], items: Iterable[Item], sample: Sample) -> list[Result]:
    """Fits run side by side as far as a bound on memory allows, and share any cores left over.

    Tiny ones take turns: they are mostly Python, and threads would only fight over its lock.
    """
    rows, columns = len(sample.row), len(sample.columns)
    fitting = max(1, _CELLS_AT_ONCE // (rows * (columns + _WORKING_COLUMNS)))
    return parallel_map(function, items, fitting if rows * columns >= _CELLS_FOR_THREADS else 1)


@dataclass(frozen=True)
class Encoded:
    """Training rows, through transforms that were learned from them alone."""

    recipe: Recipe
    sample: Sample
    encoder: Encoder
    rows: Rows  # Weights have a mean of 1, so that penalties mean the same whatever their unit.
    places: Ints  # Of the rows, in the sample.

    @classmethod
    def of(cls, recipe: Recipe, sample: Sample, rows: Ints) -> "Encoded":
        columns = {name: sample.columns[name] for name in recipe.schema.features}
        index = as_index(rows)
        target, weight = frozen(recipe.target(sample)[index]), sample.weight[index]
        weight = frozen(weight if (mean := weight.mean()) == 1 else weight / mean)
        groups = sample.groups_of(index)
        encoder = fit_encoder(recipe.style, columns, rows, target, weight, groups)
        matrix = encoder.transform(columns, rows)
        return cls(recipe, sample, encoder, Rows(matrix, target, weight), rows)

    def matrix(self, rows: Ints) -> Floats:
        return self.encoder.transform(self.sample.columns, rows)

    def fit(self, parameters: Parameters, statistics: bool) -> Estimator:
        """`statistics` asks for standard errors and the like, which synthetic rows would spoil."""
        real = self.recipe.entry.imbalance != "smote"
        statistics = statistics and real
        estimator = self.recipe.estimator(parameters, self.encoder, statistics)
        extras = {}
        if estimator.takes_groups and real and (statistics or parameters.get("stepwise")):
            extras["groups"] = self.recipe.task.clusters(self.sample, self.places)
        return estimator.fit(*self._rebalanced(), **extras)

    def fit_all(self, settings: Sequence[Parameters], validation: Rows | None = None) -> list[Any]:
        """Estimators that stop early watch `validation`, and keep every round that they ran."""
        estimators = [self.recipe.estimator(one, self.encoder, False) for one in settings]
        watching = [one for one in estimators if validation and stops_early(one)]
        if validation and self.recipe.entry.imbalance:
            validation = with_class_weights(validation)
        rows = self._rebalanced()
        for estimator in watching:
            estimator.fit(*rows, **{"validation": validation})
        others = [one for one in estimators if one not in watching]
        self.recipe.estimator_class.fit_together(others, *rows)
        return estimators

    def _rebalanced(self) -> Rows:
        coded = self.encoder.layout()["categorical_features"] or []
        return rebalance(self.rows, self.recipe.entry.imbalance, coded, self.recipe.seed)


def stops_early(estimator: Estimator) -> bool:
    return bool(getattr(estimator, "early_stopping", False))
