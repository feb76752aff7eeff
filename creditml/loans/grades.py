"""The master scale, and predicted against observed default rates by grade and by tenth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from creditml.backtest.engine import Results
from creditml.backtest.sample import Sample
from creditml.evaluation.binomial import jeffreys_interval, jeffreys_p
from creditml.evaluation.classification import ratio
from creditml.evaluation.quantiles import distribution
from creditml.evaluation.ranking import Ranking
from creditml.evaluation.validation import binomial_p, light
from creditml.features.categories import Categories
from creditml.kernels.arrays import Floats, Ints
from creditml.loans.lending import SCALE

_BANDS = 10
Parts = dict[str, slice | Ints]  # Places among the tested rows, by period. `all` comes first.


@dataclass(frozen=True)
class Scale:
    """Grades from the safest up: by the lowest PD of each, or else as the data gives them."""

    limits: Floats
    given: Categories | None = None

    @classmethod
    def of(cls, grades: list[float] | int | None, results: Results) -> "Scale":
        """A number of grades cuts the first fit's training rows into equal parts."""
        if not isinstance(grades, int):
            return cls(SCALE if grades is None else np.array(grades))
        fit = list(results.tracks.values())[-1].fits[0]
        spread = distribution(fit.inner_predictions, results.sample.weight[fit.inner_rows])
        return cls(np.unique([0.0, *rounded(spread.edges(grades))]))

    @classmethod
    def of_column(cls, column: Categories, results: Results, champion: str) -> "Scale":
        """The column's grades, in the order of their mean PD."""
        codes, count = column.codes[results.tested], len(column.labels)
        total = np.bincount(codes, results.tracks[champion].predictions, count)
        order = np.argsort(total / np.maximum(np.bincount(codes, None, count), 1), kind="stable")
        places = np.argsort(order).astype(np.int32)[column.codes]
        return cls(np.full(count, np.nan), Categories(places, [column.labels[at] for at in order]))

    def grades(self, rows: Ints, predictions: Floats) -> Ints:
        """Counted from 0."""
        if self.given:
            return self.given.codes[rows].astype(np.int64)
        return np.searchsorted(self.limits, predictions, side="right") - 1

    def describe(self, grades: Ints) -> dict[str, Any]:
        tops = np.append(self.limits[1:], np.nan if self.given else 1)
        names = [self.given.labels[grade] for grade in grades] if self.given else grades + 1
        return {"grade": names, "pd_from": self.limits[grades], "pd_to": tops[grades]}


def rounded(values: Floats) -> list[float]:
    """To three digits, which a reader can type."""
    return [float(f"{value:.3g}") for value in values]


def grades_table(
    results: Results, parts: Parts, scale: Scale, predictions: Floats, correlation: float
) -> pl.DataFrame:
    grades, frames = scale.grades(results.tested, predictions), []
    for period, part in parts.items():
        used, own = rates(results.sample, results.tested[part], grades[part], predictions[part])
        size, pd = own["effective_loans"], own["mean_pd"]
        tests = {
            name: binomial_p(size, size * own["default_rate"], pd, shared)
            for name, shared in (("binomial_p", 0), ("correlated_p", correlation))
        }
        columns = {"period": period} | scale.describe(used) | own | tests
        frames.append(pl.DataFrame(columns | {"light": jeffreys_lights(own)}, nan_to_null=True))
    return pl.concat(frames)


def jeffreys_lights(cells: dict[str, np.ndarray]) -> list[str | None]:
    """A cell with no default passes, although a tiny PD on few loans gives a small p-value."""
    return [light(p_value) for p_value in np.where(cells["defaults"], cells["jeffreys_p"], 1)]


def calibration_table(results: Results, predictions: Floats, ranking: Ranking) -> pl.DataFrame:
    """Ten bands of equal weight, or fewer where scores tie."""
    below = ranking.below(results.sample.weight[results.tested])
    places = np.searchsorted(below[1:], np.arange(1, _BANDS) / _BANDS * below[-1])
    bands = np.searchsorted(ranking.scores[places], predictions)
    used, own = rates(results.sample, results.tested, bands, predictions)
    return pl.DataFrame({"band": np.arange(len(used)) + 1} | own)


def rates(
    sample: Sample, rows: Ints, cells: Ints, predictions: Floats
) -> tuple[Ints, dict[str, np.ndarray]]:
    """The cells that hold loans, and their counts, weighted rates and tests.

    Tests use the number of independent, equally weighted loans that would be as precise: Kish's
    effective size, with the rows of one group in a cell counted as one loan of their summed weight.
    Kish takes weights to be blind to the outcome, so the size is corrected where they are not.
    """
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
    excess = _weight_of_bad(target, weight, cells) - 1
    size *= (1 + excess * rate) / (1 + excess * (1 - rate))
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


def _weight_of_bad(target: Floats, weight: Floats, cells: Ints) -> float:
    """A bad loan's weight over that of its cell's good ones: 0.1 if a tenth of those were kept."""
    if not np.ptp(weight):
        return 1.0
    good, bad = weight * (1 - target), np.flatnonzero(target)
    inverse = ratio(*(np.bincount(cells, own).astype(np.float64) for own in (good, good * weight)))
    bad = bad[~np.isnan(inverse[cells[bad]])]
    own = weight[bad]
    return float(np.average(own * inverse[cells[bad]], weights=own)) if own.any() else 1.0
