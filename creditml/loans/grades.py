"""Predicted against observed default rates by grade and by tenth."""

import numpy as np
import polars as pl

from creditml.evaluation.binary import Ranked
from creditml.evaluation.binomial import jeffreys_interval, jeffreys_p
from creditml.evaluation.cells import Tally, edges_below, tally
from creditml.evaluation.metrics import Scored
from creditml.evaluation.ranking import Ranking
from creditml.evaluation.validation import binomial_p, light
from creditml.kernels.arrays import Ints
from creditml.loans.scale import Grading

_BANDS = 10


def grades_table(loans: Scored, grading: Grading, correlation: float) -> pl.DataFrame:
    grades, frames = grading.of_tested(loans.predictions), []
    for period, part in grading.parts.items():
        used, own = rates(loans.take(part), grades[part])
        size, pd = own["effective_loans"], own["mean_pd"]
        tests = {
            name: binomial_p(size, size * own["default_rate"], pd, shared)
            for name, shared in (("binomial_p", 0), ("correlated_p", correlation))
        }
        columns = {"period": [period] * len(used)} | grading.describe(period, used) | own | tests
        frames.append(pl.DataFrame(columns | {"light": jeffreys_lights(own)}, nan_to_null=True))
    return pl.concat(frames)


def jeffreys_lights(cells: dict[str, np.ndarray]) -> list[str | None]:
    """A cell with no default passes, although a tiny PD on few loans gives a small p-value."""
    return [light(p_value) for p_value in np.where(cells["defaults"], cells["jeffreys_p"], 1)]


def calibration_table(loans: Ranked) -> pl.DataFrame:
    """Ten bands of equal weight, or fewer where scores tie."""
    below = loans.weight_below
    places = np.searchsorted(below[1:], np.arange(1, _BANDS) / _BANDS * below[-1])
    used, own = rates(loans.scored, edges_below(loans.predictions, loans.ranking.scores[places]))
    return pl.DataFrame({"band": np.arange(len(used)) + 1} | own)


def rates(loans: Scored, cells: Ints) -> tuple[Ints, dict[str, np.ndarray]]:
    """The cells that hold loans, and their counts, weighted rates and tests.

    Tests use the number of independent, equally weighted loans that would be as precise: Kish's
    effective size, with the rows of one group in a cell counted as one loan of their summed weight.
    Kish takes weights to be blind to the outcome, so the size is corrected where they are not.
    """
    count = int(cells.max()) + 1
    sums = tally(loans, cells, count)
    used = np.flatnonzero(sums.rows.any(axis=1))
    rows, total, squares, predicted = (own.sum(axis=1)[used] for own in sums)
    if loans.groups is not None:
        units = Ranking((loans.groups * count + cells).astype(np.float64))
        unit_cells = units.scores.astype(np.int64) % count
        squares = np.bincount(unit_cells, units.sums(loans.weight) ** 2)[used]
    rate, mean_pd = sums.weight[used, 1] / total, predicted / total
    excess = _weight_of_bad(sums) - 1 if np.ptp(loans.weight) else 0
    size = total**2 / squares * ((1 + excess * rate) / (1 + excess * (1 - rate)))
    low, high = jeffreys_interval(size, size * rate)
    return used, {
        "loans": rows.astype(np.int64),
        "defaults": sums.rows[used, 1].astype(np.int64),
        "effective_loans": size,
        "mean_pd": mean_pd,
        "default_rate": rate,
        "low": low,
        "high": high,
        "jeffreys_p": jeffreys_p(size, size * rate, mean_pd),
    }


def _weight_of_bad(sums: Tally) -> float:
    """A bad loan's weight over that of its cell's good ones: 0.1 if a tenth of those were kept."""
    mixed = (sums.squared_weight > 0).all(axis=1)
    (good, bad), (good_squares, bad_squares) = sums.weight[mixed].T, sums.squared_weight[mixed].T
    return float(np.sum(bad_squares * good / good_squares) / bad.sum()) if mixed.any() else 1.0
