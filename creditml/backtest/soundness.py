"""Checks on a pipeline that came from a file, once each of its parts has checked its own arrays."""

from numbers import Real
from typing import get_args

import numpy as np

from creditml.backtest.baseline import check_baseline
from creditml.backtest.pipeline import Cutoff, Members, Pipeline
from creditml.backtest.record_shape import is_format, record_faults
from creditml.data.schema import FeatureType, Schema, SourceType
from creditml.errors import CreditmlError
from creditml.features.categories import BLANK, Categories
from creditml.features.encoder import Column, Columns
from creditml.kernels.arrays import Ints
from creditml.models.base import Classifier
from creditml.models.calibration import Calibration
from creditml.models.kinds import KINDS
from creditml.tasks import TASKS


def check_pipeline(pipeline: Pipeline, is_companion: bool = False) -> None:
    """Raise unless the parts fit together, and a trial on made-up rows gives usable predictions."""
    encoder, schema = pipeline.encoder, pipeline.schema
    members = encoder.pipelines if isinstance(encoder, Members) else []
    for member in members:
        check_pipeline(member, is_companion)
    for companion in pipeline.companions.values():
        check_pipeline(companion, True)
    verdicts = {
        "name": isinstance(pipeline.name, str),
        "task": pipeline.task in TASKS,
        "record": isinstance(pipeline.record, dict) and not record_faults(pipeline.record),
        "list of members": bool(members) == KINDS[pipeline.kind].blends,
        "schema": set(schema.features.values()) <= set(get_args(FeatureType))
        and set(schema.operands.values()) <= set(get_args(SourceType))
        and all(isinstance(sql, str) for sql in schema.derive.values())
        and all(map(is_format, schema.formats.values()))
        and bool(schema.sources()),
        "estimator": is_companion or pipeline.task == "returns" or _gives_probabilities(pipeline),
        "calibration": _is_rising(pipeline.calibration),
        "cut-off": pipeline.cutoff is None or _is_usable(pipeline.cutoff, schema),
    }
    for name, is_valid in verdicts.items():
        if not is_valid:
            raise CreditmlError(f"its {name} is not valid")
    if pipeline.baseline is not None:
        check_baseline(encoder.steps, pipeline.baseline)
    with np.errstate(all="ignore"):
        predictions = pipeline.predict(*trial_rows(pipeline))
    most = 0.5 if isinstance(pipeline.estimator, Classifier) else np.finfo(float).max
    if not np.all(np.abs(predictions - 0.5) <= most):
        raise CreditmlError(f"in a trial, its model {pipeline.name!r} predicts {predictions[0]}")


def trial_rows(pipeline: Pipeline) -> tuple[Columns, Ints]:
    """Two rows that every model takes, even a column that must be a probability."""
    kinds: dict[str, Column] = {
        "number": np.array([0.25, 0.5]),
        "category": Categories(np.zeros(2, np.int32), [BLANK]),
    }
    return {name: kinds[kind] for name, kind in pipeline.schema.features.items()}, np.arange(2)


def _gives_probabilities(pipeline: Pipeline) -> bool:
    estimator = pipeline.estimator
    bounded = isinstance(estimator, Classifier) or getattr(estimator, "clip", False)
    return bool(bounded) or pipeline.calibration.method != "none"


def _is_rising(calibration: Calibration) -> bool:
    knots, levels = calibration.knots, calibration.levels
    if calibration.method == "isotonic":
        shaped = knots.ndim == 1 and knots.shape == levels.shape
        rising = shaped and np.all(np.diff(knots) >= 0) and np.all(np.diff(levels) >= -1e-12)
        return bool(rising and 0 <= levels[0] <= levels[-1] <= 1)
    if calibration.method in ("platt", "logit"):
        return bool(levels.shape == (2,) and np.isfinite(levels).all() and levels[1] > 0)
    return calibration.method == "none"


def _is_usable(cutoff: Cutoff, schema: Schema) -> bool:
    if not (isinstance(cutoff, Cutoff) and set(cutoff.columns()) <= schema.features.keys()):
        return False
    cost_types = Real | str if cutoff.z is None else Real | str | None
    costs = cutoff.margin, cutoff.lgd
    return isinstance(cutoff.z, Real | None) and all(isinstance(one, cost_types) for one in costs)
