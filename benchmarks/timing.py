"""Timing one piece of work on every side, in alternating turns."""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

OURS = "creditml"
_LEAST_SECONDS = 0.1  # A quicker call is repeated within its turn.


class Quality(NamedTuple):
    """How a side's result is judged."""

    measure: Callable[[Any], float]
    show: str  # A format for the measure.
    higher_is_better: bool
    tolerance: float  # How far short of ours a peer may fall and still set the ratio.

    def matches(self, figure, other):
        """Whether `figure` is as good as `other`."""
        return (other - figure if self.higher_is_better else figure - other) <= self.tolerance


class Contest(NamedTuple):
    work: str
    target: float | None  # The ratio to reach. Default: 2.
    sides: dict[str, Callable[[], Any]]  # Those whose names start with OURS are no peers.
    quality: Quality
    warm_up: Callable[[], Any] | None = None  # Default: one untimed turn of our sides.


def auc_of(target, predict=lambda result: result):
    return Quality(lambda result: roc_auc_score(target, predict(result)), "AUC {:.4f}", True, 1e-3)


def distance_from(reference, tolerance=1e-6):
    return Quality(lambda result: np.abs(result - reference).max(), "off {:.0e}", False, tolerance)


def table(contests, repeats, patience=60):
    yield "| Work | creditml | Peers | Ratio | Target |"
    yield "| --- | --- | --- | --- | --- |"
    for contest in contests:
        yield from _rows(contest, *_play(contest, repeats, patience))


def _play(contest, repeats, patience):
    ours = [side for name, side in contest.sides.items() if name.startswith(OURS)]
    for warm_up in [contest.warm_up] if contest.warm_up else ours:
        warm_up()
    times, results = {name: [] for name in contest.sides}, {}
    began = time.perf_counter()
    for _ in range(repeats + 1):
        for name, side in contest.sides.items():
            _wait_until_idle()
            calls, start = 0, time.perf_counter()
            while (spent := time.perf_counter() - start) < _LEAST_SECONDS or not calls:
                results[name], calls = side(), calls + 1
            times[name].append(spent / calls)
        if time.perf_counter() - began > patience:
            break
    times = {name: turns[1:] or turns for name, turns in times.items()}  # The first warms peers up.
    seconds = {name: statistics.median(turns) for name, turns in times.items()}
    return seconds, {name: contest.quality.measure(result) for name, result in results.items()}


def _wait_until_idle():
    """BLAS and OpenMP threads spin for a while after a turn, on cores that the next side needs."""
    for _ in range(50):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.002:
            return


def _rows(contest, seconds, figures):
    """A row for each of our sides. A peer of lower quality is in brackets, and sets no ratio."""
    quality = contest.quality
    peers = sorted((name for name in seconds if not name.startswith(OURS)), key=seconds.get)

    def show(name):
        return f"{_duration(seconds[name])}, {quality.show.format(figures[name])}"

    for ours in (name for name in seconds if name.startswith(OURS)):
        rivals = [name for name in peers if quality.matches(figures[name], figures[ours])] or peers
        ratio = seconds[rivals[0]] / seconds[ours]
        cells = [f"{name} {show(name)}" for name in peers]
        cells = [
            cell if name in rivals else f"({cell})" for name, cell in zip(peers, cells, strict=True)
        ]
        target = contest.target or 2
        goal = f"{target:g}x" + (", missed" if ratio < target else "")
        if not quality.matches(figures[ours], figures[rivals[0]]):
            goal += ", lower quality"
        work = contest.work + ours.removeprefix(OURS)
        yield f"| {work} | {show(ours)} | {'; '.join(cells)} | {ratio:.1f}x | {goal} |"


def _duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"
