"""The closer look at the champion, which is the model that a validator signs."""

from dataclasses import dataclass

import polars as pl

from creditml.backtest.engine import Results
from creditml.backtest.sample import Sample
from creditml.evaluation.metrics import Scored
from creditml.features.categories import Categories
from creditml.kernels.arrays import Flags
from creditml.loans import dependence, validation
from creditml.loans.scale import Grading
from creditml.loans.segments import read_grades, read_segments, segments_table
from creditml.scenario.loans import LoanScenario, Validation


@dataclass(frozen=True)
class Breakdowns:
    """The columns of `[validation]`, for each row of the sample."""

    grades: Categories | None
    segments: dict[str, Categories]

    @classmethod
    def of(cls, settings: Validation, frame: pl.DataFrame, sample: Sample) -> "Breakdowns":
        rows, grade = sample.row, settings.grade
        return cls(
            read_grades(frame[grade].gather(rows), rows) if grade else None,
            {name: read_segments(frame[name].gather(rows), rows) for name in settings.segments},
        )


class Review:
    def __init__(
        self, scenario: LoanScenario, results: Results, breakdowns: Breakdowns, champion: str
    ) -> None:
        self._scenario, self._results, self._segments = scenario, results, breakdowns.segments
        self.settings, self.champion = scenario.validation or Validation(), champion
        self.grading = (
            Grading.of_column(scenario, results, breakdowns.grades, champion)
            if breakdowns.grades
            else Grading.of(scenario, results)
        )

    def tables(
        self, name: str, loans: Scored, grades: pl.DataFrame, approved: Flags | None
    ) -> dict[str, pl.DataFrame]:
        """The champion's tests, segments and drivers, and any penalty path that is due."""
        results = self._results
        tables: dict[str, pl.DataFrame] = {}
        track = results.tracks[name]
        pipeline, entry = track.final.pipeline, track.final.recipe.entry
        asked = {"l1", "l2"} & {*(entry.search or ())} or "l1" in entry.parameters
        if name == self.champion or (name in results.models and asked):
            path = dependence.path_table(pipeline, results.sample)
            tables |= {} if path is None else {"penalty_path": path}
        if name != self.champion:
            return tables
        tables["pd_tests"] = validation.tests_table(self._scenario, loans, self.grading, track)
        tables["critical_defaults"] = validation.critical_table(grades)
        if self._segments:
            tables["segments"] = segments_table(loans, results.tested, self._segments, approved)
        if not entry.column:
            tables |= dependence.dependence_tables(pipeline, results.sample)
        return tables
