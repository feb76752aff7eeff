"""How well each model tells investment grade from the rest, and how near its ratings come."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.binary_measures import METRIC_COLUMNS, scored
from creditml.backtest.engine import Results
from creditml.evaluation import binary, metrics
from creditml.evaluation.metrics import Interval, Scored
from creditml.kernels.arrays import Flags, Ints
from creditml.ratings.scales import GRADES, letter_grades

# The shared measures of a 0/1 outcome, under the names that they have here.
RENAMED = {"mean_pd": "mean_p", "default_rate": "investment_grade_rate"}


class Rated(NamedTuple):
    """Tested rows, with the agency's notch and the implied one."""

    scored: Scored
    notches: Ints
    implied: Ints

    def take(self, part: slice | Flags) -> "Rated":
        return Rated(self.scored.take(part), self.notches[part], self.implied[part])

    def share(self, hits: Flags) -> Interval:
        mean = metrics.mean(hits.astype(np.float64), self.scored.weight)
        return mean.share_interval(self.scored.groups)

    def grades_apart(self) -> Ints:
        return np.abs(letter_grades(self.notches) - letter_grades(self.implied))


def accuracy(rows: Rated) -> Interval:
    return rows.share((rows.scored.predictions >= 0.5) == (rows.scored.target > 0))


def notch_error(rows: Rated) -> Interval:
    errors = np.abs(rows.notches - rows.implied) * 1.0
    return metrics.mean(errors, rows.scored.weight).interval(rows.scored.groups, least=0)


# For the test rows, in each period and pooled. A metric is a function and a line here.
METRICS: dict[str, Callable[[Rated], Interval]] = {
    "accuracy": accuracy,
    "exact_grade": lambda rows: rows.share(rows.grades_apart() == 0),
    "within_one_grade": lambda rows: rows.share(rows.grades_apart() <= 1),
    "notch_error": notch_error,
}


def grade_metrics(rated: Rated, parts: dict[str, slice]) -> pl.DataFrame:
    """Rows for the metrics table."""
    rows = [
        (period, "test", name, *metric(rated.take(part)))
        for period, part in parts.items()
        for name, metric in METRICS.items()
    ]
    return pl.DataFrame(rows, METRIC_COLUMNS, orient="row")


def baseline_table(results: Results, notches: Ints) -> pl.DataFrame:
    """What giving every issuer the median rating of the training rows would score."""
    weight = results.sample.weight
    medians = np.array(
        [
            np.quantile(notches[one.train], 0.5, weights=weight[one.train], method="inverted_cdf")
            for one in results.periods
        ],
        np.int64,
    )[results.period_of_tested]
    sound = np.isin(medians, notches[results.sample.target > 0]).astype(float)
    rated = Rated(scored(results.sample, results.tested, sound), notches[results.tested], medians)
    return grade_metrics(rated, {"all": slice(None)})


def was_seen(results: Results, issuer: Ints) -> Flags:
    """Whether each tested row's issuer was among its period's training rows."""
    return np.concatenate([np.isin(issuer[one.test], issuer[one.train]) for one in results.periods])


def seen_table(rated: Rated, seen: Flags) -> pl.DataFrame:
    """The pooled metrics of seen and of unseen issuers apart."""
    rows = []
    for issuers, part in (("seen", seen), ("unseen", ~seen)):
        if count := np.count_nonzero(part):
            own = rated.take(part)
            ranked = binary.Ranked(own.scored)
            figures = {name: binary.METRICS[name](ranked) for name in ("auc", "log_loss")}
            figures |= {name: metric(own) for name, metric in METRICS.items()}
            rows += [(issuers, count, name, *figure) for name, figure in figures.items()]
    schema = {"issuers": pl.String, "rows": pl.Int64, "metric": pl.String}
    return pl.DataFrame(rows, schema | dict.fromkeys(Interval._fields, pl.Float64), orient="row")


def confusion_table(rated: Rated) -> pl.DataFrame:
    """The tested rows by letter grade and implied letter grade, from the best."""
    cells = letter_grades(rated.notches) * len(GRADES) + letter_grades(rated.implied)
    rows = np.bincount(cells)
    filled, names = np.flatnonzero(rows), pl.Series(GRADES)
    return pl.DataFrame(
        {
            "grade": names[filled // len(GRADES)],
            "implied_grade": names[filled % len(GRADES)],
            "rows": rows[filled],
            "weight": np.bincount(cells, rated.scored.weight)[filled],
        }
    )
