"""How well each model ranks and calibrates: the metrics, paired comparisons and ROC curves."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
import polars as pl

from creditml.backtest.engine import Results
from creditml.backtest.periods import Period
from creditml.backtest.sample import Sample
from creditml.backtest.training import Fit
from creditml.evaluation.binary import METRICS, POOLED_METRICS, Ranked
from creditml.evaluation.classification import ratio, roc_curve
from creditml.evaluation.metrics import Estimate, Interval, Scored
from creditml.evaluation.multiple import holm
from creditml.evaluation.validation import two_sided_p
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.threads import parallel_map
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
Result = TypeVar("Result")
_Lines = list[tuple[Any, ...]]  # Of the metrics table.


def scored(sample: Sample, rows: Ints | slice, predictions: Floats) -> Scored:
    groups = None if sample.groups is None else sample.groups[rows]
    return Scored(predictions, sample.target[rows], sample.weight[rows], groups)


def tested_rows(results: Results) -> dict[str, Scored]:
    """Each model's predictions, beside one copy of the outcomes."""
    shared = scored(results.sample, results.tested, np.empty(0))
    return {
        name: shared._replace(predictions=track.predictions)
        for name, track in results.tracks.items()
    }


def by_fit(
    results: Results, work: Callable[[str, Fit, Period | None], Result]
) -> dict[str, list[Result]]:
    """For each model, `work` on each period's fit and last on the final one.

    The fits of `selected` are other models' too, and are worked on once.
    """
    fits = {name: [*track.fits, track.final] for name, track in results.tracks.items()}
    jobs: dict[tuple[int, int], tuple[str, Fit, Period | None]] = {}
    for place, period in reversed(list(enumerate([*results.periods, None]))):  # The largest first.
        for name, own in fits.items():
            jobs.setdefault((place, id(own[place])), (name, own[place], period))
    done = dict(zip(jobs, parallel_map(lambda job: work(*job), jobs.values()), strict=True))
    return {
        name: [done[place, id(fit)] for place, fit in enumerate(own)] for name, own in fits.items()
    }


def fit_metrics(results: Results, tested: dict[str, Scored]) -> dict[str, _Lines]:
    """Each model's metrics but the pooled test's. The pooled training rows are the final fit's."""

    def measure(name: str, fit: Fit, period: Period | None) -> _Lines:
        label = period.name if period else "all"
        train = [(label, "train", metric, *ends) for metric, ends in fit.training_metrics.items()]
        if period is None:
            return train
        return _lines(label, "test", Ranked(tested[name].take(results.parts[label]))) + train

    return {
        name: [line for lines in (final, *periods) for line in lines]
        for name, (*periods, final) in by_fit(results, measure).items()
    }


def metrics_table(pooled: Ranked, of_fits: _Lines) -> pl.DataFrame:
    lines = _lines("all", "test", pooled) + of_fits
    lines += _lines("all", "test", pooled, POOLED_METRICS) if pooled.auc else []
    return pl.DataFrame(lines, METRIC_COLUMNS, orient="row")


def stacked(by_model: Mapping[str, Mapping[str, pl.DataFrame]]) -> dict[str, pl.DataFrame]:
    """The models' tables of each title as one, whose first column names the model."""
    frames = defaultdict(list)
    for name, tables in by_model.items():
        for title, table in tables.items():
            model = pl.Series("model", [name] * len(table), pl.String)
            frames[title].append(pl.DataFrame([model, *table]))
    return {title: pl.concat(parts) for title, parts in frames.items()}


def estimates(pooled: Ranked) -> Estimates:
    """What models are compared on."""
    return {"auc": pooled.auc, "log_loss": pooled.log_loss}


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


def roc_table(pooled: Ranked) -> pl.DataFrame:
    """Points of the ROC, CAP, precision-recall and lift curves. Empty with one class."""
    events, others = pooled.events_below, pooled.others_below
    alarms, caught = roc_curve(events, others, _ROC_POINTS) if pooled.auc else np.empty((2, 0))
    bad_rate = events[-1] / (events[-1] + others[-1])
    declined = bad_rate * caught + (1 - bad_rate) * alarms
    columns = {"false_positive_rate": alarms, "true_positive_rate": caught, "declined": declined}
    columns |= {"precision": ratio(bad_rate * caught, declined), "lift": ratio(caught, declined)}
    return pl.DataFrame(columns, nan_to_null=True)


def _lines(
    period: str,
    side: str,
    rows: Ranked,
    metrics: Mapping[str, Callable[[Ranked], Interval]] = METRICS,
) -> _Lines:
    return [(period, side, name, *metric(rows)) for name, metric in metrics.items()]
