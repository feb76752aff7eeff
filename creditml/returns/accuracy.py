"""How forecasts compare with the mean known at the time, and with each other."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from creditml.backtest.engine import Results
from creditml.evaluation import forecasts
from creditml.evaluation.forecasts import r2_out_of_sample
from creditml.evaluation.metrics import Interval
from creditml.evaluation.multiple import holm
from creditml.evaluation.splitters import run_starts
from creditml.kernels.arrays import Floats
from creditml.returns.measures import METRICS, Forecasts
from creditml.returns.timeline import Timeline

LEVEL = 0.05
_ROUNDING = 1e-10  # In standard deviations of the return.
_COLUMNS = {
    **dict.fromkeys(["model", "period", "sample", "metric"], pl.String),
    **dict.fromkeys(["value", "low", "high"], pl.Float64),
}


@dataclass(frozen=True)
class Accuracy:
    results: Results
    timeline: Timeline  # Of the tested rows.

    @cached_property
    def actual(self) -> Floats:
        return self.results.sample.target[self.results.tested]

    @cached_property
    def benchmark(self) -> Floats:
        """The mean of each period's training rows: all that the models knew, less the features."""
        target, weight = self.results.sample.target, self.results.sample.weight
        means = [np.average(target[p.train], weights=weight[p.train]) for p in self.results.periods]
        return np.array(means)[self.results.period_of_tested]

    @cached_property
    def forecasts(self) -> dict[str, Floats]:
        """A model that kept no feature is the benchmark, and its rounding must not be tested."""
        near = _ROUNDING * self.actual.std()
        return {
            name: np.where(
                np.abs(track.predictions - self.benchmark) <= near,
                self.benchmark,
                track.predictions,
            )
            for name, track in self.results.tracks.items()
        }

    def metrics(self, more: dict[str, dict[str, Interval]]) -> pl.DataFrame:
        """`more` has further pooled figures, by model."""
        frames = []
        for name, forecast in self.forecasts.items():
            own = Forecasts(forecast, self.actual, self.benchmark, self.timeline)
            pooled = {title: metric(own) for title, metric in METRICS.items()} | more.get(name, {})
            rows = [(name, "all", "test", metric, *figure) for metric, figure in pooled.items()]
            rows.append((name, "all", "train", "r2", self._in_sample(name), None, None))
            frames += [pl.DataFrame(rows, _COLUMNS, orient="row"), self._by_period(name)]
        return pl.concat(frames, how="diagonal")

    def tests(self) -> pl.DataFrame:
        """Each model against the benchmark. It wins with a lower error and a corrected test."""
        rows, known = [], (self.benchmark, self.timeline.weight)
        for forecast in self.forecasts.values():
            row: dict[str, Any] = {"r2_oos": r2_out_of_sample(self.actual, forecast, *known)}
            for title, gains in (
                ("clark_west", forecasts.adjusted_gains),
                ("diebold_mariano", forecasts.squared_error_gains),
            ):
                test = self.timeline.test(gains(self.actual, forecast, self.benchmark))
                row |= {f"{title}_t": test.t, f"{title}_p": test.p_above}
            rows.append(row)
        table = _with_holm(list(self.forecasts), rows, "clark_west_p")
        wins = (pl.col("r2_oos") > 0) & (pl.col("holm_p") <= LEVEL)
        return table.with_columns(beats_benchmark=wins.fill_null(False))

    def comparisons(self, champion: str) -> pl.DataFrame:
        """The champion against each other model. Neither nests the other, so the test is DM's."""
        rivals, rows = [name for name in self.results.models if name != champion], []
        for rival in rivals:
            pair = self.forecasts[champion], self.forecasts[rival]
            test = self.timeline.test(forecasts.squared_error_gains(self.actual, *pair))
            rows.append(
                {"gain": test.mean, "diebold_mariano_t": test.t, "diebold_mariano_p": test.p_either}
            )
        table = _with_holm(rivals, rows, "diebold_mariano_p").rename({"model": "against"})
        return table.select(pl.lit(champion).alias("model"), pl.all())

    def error_curve(self) -> pl.DataFrame:
        """The benchmark's squared error less each model's, summed over time."""
        timeline, frames = self.timeline, []
        total = timeline.sums((self.actual - self.benchmark) ** 2).sum()
        for name, forecast in self.forecasts.items():
            gains = timeline.sums(
                forecasts.squared_error_gains(self.actual, forecast, self.benchmark)
            )
            columns = {"gain": gains.cumsum(), "share": gains.cumsum() / (total or np.nan)}
            frames.append(pl.DataFrame({"model": name, "date": timeline.dates, **columns}))
        return pl.concat(frames).fill_nan(None)

    def _in_sample(self, name: str) -> float | None:
        sample, fitted = self.results.sample, self.results.tracks[name].final.fitted
        mean = float(np.average(sample.target, weights=sample.weight))
        return r2_out_of_sample(sample.target, fitted, mean, sample.weight)

    def _by_period(self, name: str) -> pl.DataFrame:
        starts, weight = run_starts(self.results.period_of_tested), self.timeline.weight
        ours, theirs = (
            np.add.reduceat(weight * (self.actual - one) ** 2, starts)
            for one in (self.forecasts[name], self.benchmark)
        )
        figures = {
            "r2_oos": 1 - ours / np.where(theirs > 0, theirs, np.nan),
            "mse": ours / np.add.reduceat(weight, starts),
        }
        shared = {"model": name, "period": [p.name for p in self.results.periods], "sample": "test"}
        return pl.concat(
            pl.DataFrame(shared | {"metric": metric, "value": values}, nan_to_null=True)
            for metric, values in figures.items()
        )


def _with_holm(models: list[str], rows: list[dict[str, Any]], p_column: str) -> pl.DataFrame:
    table = pl.DataFrame(rows, dict.fromkeys(rows[0] if rows else [p_column], pl.Float64))
    adjusted = pl.Series("holm_p", holm(table[p_column].to_numpy()), nan_to_null=True)
    return table.insert_column(0, pl.Series("model", models, pl.String)).with_columns(adjusted)
