"""Run every model through every period, refit each on all rows, and pick the champion."""

import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from creditml.backtest.baseline import fit_baseline
from creditml.backtest.blending import blend
from creditml.backtest.fitting import each
from creditml.backtest.periods import Period
from creditml.backtest.pipeline import naming_model
from creditml.backtest.recipe import Recipe
from creditml.backtest.sample import Sample
from creditml.backtest.task import Task
from creditml.backtest.training import Fit, measured, refit, train
from creditml.cluster import Workers
from creditml.errors import FitWarning
from creditml.kernels.arrays import Floats, Ints
from creditml.scenario.model_entry import SELECTED
from creditml.scenario.sections import Inner

_Job = tuple[list[Period], Recipe]  # A model, and periods that share the settings of the first.


class _Outcome(NamedTuple):
    fit: Fit
    predictions: Floats  # For its period's test rows.


@dataclass(frozen=True)
class Track:
    """One model through the backtest. `selected` is a track that changes model between periods."""

    fits: list[Fit]  # One for each tested period.
    predictions: Floats  # For `Results.tested`.
    final: Fit  # On all rows.


@dataclass(frozen=True)
class Results:
    task: Task
    sample: Sample
    planned: list[Period]
    tracks: dict[str, Track]

    @cached_property
    def periods(self) -> list[Period]:
        """Those that were tested."""
        return [period for period in self.planned if not period.skipped]

    @cached_property
    def tested(self) -> Ints:
        """The tested rows of the sample, period by period."""
        return np.concatenate([period.test for period in self.periods])

    @cached_property
    def tested_once(self) -> Ints:
        """The same rows, each once, although a bootstrap tests it in several draws."""
        return np.flatnonzero(np.bincount(self.tested))

    @cached_property
    def period_of_tested(self) -> Ints:
        return np.repeat(
            np.arange(len(self.periods)), [len(period.test) for period in self.periods]
        )

    @cached_property
    def parts(self) -> dict[str, slice]:
        """Where in `tested` the pooled rows, named `all`, and each period's rows are."""
        ends = np.cumsum([len(period.test) for period in self.periods])
        return {"all": slice(None)} | {
            period.name: slice(end - len(period.test), end)
            for period, end in zip(self.periods, ends, strict=True)
        }

    @property
    def models(self) -> list[str]:
        return [name for name in self.tracks if name != SELECTED]

    def best_model(self) -> str:
        """The model with the lowest pooled test loss; of equal ones, the first."""
        return min(
            self.models,
            key=lambda name: self.task.loss(
                self.tracks[name].predictions, self.sample, self.tested
            ),
        )


def run_backtest(
    sample: Sample,
    planned: list[Period],
    recipes: list[Recipe],
    inner: Inner,
    progress: Callable[[float], None],
    workers: Workers | None = None,
) -> Results:
    """`progress` hears the share that is done. Given `workers`, they do the fits."""
    final = Period("final", np.arange(len(sample.row)), np.empty(0, np.int64), None)
    periods = [*(period for period in planned if not period.skipped), final]
    fits = _Fits(sample, _plan_jobs(periods, recipes), inner, final)
    work = [len(spell[0].train) * len(recipe.schema.features) for spell, recipe in fits.jobs]
    done: list[int] = []
    by_period: dict[str, dict[str, _Outcome]] = {period.name: {} for period in periods}
    awaited = {period.name: sum(not one.kind.blends for one in recipes) for period in periods}
    lock = threading.Lock()

    def keep(place: int, outcomes: list[_Outcome]) -> None:
        spell, recipe = fits.jobs[place]
        for period, outcome in zip(spell, outcomes, strict=True):
            with lock:
                by_period[period.name][recipe.entry.name] = outcome
                awaited[period.name] -= 1
                is_last = not awaited[period.name]
            if is_last:
                _close_period(by_period[period.name], recipes, sample, period, period is final)
        done.append(work[place])
        progress(sum(done) / sum(work))

    progress(0.0)
    if workers:
        _spread(workers, fits, keep)
    else:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FitWarning)  # The run reports their concerns itself.
            each(lambda place: keep(place, fits.run(place)), range(len(fits.jobs)), sample)
    if sample.groups is None and periods[0].repeats is not None:
        # Draws test a row several times. As a group of its own, it counts once in every interval.
        sample = replace(sample, groups=final.train)
    return Results(recipes[0].task, sample, planned, _tracks(list(by_period.values()), recipes))


def _plan_jobs(periods: list[Period], recipes: list[Recipe]) -> list[_Job]:
    """The longest first, so that threads end together."""
    spells: dict[str, list[Period]] = {}
    for period in periods:
        spells.setdefault(period.tuned_in or period.name, []).append(period)
    jobs = [(spell, one) for spell in spells.values() for one in recipes if not one.kind.blends]
    return sorted(jobs, key=lambda job: -sum(len(period.train) for period in job[0]))


def _close_period(
    outcomes: dict[str, _Outcome],
    recipes: list[Recipe],
    sample: Sample,
    period: Period,
    is_final: bool,
) -> None:
    """Add the blends to a period's `outcomes`, and measure each fit on its training rows.

    Their predictions then go, or memory would grow with rows x periods x models.
    """
    for recipe in (recipe for recipe in recipes if recipe.kind.blends):
        members = [outcomes[name] for name in recipe.entry.members or ()]
        with naming_model(recipe.entry.name):
            fit = blend(recipe, _as_drawn(sample, period), [member.fit for member in members])
        forecasts = np.array([member.predictions for member in members]).T
        outcomes[recipe.entry.name] = _Outcome(fit, fit.pipeline.predict_matrix(forecasts))

    def measure(name: str) -> None:
        fit = measured(outcomes[name].fit, sample, period.train, keep_fitted=is_final)
        outcomes[name] = outcomes[name]._replace(fit=fit)

    each(measure, list(outcomes), sample)


def _tracks(by_period: list[dict[str, _Outcome]], recipes: list[Recipe]) -> dict[str, Track]:
    """The last of the periods is the final fit, which tests no row and may be the only one."""
    names = [recipe.entry.name for recipe in recipes]
    lines = {name: [outcomes[name] for outcomes in by_period] for name in names}
    if len(names) > 1:
        lines[SELECTED] = [
            min(rivals, key=lambda outcome: outcome.fit.inner_loss)
            for rivals in zip(*lines.values(), strict=True)
        ]
    return {
        name: Track(
            [outcome.fit for outcome in line[:-1]],
            np.concatenate([outcome.predictions for outcome in line]),
            line[-1].fit,
        )
        for name, line in lines.items()
    }


@dataclass(frozen=True)
class _Fits:
    """The fits of a backtest. Each depends on no other, so any thread or machine may run it."""

    sample: Sample
    jobs: list[_Job]
    inner: Inner
    final: Period

    def run(self, place: int) -> list[_Outcome]:
        sample, ((period, *later), recipe) = self.sample, self.jobs[place]
        is_final = period is self.final
        with naming_model(recipe.entry.name):
            fit = train(recipe, _as_drawn(sample, period), period.train, self.inner, is_final)
            refits = [refit(fit, sample, one.train) for one in later]
        if is_final:
            baseline = fit_baseline(fit.pipeline.encoder.steps, sample.columns, sample.weight)
            fit = replace(fit, pipeline=replace(fit.pipeline, baseline=baseline))
        pairs = zip([fit, *refits], [period, *later], strict=True)
        return [_Outcome(one, one.pipeline.predict(sample.columns, own.test)) for one, own in pairs]


def _spread(workers: Workers, fits: _Fits, keep: Callable[[int, list[_Outcome]], None]) -> None:
    shared = workers.share(fits)
    places = {
        workers.start(partial(_run_on_worker, place=place), shared, priority=-place): place
        for place in range(len(fits.jobs))
    }
    for done in workers.as_done(places):
        keep(places.pop(done), done.result())


def _run_on_worker(fits: _Fits, place: int) -> list[_Outcome]:
    """Both settings stay: a task that undid them at its end would undo them for its neighbours."""
    warnings.simplefilter("ignore", FitWarning)
    threadpool_limits(limits=1, user_api="blas")  # Or the last bits would differ.
    return fits.run(place)


def _as_drawn(sample: Sample, period: Period) -> Sample:
    return (
        sample if period.repeats is None else replace(sample, weight=sample.weight * period.repeats)
    )
