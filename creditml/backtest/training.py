"""Training one model on one set of rows: tune on inner predictions, refit, calibrate.

Nothing here is given a test row, so nothing that is learned can depend on one.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from creditml.backtest.fitting import Encoded
from creditml.backtest.pipeline import Pipeline
from creditml.backtest.recipe import Recipe
from creditml.backtest.sample import Sample
from creditml.backtest.tuning import tune
from creditml.evaluation.binary import METRICS, Ranked
from creditml.evaluation.metrics import Interval, Scored
from creditml.features.encoder import as_index
from creditml.kernels.arrays import Floats, Ints
from creditml.models.calibration import Calibration, fit_calibration
from creditml.scenario.sections import Inner
from creditml.selection.search import Trial


@dataclass(frozen=True)
class Fit:
    recipe: Recipe
    pipeline: Pipeline
    trials: list[Trial]
    chosen: int  # Among the trials.
    inner_rows: Ints
    inner_predictions: Floats  # Calibrated.
    fitted: Floats  # The predictions for the training rows. Only a final fit keeps them for long.
    training_metrics: dict[str, Interval] = field(default_factory=dict)

    @property
    def inner_loss(self) -> float:
        return self.trials[self.chosen].loss


def train(recipe: Recipe, sample: Sample, rows: Ints, inner: Inner, statistics: bool) -> Fit:
    """`statistics` asks the refit for its standard errors and the like."""
    recipe, trials, chosen, inner_rows, predictions = tune(recipe, sample, rows, inner)
    outcomes = sample.target[inner_rows], sample.weight[inner_rows]
    calibration = fit_calibration(recipe.calibration, predictions, *outcomes)
    pipeline, fitted = _fit(recipe, trials[chosen], calibration, sample, rows, statistics)
    return Fit(recipe, pipeline, trials, chosen, inner_rows, calibration(predictions), fitted)


def refit(earlier: Fit, sample: Sample, rows: Ints) -> Fit:
    """Fit on newer rows, with the settings and the calibration that an earlier period chose."""
    trial, calibration = earlier.trials[earlier.chosen], earlier.pipeline.calibration
    pipeline, fitted = _fit(earlier.recipe, trial, calibration, sample, rows, False)
    return replace(earlier, pipeline=pipeline, fitted=fitted)


def measured(fit: Fit, sample: Sample, rows: Ints, keep_fitted: bool) -> Fit:
    """With the metrics of its training `rows`, which take far less room than their predictions."""
    if not fit.recipe.task.measures_training:
        return fit
    index = as_index(rows)
    scored = Scored(fit.fitted, sample.target[index], sample.weight[index], sample.groups_of(index))
    ranked = Ranked(scored, limits=False)
    metrics = {name: metric(ranked) for name, metric in METRICS.items()}
    return replace(fit, training_metrics=metrics, fitted=fit.fitted if keep_fitted else np.empty(0))


def _fit(
    recipe: Recipe,
    trial: Trial,
    calibration: Calibration,
    sample: Sample,
    rows: Ints,
    statistics: bool,
) -> tuple[Pipeline, Floats]:
    encoded, entry = Encoded.of(recipe, sample, rows), recipe.entry
    estimator = encoded.fit(trial.parameters, statistics)
    pipeline = Pipeline(
        entry.name, recipe.task.name, entry.kind, recipe.schema, encoded.encoder, estimator,
        calibration,
    )  # fmt: skip
    if not (statistics or recipe.task.measures_training):
        return pipeline, np.empty(0)
    return pipeline, pipeline.predict_matrix(encoded.rows.features)
