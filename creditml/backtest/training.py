"""Training one model on one set of rows: tune on inner predictions, refit, calibrate.

Nothing here is given a test row, so nothing that is learned can depend on one.
"""

from dataclasses import dataclass

from creditml.backtest.fitting import Encoded
from creditml.backtest.pipeline import Pipeline
from creditml.backtest.recipe import Recipe
from creditml.backtest.sample import Sample
from creditml.backtest.tuning import tune
from creditml.kernels.arrays import Floats, Ints
from creditml.models.calibration import fit_calibration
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
    fitted: Floats  # The predictions for the training rows themselves.

    @property
    def inner_loss(self) -> float:
        return self.trials[self.chosen].loss


def train(recipe: Recipe, sample: Sample, rows: Ints, inner: Inner, statistics: bool) -> Fit:
    """`statistics` asks the refit for its standard errors and the like."""
    recipe, trials, chosen, inner_rows, predictions = tune(recipe, sample, rows, inner)
    encoded, entry = Encoded.of(recipe, sample, rows), recipe.entry
    estimator = encoded.fit(trials[chosen].parameters, statistics)
    outcomes = sample.target[inner_rows], sample.weight[inner_rows]
    calibration = fit_calibration(recipe.calibration, predictions, *outcomes)
    pipeline = Pipeline(
        entry.name, recipe.task.name, entry.kind, recipe.schema, encoded.encoder, estimator,
        calibration,
    )  # fmt: skip
    fitted = pipeline.predict_matrix(encoded.rows.features)
    return Fit(recipe, pipeline, trials, chosen, inner_rows, calibration(predictions), fitted)
