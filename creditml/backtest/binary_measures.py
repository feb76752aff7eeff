"""How well each model ranks and calibrates: the metrics, paired comparisons and ROC curves."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.engine import Results, Track
from creditml.backtest.sample import Sample
from creditml.evaluation import metrics
from creditml.evaluation.classification import ratio, separation
from creditml.evaluation.metrics import Estimate, Interval
from creditml.evaluation.multiple import holm
from creditml.evaluation.ranking import Ranking
from creditml.evaluation.validation import two_sided_p
from creditml.kernels.arrays import Floats, Ints
from creditml.models.kinds import KINDS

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
    if auc := pooled["auc"]:
        tested_rows = results.tested
        limits = auc.share_interval(sample.groups_of(tested_rows))
        gini = Interval(*(None if end is None else 2 * end - 1 for end in limits))
        rows.append(("all", "test", "gini", *gini))
        parted = separation(ranking, sample.target[tested_rows], sample.weight[tested_rows])
        rows += [("all", "test", name, *Interval(value)) for name, value in parted.items()]
    return Measured(pl.DataFrame(rows, METRIC_COLUMNS, orient="row"), pooled)


def comparisons_table(results: Results, pooled: dict[str, Estimates]) -> pl.DataFrame:
    """Each model's pooled metric minus each other's, on the same loans.

    Holm's correction is over all pairs, since which of them matter is seen only afterwards.
    """
    groups, rows = results.sample.groups_of(results.tested), []
    for metric in ("auc", "log_loss"):
        pairs, gaps, chances = list(combinations(pooled, 2)), [], []
        for name, rival in pairs:
            own, other = pooled[name][metric], pooled[rival][metric]
            gap = own.minus(other) if own and other else None
            gaps.append(gap.interval(groups) if gap else Interval())
            chances.append(two_sided_p(gap.value, gap.error(groups)) if gap else None)
        adjusted = holm(np.array(chances, np.float64)).tolist()
        for (name, rival), ends, *tests in zip(pairs, gaps, chances, adjusted, strict=True):
            reverse = [None if end is None else -end for end in (ends.value, ends.high, ends.low)]
            rows += [(name, rival, metric, *ends, *tests), (rival, name, metric, *reverse, *tests)]
    schema = {
        **dict.fromkeys(("model", "against", "metric"), pl.String),
        **dict.fromkeys(("difference", "low", "high", "p_value", "holm_p"), pl.Float64),
    }
    return pl.DataFrame(rows, schema, orient="row").fill_nan(None)


def interpretability_table(results: Results, pooled: dict[str, Estimates]) -> pl.DataFrame:
    kinds = {name: results.tracks[name].final.pipeline.kind for name in results.models}
    return pl.DataFrame(
        {
            "model": name,
            "kind": kind,
            "opacity": KINDS[kind].opacity,
            "auc": auc.value if (auc := pooled[name]["auc"]) else None,
        }
        for name, kind in kinds.items()
    ).cast({"auc": pl.Float64})


def roc_table(results: Results, ranking: Ranking) -> pl.DataFrame:
    """Points of the ROC, CAP, precision-recall and lift curves. Empty with one class."""
    target, weight = results.sample.target[results.tested], results.sample.weight[results.tested]
    alarms, caught = (
        metrics.roc_curve(ranking, target, weight, _ROC_POINTS)
        if np.ptp(target)
        else np.empty((2, 0))
    )
    bad_rate = np.average(target, weights=weight)
    declined = bad_rate * caught + (1 - bad_rate) * alarms
    columns = {"false_positive_rate": alarms, "true_positive_rate": caught, "declined": declined}
    columns |= {"precision": ratio(bad_rate * caught, declined), "lift": ratio(caught, declined)}
    return pl.DataFrame(columns, nan_to_null=True)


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
