"""The bias-variance diagnostics of a final fit, for the models that ask for them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from creditml.backtest.fitting import Encoded
from creditml.backtest.sample import Sample
from creditml.backtest.training import Fit
from creditml.kernels.arrays import Ints
from creditml.models.base import Estimator, Forecaster
from creditml.models.kind import Parameters
from creditml.selection.diagnostics import bias_variance, complexity_curve, learning_curve
from creditml.selection.study import Study

_DRAWS = 20


def diagnose(fit: Fit, sample: Sample) -> dict[str, pl.DataFrame]:
    """Every refit learns its transforms again. Calibration is the final one throughout."""
    recipe, everyone = fit.recipe, np.arange(len(sample.row))

    def learn(settings: Sequence[Parameters], rows: Ints) -> list[Forecaster]:
        encoded = Encoded.of(recipe, sample, rows)

        def forecaster(estimator: Estimator) -> Forecaster:
            return lambda rows: fit.pipeline.calibration(estimator.forecast(encoded.matrix(rows)))

        return [forecaster(estimator) for estimator in encoded.fit_all(settings)]

    binary, columns = recipe.task.outcome == "binary", len(recipe.schema.features)
    study = Study(learn, sample.target, sample.weight, sample.groups, binary, columns, recipe.seed)
    splits = recipe.task.inner_splits(sample, everyone, None, recipe.seed)
    chosen = fit.trials[fit.chosen].parameters
    return {
        "complexity": complexity_curve(study, [trial.parameters for trial in fit.trials], splits),
        "learning_curve": learning_curve(study, splits=splits, **chosen),
        "bias_variance": bias_variance(study, _DRAWS, **chosen),
    }
