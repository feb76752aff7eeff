"""A fitted model, from input columns to decision. The backtest and scoring both call it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from creditml.backtest.baseline import Baseline
from creditml.data.schema import Schema
from creditml.errors import CreditmlError
from creditml.evaluation.thresholds import break_even
from creditml.features.encoder import Columns, Encoder, Step
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.threads import spans
from creditml.models.base import Estimator, Label
from creditml.models.calibration import Calibration

_CELLS_AT_ONCE = 2**23  # Bounds the memory of a prediction.


@dataclass(frozen=True)
class Cutoff:
    """One Z for all loans, or else each loan's break-even, from numbers or named columns."""

    rule: str
    z: float | None
    margin: float | str | None = None
    lgd: float | str | None = None

    def columns(self) -> list[str]:
        return [cost for cost in (self.margin, self.lgd) if isinstance(cost, str)]

    def of_rows(self, costs: dict[str, Floats], count: int) -> Floats:
        """Each row's Z. `costs` has the values of `columns()`."""
        if self.z is not None:
            return np.full(count, self.z)
        margin, lgd = (
            costs[cost] if isinstance(cost, str) else np.full(count, cost)
            for cost in (self.margin, self.lgd)
        )
        return break_even(margin, lgd)


@dataclass(frozen=True)
class Pipeline:
    name: str
    task: str
    kind: str
    schema: Schema
    encoder: "Encoder | Members"
    estimator: Estimator
    calibration: Calibration
    cutoff: Cutoff | None = None
    record: dict[str, Any] = field(default_factory=dict)  # What it was trained on, for people.
    # Further models that a task scores beside this one, by role. `schema` covers their features.
    companions: dict[str, "Pipeline"] = field(default_factory=dict)
    baseline: Baseline | None = None  # For reasons. A blend has none, nor a period's model.

    def predict(self, columns: Columns, rows: Ints) -> Floats:
        """The predictions for the ascending `rows`, each independent of the others."""
        predictions = np.empty(len(rows))
        for start, stop in spans(len(rows), max(1, _CELLS_AT_ONCE // self.encoder.width)):
            matrix = self.encoder.transform(columns, rows[start:stop])
            with naming_model(self.name):
                predictions[start:stop] = self.predict_matrix(matrix)
        return predictions

    def predict_matrix(self, matrix: Floats) -> Floats:
        predictions = self.calibration(self.estimator.forecast(matrix))
        if np.isnan(predictions).any():
            raise CreditmlError(
                "a prediction is not a number. Cap extreme values, or replace a damaged model file."
            )
        return predictions

    def labels(self) -> list[Label]:
        return [Label(*output) for output in self.encoder.outputs()]


@dataclass(frozen=True)
class Members:
    """What a blend has in place of transforms: its columns are other pipelines' predictions."""

    pipelines: list[Pipeline]

    @property
    def width(self) -> int:
        return len(self.pipelines)

    @property
    def steps(self) -> list[Step]:
        return [step for pipeline in self.pipelines for step in pipeline.encoder.steps]

    def transform(self, columns: Columns, rows: Ints) -> Floats:
        return np.array([pipeline.predict(columns, rows) for pipeline in self.pipelines]).T

    def outputs(self) -> list[tuple[str, list[str]]]:
        return [(pipeline.name, []) for pipeline in self.pipelines]


@contextmanager
def naming_model(name: str) -> Iterator[None]:
    """Say which model an error came from."""
    try:
        yield
    except CreditmlError as error:
        raise CreditmlError(f"Model {name!r}: {error}") from None
