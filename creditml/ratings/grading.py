"""The implied rating: the ordinal SVM's notch, on the side that the probability gives."""

from dataclasses import replace

import numpy as np

from creditml.backtest.pipeline import Pipeline
from creditml.features.encoder import Columns
from creditml.kernels.arrays import Floats, Ints
from creditml.models.calibration import Calibration
from creditml.ratings.scales import above_boundary

ORDINAL = "ordinal"  # The role of the ordinal SVM among a pipeline's companions.


def grade_scores(ordinal: Pipeline, columns: Columns, rows: Ints) -> Floats:
    """The forecasts of an ordinal model, on the scale of `above_boundary`."""
    return replace(ordinal, calibration=Calibration()).predict(columns, rows)


def implied_notches(scores: Floats, probability: Floats, known: Ints) -> Ints:
    """The nearest of the `known` notches, investment grade where the probability is 0.5 or more.

    So a file of whole letter grades gives whole letter grades.
    """
    known = np.unique(known)[::-1]
    levels = above_boundary(known)
    places = np.searchsorted((levels[:-1] + levels[1:]) / 2, scores)
    first = np.count_nonzero(levels < 0)  # The lowest investment grade.
    return known[np.where(probability >= 0.5, places.clip(min=first), places.clip(max=first - 1))]


def rate(pipeline: Pipeline, columns: Columns, rows: Ints, probability: Floats) -> Ints:
    """The implied notches of a final pipeline, which carries the ordinal SVM or is it."""
    scores = grade_scores(pipeline.companions.get(ORDINAL, pipeline), columns, rows)
    return implied_notches(scores, probability, np.array(pipeline.record["notches"]))
