"""Does a model err from being too simple, too flexible, or short of rows?"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from creditml.errors import CreditmlError
from creditml.evaluation.splitters import Split
from creditml.kernels.arrays import Floats
from creditml.models.kind import Parameters
from creditml.selection.grid import Grid, grid_points
from creditml.selection.study import Study

_SHARES = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
_LEAST_ROWS = 5  # Of each class.


def complexity_curve(
    study: Study, settings: Grid | Sequence[Parameters], splits: Sequence[Split] | None = None
) -> pl.DataFrame:
    """The training and the validation loss of each setting, or of each point of a grid."""
    points = list(settings) if isinstance(settings, Sequence) else grid_points(settings)
    training, validation = _both_losses(study, points, splits or study.folds())
    named = [json.dumps(point, default=str) for point in points]
    return pl.DataFrame(
        {"parameters": named, "train_loss": training, "validation_loss": validation}
    )


def learning_curve(
    study: Study,
    shares: Sequence[float] = _SHARES,
    splits: Sequence[Split] | None = None,
    **parameters: Any,
) -> pl.DataFrame:
    """Both losses when only a share of the training rows is used. The validation rows stay.

    A share that leaves fewer than five rows of a class is passed over.
    """
    splits, turns, rows = splits or study.folds(), study.turns(), []
    places = [np.unique(turns[split.train], return_inverse=True)[1] for split in splits]
    for share in shares:
        smaller = [
            Split(train[np.floor((place + 1) * share) > np.floor(place * share)], test)
            for (train, test), place in zip(splits, places, strict=True)
        ]
        if min(_rarer_rows(study, split) for split in smaller) >= _LEAST_ROWS:
            training, validation = _both_losses(study, [parameters], smaller)
            size = round(np.mean([len(split.train) for split in smaller]))
            rows.append((size, training[0], validation[0]))
    schema = {"rows": pl.Int64, "train_loss": pl.Float64, "validation_loss": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def bias_variance(study: Study, draws: int = 50, **parameters: Any) -> pl.DataFrame:
    """The squared error out of bootstrap (for two classes, the Brier score), in two parts.

    `variance` is how much a row's forecast moves between draws. The rest is the squared bias plus
    the noise, which data with one outcome for each row cannot tell apart.
    """
    _, _, means, variances = study.validate(study.bootstrap(draws), **parameters)
    seen = ~np.isnan(variances)
    if not seen.any():
        raise CreditmlError(f"draws is {draws}, and no row was left out twice. Raise it.")
    counts = np.bincount(
        np.concatenate([split.test for split in study.bootstrap(draws)]), minlength=len(seen)
    )
    # A mean of few forecasts still holds some of their variance, which is no bias.
    bias = (means - study.target)[seen] ** 2 - variances[seen] / counts[seen]
    bias, variance = np.average([bias, variances[seen]], axis=1, weights=study.weight[seen])
    return pl.DataFrame(
        {"squared_error": bias + variance, "bias_and_noise": bias, "variance": variance}
    )


def _both_losses(study: Study, settings: Sequence[Parameters], splits: Sequence[Split]) -> Floats:
    """2 x settings: the pooled losses on the training rows and on the test rows."""

    def judge(split: Split) -> list[list[float]]:
        forecasters = study.learn(settings, split.train)
        return [[study.total_loss(each(rows), rows) for each in forecasters] for rows in split]

    weights = [[[study.weight[rows].sum()] for rows in split] for split in splits]
    return np.divide(np.sum(list(study.over(judge, splits)), axis=0), np.sum(weights, axis=0))


def _rarer_rows(study: Study, split: Split) -> int:
    events = int(np.count_nonzero(study.target[split.train]))
    return min(events, len(split.train) - events) if study.binary else len(split.train)
