"""How well each model tells investment grade from the rest, and how near its ratings come."""

import numpy as np
import polars as pl

from creditml.backtest.binary_measures import METRIC_COLUMNS
from creditml.backtest.engine import Results
from creditml.evaluation import metrics
from creditml.evaluation.metrics import Interval
from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.ratings.scales import GRADES, letter_grades

# The shared measures of a 0/1 outcome, under the names that they have here.
RENAMED = {"mean_pd": "mean_p", "default_rate": "investment_grade_rate"}


def grade_metrics(
    results: Results, notches: Ints, probability: Floats, implied: Ints
) -> pl.DataFrame:
    """Rows for the metrics table. `notches` follow the sample, and the others the tested rows."""
    rows = [
        (period, "test", metric, *interval)
        for period, part in results.parts.items()
        for metric, interval in _agreement(results, notches, probability, implied, part).items()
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
    return grade_metrics(results, notches, sound, medians).filter(period="all")


def was_seen(results: Results, issuer: Ints) -> Flags:
    """Whether each tested row's issuer was among its period's training rows."""
    return np.concatenate([np.isin(issuer[one.test], issuer[one.train]) for one in results.periods])


def seen_table(
    results: Results, notches: Ints, probability: Floats, implied: Ints, seen: Flags
) -> pl.DataFrame:
    """The pooled metrics of seen and of unseen issuers apart."""
    sample, rows = results.sample, []
    for issuers, part in (("seen", seen), ("unseen", ~seen)):
        tested, own = results.tested[part], probability[part]
        if len(tested) == 0:
            continue
        target, weight, groups = (
            sample.target[tested],
            sample.weight[tested],
            sample.groups_of(tested),
        )
        auc = metrics.auc(Ranking(own), target, weight)
        figures = {
            "auc": auc.share_interval(groups) if auc else Interval(),
            "log_loss": metrics.mean(metrics.log_losses(own, target), weight).interval(groups, 0),
        } | _agreement(results, notches, probability, implied, part)
        rows += [(issuers, len(tested), metric, *figure) for metric, figure in figures.items()]
    schema = {"issuers": pl.String, "rows": pl.Int64, "metric": pl.String}
    return pl.DataFrame(rows, schema | dict.fromkeys(Interval._fields, pl.Float64), orient="row")


def confusion_table(results: Results, notches: Ints, implied: Ints) -> pl.DataFrame:
    """The tested rows by letter grade and implied letter grade, from the best."""
    cells = letter_grades(notches[results.tested]) * len(GRADES) + letter_grades(implied)
    rows = np.bincount(cells)
    filled, names = np.flatnonzero(rows), pl.Series(GRADES)
    return pl.DataFrame(
        {
            "grade": names[filled // len(GRADES)],
            "implied_grade": names[filled % len(GRADES)],
            "rows": rows[filled],
            "weight": np.bincount(cells, results.sample.weight[results.tested])[filled],
        }
    )


def _agreement(
    results: Results, notches: Ints, probability: Floats, implied: Ints, part: slice | Flags
) -> dict[str, Interval]:
    sample, rows = results.sample, results.tested[part]
    weight, groups = sample.weight[rows], sample.groups_of(rows)
    apart = np.abs(letter_grades(notches[rows]) - letter_grades(implied[part]))
    hits = {
        "accuracy": (probability[part] >= 0.5) == (sample.target[rows] > 0),
        "exact_grade": apart == 0,
        "within_one_grade": apart <= 1,
    }
    error = metrics.mean(np.abs(notches[rows] - implied[part]).astype(float), weight)
    return {
        name: metrics.mean(hit.astype(float), weight).share_interval(groups)
        for name, hit in hits.items()
    } | {"notch_error": error.interval(groups, least=0)}
