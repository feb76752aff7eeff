"""Training a blend, on its members' inner predictions."""

import numpy as np

from creditml.backtest.pipeline import Members, Pipeline
from creditml.backtest.recipe import Recipe
from creditml.backtest.sample import Sample
from creditml.backtest.training import Fit
from creditml.backtest.tuning import fifths
from creditml.kernels.arrays import Flags
from creditml.models.base import Estimator
from creditml.models.calibration import Calibration
from creditml.selection.search import Trial


def blend(recipe: Recipe, sample: Sample, members: list[Fit]) -> Fit:
    """The members were trained on the same rows, and so on the same inner splits."""
    rows, entry = members[0].inner_rows, recipe.entry
    forecasts = np.array([member.inner_predictions for member in members]).T

    def fit(part: Flags | slice) -> Estimator:
        estimator = recipe.estimator_class(**entry.parameters)
        return estimator.fit(forecasts[part], sample.target[rows[part]], sample.weight[rows[part]])

    # Each fifth is blended by weights from the rest, or they would flatter the inner loss.
    predictions = np.empty(len(rows))
    for fifth in fifths(rows, sample.target):
        predictions[fifth] = fit(~fifth).forecast(forecasts[fifth])
    trial = Trial(entry.parameters, recipe.task.loss(predictions, sample, rows))

    pipelines = [member.pipeline for member in members]
    schema = sample.schema.only({name: None for one in pipelines for name in one.schema.features})
    pipeline = Pipeline(
        entry.name, recipe.task.name, entry.kind, schema, Members(pipelines), fit(slice(None)),
        Calibration(),
    )  # fmt: skip
    fitted = pipeline.predict_matrix(np.array([member.fitted for member in members]).T)
    return Fit(recipe, pipeline, [trial], 0, rows, predictions, fitted)
