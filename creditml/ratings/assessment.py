"""From a backtest of ratings to its tables, and to final pipelines that can give a rating."""

from dataclasses import replace

import numpy as np
import polars as pl

from creditml.backtest import binary_measures
from creditml.backtest.engine import Results, Track
from creditml.backtest.pipeline import Pipeline
from creditml.backtest.tables import predictions_table
from creditml.evaluation.binary import Ranked
from creditml.kernels.arrays import Floats, Ints
from creditml.ratings import measures
from creditml.ratings.grading import ORDINAL, grade_scores, implied_notches
from creditml.ratings.implied import disagreements_table
from creditml.ratings.issuers import Issuers
from creditml.ratings.scales import spell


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
    tested, notches = binary_measures.tested_rows(results), issuers.notches[results.tested]
    fit_metrics = binary_measures.fit_metrics(results, tested)
    seen, ratings = measures.was_seen(results, issuers.issuer), spell(notches, issuers.scale)
    by_model, pooled, columns = {}, {}, {}
    for name, scored in tested.items():
        ranked, rated = Ranked(scored), measures.Rated(scored, notches, implied[name])
        shared = binary_measures.metrics_table(ranked, fit_metrics[name])
        shared = shared.with_columns(pl.col("metric").replace(measures.RENAMED))
        by_model[name] = {
            "metrics": pl.concat([shared, measures.grade_metrics(rated, results.parts)]),
            "roc": binary_measures.roc_table(ranked),
            "confusion": measures.confusion_table(rated),
            "seen_issuers": measures.seen_table(rated, seen),
        }
        pooled[name] = binary_measures.estimates(ranked)
        columns[name] = {
            "rating": ratings,
            "implied_rating": spell(implied[name], issuers.scale),
            "seen": pl.Series(seen),
        }
    probability = results.tracks[champion].predictions
    return binary_measures.stacked(by_model) | {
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
