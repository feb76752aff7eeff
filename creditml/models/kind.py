"""What the engine must know to run an estimator from a scenario."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from creditml.models.base import Estimator

Outcome = Literal["binary", "continuous"]
Parameters = dict[str, Any]


class Size(NamedTuple):
    """How much there is to learn from."""

    rows: int
    events: int  # The rarer class; for a continuous target, the rows.
    columns: int
    spread: float  # The target's standard deviation.
    ordinal: bool = False  # The target is a grade.


@dataclass(frozen=True)
class Kind:
    estimators: Mapping[Outcome, type[Estimator]]
    transform: Literal["none", "standard", "minmax", "rank", "woe"] = "none"
    # Parameters that suit the data, given those that the scenario sets.
    settings: Callable[[Size, Parameters], Parameters] = lambda size, given: {}
    # The grid that is searched when the scenario sets no parameter.
    search: Callable[[Size], dict[str, list[Any]]] = lambda size: {}
    # What is learned from the inner predictions, unless the scenario says. "logit" is for a
    # classifier that forecasts a score, given `probability=False`.
    calibration: Literal["none", "platt", "logit"] = "none"
    # How much a reader must take in to follow one forecast, from 1 to 4. It is a judgement.
    opacity: int = 4
    # It scores its own training rows more boldly than new ones.
    recalls_rows: bool = False
    # Its model file holds training rows.
    keeps_rows: bool = False
    # It reads other models' forecasts, and not the features.
    blends: bool = False
    # It reads the one column that the scenario names, and not the features.
    reads_one_column: bool = False
