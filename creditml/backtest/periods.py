"""The periods of a backtest: which rows train, and which are tested, under each scheme."""

import datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from creditml.backtest.sample import Sample
from creditml.backtest.task import Task
from creditml.errors import CreditmlError
from creditml.evaluation import splitters
from creditml.evaluation.splitters import Split
from creditml.features.encoder import as_index
from creditml.kernels.arrays import Flags, Ints
from creditml.scenario.durations import parse_duration
from creditml.scenario.sections import Backtest

_EPOCH = datetime.date(1970, 1, 1)
_MOST_PERIODS = 2_000
_DEFAULT_FOLDS = 5
_DEFAULT_DRAWS = 20
_DEFAULT_TEST_SHARE = 0.25


class Period(NamedTuple):
    name: str
    train: Ints
    test: Ints
    skipped: str | None  # The reason.
    repeats: Ints | None = None  # In a bootstrap, how often each row of the sample was drawn.
    tuned_in: str | None = None  # The earlier period whose settings this one keeps.


def resolve(backtest: Backtest, scheme: str, sample: Sample) -> Backtest:
    """Fill in the defaults, once, so that they can be recorded."""
    chosen: dict[str, object] = {"scheme": scheme}
    if scheme == "kfold":
        chosen["folds"] = backtest.folds or _DEFAULT_FOLDS
    if scheme == "bootstrap":
        chosen["draws"] = backtest.draws or _DEFAULT_DRAWS
    if scheme == "walk_forward":
        assert sample.dates is not None and sample.known is not None
        last = int(sample.dates.max())
        start = backtest.start or _default_start(sample.known, last)
        months = (last - _day(start)) / 30.4
        step = next((f"{size}mo" for size in (1, 3, 6) if months < 8 * size), "12mo")
        chosen |= {"start": start, "step": backtest.step or step}
    return backtest.model_copy(update=chosen)


def plan_periods(backtest: Backtest, task: Task, sample: Sample, seed: int) -> list[Period]:
    """The periods of a resolved backtest. Whether one is skipped depends on its training rows."""
    splits = _walk_forward(backtest, sample) if backtest.scheme == "walk_forward" else None
    everyone = np.arange(len(sample.row))
    if backtest.scheme == "kfold":
        folds = task.folds(sample, everyone, backtest.folds or 0, seed)
        splits = {str(number): fold for number, fold in enumerate(folds, 1)}
    if backtest.scheme == "bootstrap":
        draws = task.bootstrap(sample, everyone, backtest.draws or 0, seed)
        splits = {str(number): draw for number, draw in enumerate(draws, 1)}
    if splits is None:
        splits = {"holdout": _holdout(task, sample, everyone, seed)}
    periods = []
    for name, (train, test) in splits.items():
        # Repeats become weights, or a row's copies would fall on both sides of an inner fold.
        repeats = np.bincount(train, minlength=len(everyone)) if backtest.draws else None
        train = train if repeats is None else np.flatnonzero(repeats)
        skipped = (
            task.shortage(sample, train, backtest.inner) if len(test) else "it has no row to test"
        )
        periods.append(Period(name, train, test, skipped, repeats))
    if all(period.skipped for period in periods):
        fullest = max(periods, key=lambda period: (len(period.test) > 0, len(period.train)))
        advice = (
            "A row trains only once its outcome is known. Give more history, shorten the "
            'horizon, or set backtest.scheme = "kfold".'
            if backtest.scheme == "walk_forward"
            else "Check [target] and [backtest], or give more rows."
        )
        if backtest.window:
            advice += (
                f" backtest.window = {backtest.window!r} counts back from the refit date, so it "
                "must be well over the time that an outcome takes."
            )
        raise CreditmlError(
            f"No period can be tested. The fullest is {fullest.name}, and {fullest.skipped}."
            f"\n{advice}"
        )
    return _sharing_settings(periods, backtest.retune) if backtest.retune else periods


def _sharing_settings(periods: list[Period], retune: str) -> list[Period]:
    """A period tunes afresh only if `retune` has passed since the last one that did."""
    refits = pl.Series([period.name for period in periods]).str.to_date()
    lapses = refits.dt.offset_by(parse_duration(retune).times(1))
    shared, tuner, due = [], None, datetime.date.min
    for period, refit, lapse in zip(periods, refits, lapses, strict=True):
        if not period.skipped and refit >= due:
            tuner, due = period.name, lapse
        shared.append(period if tuner == period.name else period._replace(tuned_in=tuner))
    return shared


def _walk_forward(backtest: Backtest, sample: Sample) -> dict[str, Split]:
    dates, known = sample.dates, sample.known
    assert dates is not None and known is not None and backtest.start and backtest.step
    last, step = int(dates.max()), parse_duration(backtest.step)
    if _day(backtest.start) > last:
        raise CreditmlError(
            f"backtest.start is {backtest.start}, but the last row with a known outcome is dated "
            f"{_date(last)}. Start earlier."
        )
    count = (last - _day(backtest.start)) // (28 * step.months + step.days) + 2
    if count > _MOST_PERIODS:
        raise CreditmlError(
            f"backtest.step = {backtest.step!r} from {backtest.start} to {_date(last)} makes more "
            f"than {_MOST_PERIODS:,} periods. Lengthen it, or start later."
        )
    # Each date is counted from the start, so that a short month does not shift all later ones.
    offsets = pl.Series([step.times(number) for number in range(count)])
    refits = pl.repeat(backtest.start, count, eager=True).dt.offset_by(offsets)
    oldest = refits.dt.offset_by(parse_duration(backtest.window or "0d").times(-1))
    everyone, splits = np.arange(len(dates)), {}
    for refit, following, first in zip(refits, refits[1:], oldest, strict=False):
        if _day(refit) <= last:
            train = (dates < _day(refit)) & (known <= _day(refit))
            if backtest.window:
                train &= dates >= _day(first)
            test = (dates >= _day(refit)) & (dates < _day(following))
            splits[refit.isoformat()] = Split(_rows(train, everyone), _rows(test, everyone))
    return splits


def _rows(chosen: Flags, everyone: Ints) -> Ints:
    """Rows in order of date are one run, and all periods then share the memory of `everyone`."""
    return everyone[as_index(np.flatnonzero(chosen))]


def _holdout(task: Task, sample: Sample, everyone: Ints, seed: int) -> Split:
    if task.inner_by_time:
        return _later_holdout(task, sample, everyone)
    if sample.held_out is None:
        return splitters.hold_share(task.deal(sample, everyone, seed), _DEFAULT_TEST_SHARE)
    return Split(everyone[~sample.held_out], everyone[sample.held_out])


def _later_holdout(task: Task, sample: Sample, everyone: Ints) -> Split:
    """The last quarter of the dates by default. No training outcome overlaps a tested one."""
    dates, known, held = sample.dates, sample.known, sample.held_out
    assert dates is not None and known is not None
    if held is None or not held.any():
        last = task.folds(sample, everyone, round(1 / _DEFAULT_TEST_SHARE), 0)[-1]
        return last if held is None else Split(everyone, everyone[:0])
    apart = (known <= dates[held].min()) | (dates >= known[held].max())
    return Split(everyone[apart & ~held], everyone[held])


def _default_start(known: Ints, last: int) -> datetime.date:
    """The first of a month by which a quarter of the outcomes that can ever train are known."""
    usable = known[known <= last]
    if len(usable) == 0:
        raise CreditmlError(
            f"There is too little history for a walk-forward: the first outcome is known on "
            f"{_date(known.min())}, after the last row that can be tested, on {_date(last)}.\n"
            'Give more history, shorten the horizon, or set backtest.scheme = "kfold".'
        )
    enough = _date(np.quantile(usable, 0.25, method="higher"))
    start = (enough.replace(day=1) + datetime.timedelta(31)).replace(day=1)
    return enough if enough.day == 1 or _day(start) > last else start


def _day(date: datetime.date) -> int:
    return (date - _EPOCH).days


def _date(day: float) -> datetime.date:
    return _EPOCH + datetime.timedelta(int(day))
