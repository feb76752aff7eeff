"""From a backtest of ratings to its tables, and to final pipelines that can give a rating."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.backtest import binary_measures
from creditml.backtest.engine import Results, Track
from creditml.backtest.pipeline import Pipeline
from creditml.backtest.tables import predictions_table
from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Floats, Ints
from creditml.ratings import measures
from creditml.ratings.grading import ORDINAL, grade_scores, implied_notches
from creditml.ratings.implied import disagreements_table
from creditml.ratings.issuers import Issuers
from creditml.ratings.scales import spell


class _OneModel(NamedTuple):
    tables: dict[str, pl.DataFrame]
    pooled: binary_measures.Estimates
    columns: dict[str, pl.Series]  # For the table of predictions.


def tested_tables(
    issuers: Issuers, results: Results, ordinal: Track, champion: str, weighted: bool
) -> dict[str, pl.DataFrame]:
    """Everything that is made from out-of-sample predictions."""
    scores = [
        grade_scores(fit.pipeline, results.sample.columns, period.test)
        for fit, period in zip(ordinal.fits, results.periods, strict=True)
    ]
    implied = {
        name: _implied(issuers, results, scores, track) for name, track in results.tracks.items()
    }
    by_model = {
        name: _assess_one(issuers, results, track, implied[name])
        for name, track in results.tracks.items()
    }
    tables = {
        title: pl.concat(
            one.tables[title].with_columns(model=pl.lit(name)).select("model", pl.exclude("model"))
            for name, one in by_model.items()
        )
        for title in by_model[champion].tables
    }
    pooled = {name: one.pooled for name, one in by_model.items()}
    columns = {name: one.columns for name, one in by_model.items()}
    probability = results.tracks[champion].predictions
    return tables | {
        "comparisons": binary_measures.comparisons_table(results, pooled),
        "predictions": predictions_table(results, columns, weighted),
        "baseline": measures.baseline_table(results, issuers.notches),
        "disagreements": disagreements_table(issuers, results, probability, implied[champion]),
    }


def ready_to_rate(pipeline: Pipeline, ordinal: Pipeline, issuers: Issuers) -> Pipeline:
    """A final pipeline, with the ordinal SVM and the ratings that it may give."""
    return replace(
        pipeline,
        schema=issuers.sample.schema.only(pipeline.schema.features | ordinal.schema.features),
        companions={} if pipeline is ordinal else {ORDINAL: ordinal},
        record={"scale": issuers.scale, "notches": np.unique(issuers.notches).tolist()},
    )


def _implied(issuers: Issuers, results: Results, scores: list[Floats], track: Track) -> Ints:
    """A period gives only ratings that its training rows have."""
    return np.concatenate(
        [
            implied_notches(
                own, track.predictions[results.parts[period.name]], issuers.notches[period.train]
            )
            for own, period in zip(scores, results.periods, strict=True)
        ]
    )


def _assess_one(issuers: Issuers, results: Results, track: Track, implied: Ints) -> _OneModel:
    notches, probability, ranking = issuers.notches, track.predictions, Ranking(track.predictions)
    measured = binary_measures.measure(results, track, ranking)
    shared = measured.table.with_columns(pl.col("metric").replace(measures.RENAMED))
    seen = measures.was_seen(results, issuers.issuer)
    tables = {
        "metrics": pl.concat(
            [shared, measures.grade_metrics(results, notches, probability, implied)]
        ),
        "roc": binary_measures.roc_table(results, ranking),
        "confusion": measures.confusion_table(results, notches, implied),
        "seen_issuers": measures.seen_table(results, notches, probability, implied, seen),
    }
    columns = {
        "rating": spell(notches[results.tested], issuers.scale),
        "implied_rating": spell(implied, issuers.scale),
        "seen": pl.Series(seen),
    }
    return _OneModel(tables, measured.pooled, columns)
