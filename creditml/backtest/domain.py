"""What a run needs from a task. Its module `domain` has `default_models()` and `prepare`."""

from typing import Any, NamedTuple, Protocol

import polars as pl

from creditml.backtest.engine import Results
from creditml.backtest.leakage.audit import Audit
from creditml.backtest.pipeline import Pipeline
from creditml.backtest.sample import Sample
from creditml.backtest.task import Task


class Assessment(NamedTuple):
    tables: dict[str, pl.DataFrame]  # `predictions` and `metrics` among them.
    pipelines: dict[str, Pipeline]  # The final fits, ready to decide.
    notes: list[str]
    counts: dict[str, int]  # More entries for the record's `rows`.
    record: dict[str, Any]


class Book(Protocol):
    """What `prepare(scenario, table)` returns. It holds no reference to the table."""

    @property
    def task(self) -> Task: ...

    @property
    def sample(self) -> Sample: ...

    @property
    def audit(self) -> Audit: ...

    def assess(self, results: Results, champion: str) -> Assessment: ...
