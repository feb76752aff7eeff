"""How well each model ranks and calibrates: the metrics, paired comparisons and ROC curves."""

from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.engine import Results, Track
from creditml.backtest.sample import Sample
from creditml.evaluation import metrics
from creditml.evaluation.metrics import Estimate, Interval
from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Floats, Ints

METRIC_COLUMNS = {
    "period": pl.String,
    "sample": pl.String,
    "metric": pl.String,
    "value": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
}
_ROC_POINTS = 150
Estimates = dict[str, Estimate | None]


class Measured(NamedTuple):
    table: pl.DataFrame
    pooled: Estimates  # On the tested rows, for paired comparisons.


def measure(results: Results, track: Track, ranking: Ranking) -> Measured:
    """The metrics by period and pooled. The pooled training figures are the final refit's."""
    sample, rows, pooled = results.sample, [], {}
    trained = [(np.arange(len(sample.row)), track.final)]
    trained += [
        (period.train, fit) for period, fit in zip(results.periods, track.fits, strict=True)
    ]
    for (period, part), (train, fit) in zip(results.parts.items(), trained, strict=True):
        test, predictions = results.tested[part], track.predictions[part]
        order = ranking if period == "all" else Ranking(predictions)
        tested = _estimates(predictions, order, sample, test, True)
        if period == "all":
            pooled = {metric: tested[metric] for metric in ("auc", "log_loss")}
        sides = {
            "test": (tested, sample.groups_of(test)),
            "train": (_estimates(fit.fitted, Ranking(fit.fitted), sample, train, False), None),
        }
        for side, (estimates, groups) in sides.items():
            for metric, estimate in estimates.items():
                rows.append((period, side, metric, *_interval(metric, estimate, groups)))
    return Measured(pl.DataFrame(rows, METRIC_COLUMNS, orient="row"), pooled)


def comparisons_table(results: Results, pooled: dict[str, Estimates]) -> pl.DataFrame:
    """Each model's pooled metric minus each other's, on the same loans."""
    groups, rows = results.sample.groups_of(results.tested), []
    names = list(pooled)
    for place, name in enumerate(names):
        for rival in names[:place]:
            for metric, own in pooled[name].items():
                other = pooled[rival][metric]
                gap = own.minus(other).interval(groups) if own and other else Interval()
                reverse = [None if end is None else -end for end in (gap.value, gap.high, gap.low)]
                rows += [(name, rival, metric, *gap), (rival, name, metric, *reverse)]
    names_schema = dict.fromkeys(("model", "against", "metric"), pl.String)
    return pl.DataFrame(
        rows,
        {**names_schema, **dict.fromkeys(("difference", "low", "high"), pl.Float64)},
        orient="row",
    )


def roc_table(results: Results, ranking: Ranking) -> pl.DataFrame:
    """The share of good loans declined against the share of bad ones. Empty with one class."""
    target, weight = results.sample.target[results.tested], results.sample.weight[results.tested]
    rates = (
        metrics.roc_curve(ranking, target, weight, _ROC_POINTS)
        if np.ptp(target)
        else np.empty((2, 0))
    )
    return pl.DataFrame({"false_positive_rate": rates[0], "true_positive_rate": rates[1]})


def _estimates(
    predictions: Floats, ranking: Ranking, sample: Sample, rows: Ints, influence: bool
) -> Estimates:
    target, weight = sample.target[rows], sample.weight[rows]
    averaged = {
        "log_loss": metrics.log_losses(predictions, target),
        "brier": metrics.squared_errors(predictions, target),
        "mean_pd": predictions,
        "default_rate": target,
    }
    means = {name: metrics.mean(values, weight, influence) for name, values in averaged.items()}
    return {"auc": metrics.auc(ranking, target, weight, influence), **means}


def _interval(metric: str, estimate: Estimate | None, groups: Ints | None) -> Interval:
    if estimate is None:
        return Interval()
    return (
        estimate.interval(groups, least=0)
        if metric == "log_loss"
        else estimate.share_interval(groups)
    )
