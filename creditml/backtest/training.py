"""Training one model on one set of rows: tune on inner predictions, refit, calibrate.

Nothing here is given a test row, so nothing that is learned can depend on one.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from creditml.backtest.pipeline import Pipeline
from creditml.backtest.recipe import Recipe
from creditml.backtest.sample import Sample
from creditml.evaluation.splitters import Split
from creditml.features.encoder import Encoder, fit_encoder
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.threads import parallel_map
from creditml.models.calibration import fit_calibration
from creditml.models.kind import Parameters
from creditml.selection.grid import best_round_count

Item = TypeVar("Item")
Result = TypeVar("Result")
_CELLS_SIDE_BY_SIDE = 4_000_000


class Trial(NamedTuple):
    parameters: Parameters
    inner_loss: float


@dataclass(frozen=True)
class Fit:
    pipeline: Pipeline
    trials: list[Trial]
    chosen: int  # Among the trials.
    inner_rows: Ints
    inner_predictions: Floats  # Calibrated.
    inner_loss: float
    fitted: Floats  # The predictions for the training rows themselves.


class _Encoded(NamedTuple):
    encoder: Encoder
    matrix: Floats
    target: Floats
    weight: Floats  # With a mean of 1, so that penalties mean the same whatever its unit.


def each(function: Callable[[Item], Result], items: Iterable[Item], sample: Sample) -> list[Result]:
    """Small fits run side by side. Large ones take turns, to bound memory, and share the cores."""
    if len(sample.row) * len(sample.columns) <= _CELLS_SIDE_BY_SIDE:
        return parallel_map(function, items)
    return [function(item) for item in items]


def train(recipe: Recipe, sample: Sample, rows: Ints, inner: float | None, statistics: bool) -> Fit:
    """`statistics` asks the refit for its standard errors and the like."""
    task = recipe.task
    splits = task.inner_splits(sample, rows, inner, recipe.seed)
    inner_rows = np.concatenate([split.test for split in splits])
    candidates = recipe.candidates(task.size(sample, rows))
    folds = each(lambda split: _fit_fold(recipe, sample, split, candidates), splits, sample)
    trials: list[Trial] = []
    for place, parameters in enumerate(candidates):
        estimators = [fitted[place] for fitted, _ in folds]
        parameters = parameters | _settle_rounds(estimators, splits, sample)
        predictions = np.concatenate(
            [
                estimator.forecast(held)
                for estimator, (_, held) in zip(estimators, folds, strict=True)
            ]
        )
        loss = task.loss(predictions, sample, inner_rows)
        if all(loss < trial.inner_loss for trial in trials):
            chosen, best = place, predictions
        trials.append(Trial(parameters, loss))
    del folds, estimators

    encoded = _encode(recipe, sample, rows)
    estimator = recipe.estimator(trials[chosen].parameters, encoded.encoder, statistics)
    extras = {"groups": sample.groups_of(rows)} if estimator.takes_groups else {}
    estimator.fit(encoded.matrix, encoded.target, encoded.weight, **extras)
    outcomes = sample.target[inner_rows], sample.weight[inner_rows]
    calibration = fit_calibration(recipe.calibration, best, *outcomes)
    entry = recipe.entry
    pipeline = Pipeline(
        entry.name, task.name, entry.kind, recipe.schema, encoded.encoder, estimator, calibration
    )
    return Fit(
        pipeline=pipeline,
        trials=trials,
        chosen=chosen,
        inner_rows=inner_rows,
        inner_predictions=calibration(best),
        inner_loss=task.loss(_cross_calibrated(recipe, best, *outcomes), sample, inner_rows),
        fitted=pipeline.predict_matrix(encoded.matrix),
    )


def _encode(recipe: Recipe, sample: Sample, rows: Ints) -> _Encoded:
    columns = {name: sample.columns[name] for name in recipe.schema.features}
    target, weight = sample.target[rows], sample.weight[rows]
    weight = weight / weight.mean()
    encoder = fit_encoder(recipe.style, columns, rows, target, weight, sample.groups_of(rows))
    return _Encoded(encoder, encoder.transform(columns, rows), target, weight)


def _fit_fold(
    recipe: Recipe, sample: Sample, split: Split, candidates: list[Parameters]
) -> tuple[list[Any], Floats]:
    """Every candidate, fitted on the split's training rows, and the matrix of its test rows."""
    encoder, matrix, target, weight = _encode(recipe, sample, split.train)
    held = encoder.transform(sample.columns, split.test)
    fitted = []
    for parameters in candidates:
        estimator, extras = recipe.estimator(parameters, encoder, statistics=False), {}
        if getattr(estimator, "early_stopping", False):
            extras["validation"] = held, sample.target[split.test], sample.weight[split.test]
        fitted.append(estimator.fit(matrix, target, weight, **extras))
    return fitted, held


def _settle_rounds(estimators: list[Any], splits: list[Split], sample: Sample) -> Parameters:
    """Cut the folds' estimators to one number of rounds, and return the refit's parameters."""
    if not getattr(estimators[0], "early_stopping", False):
        return {}
    count = best_round_count(
        [estimator.validation_loss_ for estimator in estimators],
        [sample.weight[split.test].sum() for split in splits],
    )
    for estimator in estimators:
        estimator.keep_rounds(count)
    return {"early_stopping": False, estimators[0].rounds_parameter: count}


def _cross_calibrated(
    recipe: Recipe, predictions: Floats, target: Floats, weight: Floats
) -> Floats:
    """Each fifth calibrated on the rest, or calibration would flatter a model's inner loss."""
    if recipe.calibration == "none":
        return predictions
    calibrated, fifths = np.empty(len(predictions)), np.arange(len(predictions)) % 5
    for fifth in np.unique(fifths):
        rest = fifths != fifth
        fit = fit_calibration(recipe.calibration, predictions[rest], target[rest], weight[rest])
        calibrated[~rest] = fit(predictions[~rest])
    return calibrated
