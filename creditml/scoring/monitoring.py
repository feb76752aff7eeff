"""The tables of a monitoring report: volume, drift and, given outcomes, performance by period."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from creditml.evaluation import metrics
from creditml.evaluation.binomial import jeffreys_interval, jeffreys_p
from creditml.evaluation.ranking import Ranking
from creditml.kernels.threads import parallel_map
from creditml.scoring import drift
from creditml.scoring.history import History, by_period
from creditml.scoring.loans import grades_of

_DRIFT = {
    "period": pl.String, "feature": pl.String, "rows": pl.Int64, "psi": pl.Float64,
    "critical": pl.Float64, "verdict": pl.String, "blank": pl.Int64, "out_of_range": pl.Int64,
    "unseen": pl.Int64,
}  # fmt: skip
_RATES = {
    "loans": pl.Int64, "defaults": pl.Int64,
    **dict.fromkeys(["mean_pd", "default_rate", "low", "high", "jeffreys_p"], pl.Float64),
}  # fmt: skip
_AUC = dict.fromkeys(["auc", "auc_low", "auc_high"], pl.Float64)


def volume_table(scores: pl.DataFrame) -> pl.DataFrame:
    rows = [
        (
            period,
            one["score"].count(),
            one["score"].null_count(),
            one["score"].rechunk().mean(),  # Or its last bit would depend on how it was read.
            (~one["declined"]).mean(),
        )
        for period, one in by_period(scores).items()
    ]
    counts = {"period": pl.String, "scored": pl.Int64, "rejected": pl.Int64}
    shares = dict.fromkeys(["mean_score", "approval_rate"], pl.Float64)
    return pl.DataFrame(rows, counts | shares, orient="row")


def drift_table(reference: Mapping[str, Any] | None, history: History) -> pl.DataFrame:
    """The score's rows have no `feature`. Those of features add up the runs' summaries."""
    rows = []
    for period, one in by_period(history.scores).items() if reference else ():
        assert reference
        tally = drift.tally(reference["score"], one["score"].drop_nulls().to_numpy())
        rows.append(_drift_row(period, reference["score"], tally))
        runs = history.summaries.get(period, [])
        for name, trained in reference["features"].items() if runs else ():
            found = [run["drift"]["features"][name] for run in runs]
            tally = np.sum([[*run["counts"], run["out_of_range"]] for run in found], axis=0)
            unseen = sum(run["unseen"].get(name, 0) for run in runs)
            rows.append(_drift_row(period, trained, tally) | {"feature": name, "unseen": unseen})
    return pl.DataFrame(rows, _DRIFT)


def outcome_tables(record: Mapping[str, Any], scores: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """From `with_outcomes`. The pooled figures, under `all`, take each id's first matured score."""
    periods = by_period(scores)
    known = [one.filter(one["matured"] & one["actual"].is_not_null()) for one in periods.values()]
    pooled = _first_scores(known) if known else scores  # Every row may have been rejected.
    overall, *judged = parallel_map(lambda loans: _rates(loans) | _auc(loans), [pooled, *known])
    rows = [
        {"period": period, "matured": one["matured"][0], "no_outcome": (~one["found"]).sum()} | own
        for (period, one), own in zip(periods.items(), judged, strict=True)
    ]
    missing = scores["id"].filter(~scores["found"]).n_unique()
    rows.append({"period": "all", "matured": len(pooled) > 0, "no_outcome": missing} | overall)
    grades = grades_of(record, pooled["score"].to_numpy())
    by_grade = [
        {"grade": one} | _rates(pooled.filter(grades == one)) for one in grades.unique().sort()
    ]
    heads = {"period": pl.String, "matured": pl.Boolean, "no_outcome": pl.Int64}
    return {
        "outcomes": pl.DataFrame(rows, heads | _RATES | _AUC),
        "grades": pl.DataFrame(by_grade, {"grade": pl.Int64} | _RATES),
    }


def _first_scores(periods: list[pl.DataFrame]) -> pl.DataFrame:
    """Each loan's `score` and `actual` in the first period that has it. None has it twice."""
    loans = [one["loan"].to_numpy() for one in periods]
    seen, firsts = np.zeros(max(int(own.max(initial=0)) for own in loans) + 1, bool), []
    for one, own in zip(periods, loans, strict=True):
        firsts.append(one.select("score", "actual").filter(~seen[own]))
        seen[own] = True
    return pl.concat(firsts, rechunk=True)


def _drift_row(period: str, reference: drift.Reference, tally: Any) -> dict[str, Any]:
    found = drift.judge(reference, tally)
    return {"period": period, "rows": sum(found.pop("counts"))} | found


def _rates(loans: pl.DataFrame) -> dict[str, Any]:
    if loans.is_empty():
        return {}
    count, bad = np.array([len(loans)], float), np.array([loans["actual"].sum()], float)
    mean_pd = loans["score"].to_numpy().mean(keepdims=True)
    low, high = jeffreys_interval(count, bad)
    figures = (mean_pd, bad / count, low, high, jeffreys_p(count, bad, mean_pd))
    row = [len(loans), int(bad[0]), *(float(one[0]) for one in figures)]
    return dict(zip(_RATES, row, strict=True))


def _auc(loans: pl.DataFrame) -> dict[str, Any]:
    if loans["actual"].n_unique() < 2:
        return {}
    ranking = Ranking(loans["score"].to_numpy())
    auc = metrics.auc(ranking, loans["actual"].to_numpy(), np.ones(len(loans)))
    return dict(zip(_AUC, auc.share_interval(None), strict=True)) if auc else {}
