"""The master scale: which grade each loan has, and the periods that grades are tested in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from creditml.backtest.engine import Results
from creditml.evaluation.cells import edges_reached
from creditml.evaluation.quantiles import distribution, rounded
from creditml.features.categories import Categories
from creditml.kernels.arrays import Floats, Ints
from creditml.loans.lending import SCALE
from creditml.loans.vintages import cohorts
from creditml.scenario.loans import LoanScenario, Validation

Parts = dict[str, slice | Ints]  # Places among the tested rows, by period. `all` comes first.


@dataclass(frozen=True)
class Grading:
    """Grades from the safest up, counted from 0: by each one's lowest PD, or as in the data."""

    results: Results
    parts: Parts
    limits: Floats  # The scale that the model files hold.
    by_period: dict[str, Floats] | None = None  # Where each fold has a scale of its own.
    given: Categories | None = None

    @classmethod
    def of(cls, scenario: LoanScenario, results: Results) -> "Grading":
        """A number of grades cuts PDs into equal parts, with no sight of a tested outcome."""
        grades, parts = (scenario.validation or Validation()).grades, _parts(scenario, results)
        if not isinstance(grades, int):
            return cls(results, parts, SCALE if grades is None else np.array(grades))

        def cut(rows: Ints, predictions: Floats) -> Floats:
            spread = distribution(predictions, results.sample.weight[rows])
            return np.unique([0.0, *rounded(spread.edges(grades))])

        tracks = list(results.tracks.values())
        first, last = tracks[0], tracks[-1]  # The last is `selected`, which has no hindsight.
        if scenario.scheme in ("walk_forward", "holdout"):  # No later period tests these rows.
            return cls(results, parts, cut(last.fits[0].inner_rows, last.fits[0].inner_predictions))
        if scenario.pds_are_given:  # They were fitted to none of these outcomes.
            return cls(results, parts, cut(results.tested, first.predictions))
        *folds, final = (
            cut(fit.inner_rows, fit.inner_predictions) for fit in (*last.fits, last.final)
        )
        return cls(results, parts, final, dict(zip(list(parts)[1:], folds, strict=True)))

    @classmethod
    def of_column(
        cls, scenario: LoanScenario, results: Results, column: Categories, champion: str
    ) -> "Grading":
        """The column's grades, in the order of their mean PD."""
        codes, count = column.codes[results.tested], len(column.labels)
        total = np.bincount(codes, results.tracks[champion].predictions, count)
        order = np.argsort(total / np.maximum(np.bincount(codes, None, count), 1), kind="stable")
        places = np.argsort(order).astype(np.int32)[column.codes]
        given = Categories(places, [column.labels[at] for at in order])
        return cls(results, _parts(scenario, results), np.full(count, np.nan), given=given)

    @property
    def count(self) -> int:
        return max(map(len, self._scales("all")))

    def of_rows(self, period: str, rows: Ints, predictions: Floats) -> Ints:
        """The grades of rows of the sample, on the scale of one period."""
        if self.given:
            return self.given.codes[rows].astype(np.int64)
        return edges_reached(predictions, self._scales(period)[0][1:])

    def of_tested(self, predictions: Floats) -> Ints:
        tested = self.results.tested
        if self.by_period is None:
            return self.of_rows("all", tested, predictions)
        parts = {period: self.parts[period] for period in self.by_period}
        return np.concatenate(
            [self.of_rows(name, tested[part], predictions[part]) for name, part in parts.items()]
        )

    def describe(self, period: str, grades: Ints) -> dict[str, Any]:
        """Their names and limits. Pooled over several scales, the limits are the widest."""
        if self.given:
            names, unknown = [self.given.labels[grade] for grade in grades], grades * np.nan
            return {"grade": names, "pd_from": unknown, "pd_to": unknown}
        ends = np.array(
            [np.append(own, np.ones(self.count + 1 - len(own))) for own in self._scales(period)]
        )
        lowest, highest = ends.min(axis=0)[grades], ends.max(axis=0)[grades + 1]
        return {"grade": grades + 1, "pd_from": lowest, "pd_to": highest}

    def _scales(self, period: str) -> list[Floats]:
        if self.by_period is None:
            return [self.limits]
        return list(self.by_period.values()) if period == "all" else [self.by_period[period]]


def _parts(scenario: LoanScenario, results: Results) -> Parts:
    """Folds say nothing about PDs that were made elsewhere, so those go by their dates."""
    if not scenario.pds_are_given or scenario.point_in_time:
        return {**results.parts}
    dates = results.sample.dates
    return {"all": slice(None), **({} if dates is None else cohorts(dates[results.tested]))}
