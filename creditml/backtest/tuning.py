"""Choosing a recipe's features and parameters, on predictions within its training rows."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from creditml.backtest.fitting import Encoded, each, stops_early
from creditml.backtest.recipe import Recipe
from creditml.backtest.sample import Sample
from creditml.errors import CreditmlError
from creditml.evaluation.splitters import Split
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.kernels.threads import spans
from creditml.models.base import Rows
from creditml.models.calibration import fit_calibration
from creditml.models.kind import Parameters
from creditml.scenario.sections import Inner
from creditml.selection.grid import best_round_count, grid_points
from creditml.selection.search import Trial, evolve_subsets, explore

_SETTINGS_AT_ONCE = 12  # Their estimators are all in memory, for every fold.


class Tuned(NamedTuple):
    recipe: Recipe  # Over the features that were kept.
    trials: list[Trial]
    chosen: int
    rows: Ints  # Those that have inner predictions.
    predictions: Floats  # Of the chosen trial, before calibration.


def tune(recipe: Recipe, sample: Sample, rows: Ints, inner: Inner) -> Tuned:
    entry, size = recipe.entry, recipe.size(sample, rows)
    grid = recipe.grid(size)
    if not (grid or entry.search_features or recipe.task.reads_inner):
        settings = recipe.parameters(size, {})
        stops = settings.get("early_stopping", recipe.default("early_stopping"))
        if not stops and recipe.calibration == "none":
            return Tuned(recipe, [Trial(settings, math.nan)], 0, rows[:0], np.empty(0))
    judge = _Judge(recipe, sample, rows, inner)
    if entry.search_features:
        names = list(recipe.schema.features)
        middle = grid_points({name: [values[len(values) // 2]] for name, values in grid.items()})

        def loss(kept: Flags) -> float:
            narrowed = recipe.only(list(compress(names, kept)))
            return judge.trials(narrowed, [recipe.parameters(size, *middle)])[0][0].loss

        subsets, losses = evolve_subsets(len(names), loss, entry.search_budget, recipe.seed)
        recipe = recipe.only(list(compress(names, subsets[losses.argmin()])))

    trials: list[Trial] = []
    best: list[tuple[int, Floats]] = []

    def evaluate(points: list[Parameters]) -> list[float]:
        for start, stop in spans(len(points), _SETTINGS_AT_ONCE):
            settings = [recipe.parameters(size, point) for point in points[start:stop]]
            for trial, predictions in judge.trials(recipe, settings):
                if all(trial.loss < earlier.loss for earlier in trials):
                    best[:] = [(len(trials), predictions)]
                trials.append(trial)
        return [trial.loss for trial in trials[-len(points) :]]

    explore(grid, evaluate, entry.search_method or "grid", entry.search_budget, recipe.seed)
    ((chosen, predictions),) = best
    return Tuned(recipe, trials, chosen, judge.tested, predictions)


def fifths(rows: Ints, target: Floats) -> list[Flags]:
    """Parts of the inner predictions, each with its share of every outcome and a row's repeats."""
    distinct = np.flatnonzero(np.bincount(rows))
    part_of_row = np.empty(distinct[-1] + 1, np.int8)
    part_of_row[distinct[np.argsort(target[distinct], kind="stable")]] = (
        np.arange(len(distinct)) % 5
    )
    parts = part_of_row[rows]
    return [parts == part for part in range(min(5, len(distinct)))]


class _Judge:
    """Gives settings their inner predictions and their loss."""

    def __init__(self, recipe: Recipe, sample: Sample, rows: Ints, inner: Inner) -> None:
        self._recipe, self._sample, self._rows, self._inner = recipe, sample, rows, inner
        self._by_row = inner == "leave_one_out" and sample.groups is None
        self._made: list[Split] = []
        self.tested = rows if self._by_row else np.concatenate([one.test for one in self.splits])
        self._fifths = [] if recipe.calibration == "none" else fifths(self.tested, sample.target)

    @property
    def splits(self) -> list[Split]:
        """Made on demand, since leave-one-out in closed form needs none, on any number of rows."""
        task, seed = self._recipe.task, self._recipe.seed
        self._made = self._made or task.inner_splits(self._sample, self._rows, self._inner, seed)
        return self._made

    def trials(self, recipe: Recipe, settings: Sequence[Parameters]) -> list[tuple[Trial, Floats]]:
        outcomes = self._in_closed_form(recipe, settings) or self._by_refitting(recipe, settings)
        return [(Trial(used, self._loss(forecasts)), forecasts) for used, forecasts in outcomes]

    def _in_closed_form(
        self, recipe: Recipe, settings: Sequence[Parameters]
    ) -> list[tuple[Parameters, Floats]] | None:
        """Leave-one-out from one fit. Transforms see every row, so they must not see outcomes."""
        if self._inner != "leave_one_out":
            return None
        encoded = Encoded.of(recipe, self._sample, self._rows)
        estimators = [recipe.estimator(one, encoded.encoder, False) for one in settings]
        if any(map(stops_early, estimators)):
            raise CreditmlError(
                'backtest.inner = "leave_one_out" leaves too few rows to stop early on. '
                f"Set {estimators[0].rounds_parameter}, or give a number of folds."
            )
        evidence = "woe" in (recipe.style.transform, recipe.style.categories)
        if not self._by_row or recipe.entry.imbalance or evidence or recipe.style.components:
            return None
        outcomes = []
        for setting, estimator in zip(settings, estimators, strict=True):
            if (forecasts := estimator.leave_one_out(*encoded.rows)) is None:
                return None
            outcomes.append((setting, forecasts))
        return outcomes

    def _by_refitting(
        self, recipe: Recipe, settings: Sequence[Parameters]
    ) -> list[tuple[Parameters, Floats]]:
        sample = self._sample

        def fit(split: Split) -> tuple[list[Any], Floats]:
            encoded, test = Encoded.of(recipe, sample, split.train), split.test
            held = Rows(encoded.matrix(test), recipe.target(sample)[test], sample.weight[test])
            return encoded.fit_all(settings, held), held.features

        fitted, matrices = zip(*each(fit, self.splits, sample), strict=True)
        outcomes = []
        for setting, estimators in zip(settings, zip(*fitted, strict=True), strict=True):
            used = setting | self._settle_rounds(estimators)
            forecasts = [one.forecast(held) for one, held in zip(estimators, matrices, strict=True)]
            outcomes.append((used, np.concatenate(forecasts)))
        return outcomes

    def _settle_rounds(self, estimators: Sequence[Any]) -> Parameters:
        """Cut the folds' estimators to one number of rounds, and return the refit's parameters."""
        if not stops_early(estimators[0]):
            return {}
        count = best_round_count(
            [estimator.validation_loss_ for estimator in estimators],
            [self._sample.weight[split.test].sum() for split in self.splits],
        )
        for estimator in estimators:
            estimator.keep_rounds(count)
        return {"early_stopping": False, estimators[0].rounds_parameter: count}

    def _loss(self, predictions: Floats) -> float:
        """Each fifth is calibrated on the rest, or calibration would flatter a model's loss."""
        recipe, sample, rows = self._recipe, self._sample, self.tested
        if recipe.calibration != "none":
            raw, predictions = predictions, np.empty(len(rows))
            for fifth in self._fifths:
                outcomes = sample.target[rows[~fifth]], sample.weight[rows[~fifth]]
                calibration = fit_calibration(recipe.calibration, raw[~fifth], *outcomes)
                predictions[fifth] = calibration(raw[fifth])
        return recipe.task.loss(predictions, sample, rows)
