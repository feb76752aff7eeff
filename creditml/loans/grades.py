"""Predicted against observed default rates, by grade and by tenth of the book."""

import numpy as np
import polars as pl

from creditml.backtest.engine import Results
from creditml.evaluation.binomial import jeffreys_interval, jeffreys_p
from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Floats, Ints
from creditml.loans.lending import SCALE

_BANDS = 10


def grades_table(results: Results, predictions: Floats) -> pl.DataFrame:
    grades, tops = np.searchsorted(SCALE, predictions, side="right") - 1, np.append(SCALE[1:], 1)
    frames = []
    for period, part in results.parts.items():
        used, rates = _rates(results, part, grades[part], predictions[part])
        head = {"period": period, "grade": used + 1, "pd_from": SCALE[used], "pd_to": tops[used]}
        frames.append(pl.DataFrame(head | rates))
    return pl.concat(frames)


def calibration_table(results: Results, predictions: Floats, ranking: Ranking) -> pl.DataFrame:
    """Ten bands of equal weight, or fewer where scores tie."""
    below = ranking.below(results.sample.weight[results.tested])
    places = np.searchsorted(below[1:], np.arange(1, _BANDS) / _BANDS * below[-1])
    bands = np.searchsorted(ranking.scores[places], predictions)
    used, rates = _rates(results, slice(None), bands, predictions)
    return pl.DataFrame({"band": np.arange(len(used)) + 1} | rates)


def _rates(
    results: Results, part: slice, cells: Ints, predictions: Floats
) -> tuple[Ints, dict[str, np.ndarray]]:
    """The cells that hold loans, and their counts, weighted rates and tests.

    Tests use the number of independent, equally weighted loans that would be as precise: Kish's
    effective size, with the rows of one group in a cell counted as one loan of their summed weight.
    """
    sample, rows = results.sample, results.tested[part]
    target, weight = sample.target[rows], sample.weight[rows]
    used = np.flatnonzero(loans := np.bincount(cells))
    total, bad, predicted = (
        np.bincount(cells, values)[used]
        for values in (weight, weight * target, weight * predictions)
    )
    unit_cells = cells
    unit_weight: np.ndarray = weight
    if sample.groups is not None:
        units, unit = np.unique(sample.groups[rows] * len(loans) + cells, return_inverse=True)
        unit_cells, unit_weight = units % len(loans), np.bincount(unit, weight)
    size = total**2 / np.bincount(unit_cells, unit_weight**2)[used]
    rate, mean_pd = bad / total, predicted / total
    low, high = jeffreys_interval(size, size * rate)
    return used, {
        "loans": loans[used],
        "defaults": np.bincount(cells, target)[used].astype(np.int64),
        "effective_loans": size,
        "mean_pd": mean_pd,
        "default_rate": rate,
        "low": low,
        "high": high,
        "jeffreys_p": jeffreys_p(size, size * rate, mean_pd),
    }
