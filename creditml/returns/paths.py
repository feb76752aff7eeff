"""How the final fits' coefficients shrink as their penalty grows."""

import numpy as np
import polars as pl

from creditml.backtest.engine import Results
from creditml.backtest.fitting import Encoded
from creditml.backtest.sample import Sample
from creditml.backtest.training import Fit

_PENALTIES = {"ridge": "l2", "lasso": "l1", "elastic_net": "l1"}
_POINTS = 25


def penalty_paths(results: Results) -> list[dict[str, pl.DataFrame]]:
    finals = [results.tracks[name].final for name in results.models]
    return [
        {"penalty_paths": _path(fit, results.sample, _PENALTIES[fit.pipeline.kind])}
        for fit in finals
        if fit.pipeline.kind in _PENALTIES and not fit.recipe.entry.parameters.get("stepwise")
    ]


def _path(fit: Fit, sample: Sample, penalty: str) -> pl.DataFrame:
    """From a penalty that leaves next to nothing to one that hardly binds, by way of the chosen."""
    encoded = Encoded.of(fit.recipe, sample, np.arange(len(sample.row)))
    features, target, weight = encoded.rows
    if penalty == "l1":
        residuals = weight * (target - np.average(target, weights=weight))
        top, decades = 2 * np.abs(residuals @ features).max() / len(target), 3
    else:
        top, decades = 100 * np.median(features.var(axis=0)), 5
    chosen = getattr(fit.pipeline.estimator, penalty)
    values = sorted({*((top or 1.0) * np.logspace(0, -decades, _POINTS)).tolist(), chosen})[::-1]
    settings = fit.trials[fit.chosen].parameters | {"solver": "auto"}
    estimators = encoded.fit_all([settings | {penalty: value} for value in values])
    terms = fit.pipeline.estimator.explain(fit.pipeline.labels())["coefficients"]["term"][1:]
    strengths = np.repeat(values, len(terms))
    return pl.DataFrame(
        {
            "model": fit.pipeline.name,
            "penalty": penalty,
            "value": strengths,
            "chosen": strengths == chosen,
            "term": [*terms] * len(values),
            "coefficient": np.concatenate([estimator.coef_ for estimator in estimators]),
        }
    )
