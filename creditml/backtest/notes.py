"""What a reader should know about how the periods and the fits went."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from creditml.backtest.engine import Results, Track
from creditml.backtest.pipeline import Members
from creditml.models.calibration import Calibration
from creditml.models.kinds import KINDS


def engine_notes(results: Results) -> list[str]:
    notes = list(_on_periods(results))
    for name in results.models:
        notes += [f"Model {name}{note}" for note in _on_model(results, results.tracks[name])]
    return notes


def _on_periods(results: Results) -> Iterator[str]:
    skipped = [period for period in results.planned if period.skipped]
    for period in skipped[:3]:
        yield f"Period {period.name} was skipped: {period.skipped}."
    if len(skipped) > 3:
        yield f"{len(skipped) - 3} more periods were skipped. The table of periods says why."
    groups = results.sample.groups
    if groups is not None and results.sample.held_out is not None:
        (period,) = results.periods
        if shared := len(np.intersect1d(groups[period.train], groups[period.test])):
            yield (
                f"backtest.test puts {shared:,} groups on both sides, so the test does not show "
                "how a model does on new ones."
            )
    if results.periods[0].repeats is not None:
        yield (
            "Each bootstrap draw trains on 63% of the distinct rows, so a model fitted on all may "
            "do a little better. Totals over the draws are scaled to the size of one book."
        )


def _on_model(results: Results, track: Track) -> Iterator[str]:
    pipelines = [fit.pipeline for fit in (track.final, *track.fits)]
    raised = [found for one in pipelines if (found := one.estimator.concerns(one.labels()))]
    if raised:
        yield f", in {len(raised)} of {len(pipelines)} fits: {' '.join(raised[0])}"
    entry = track.final.recipe.entry
    if entry.imbalance or (entry.calibration not in (None, "none") and not entry.column):
        how = "on rebalanced rows, " * bool(entry.imbalance)
        yield f": its own tables describe its fit {how}before calibration, and not its final PDs."
    if getattr(pipelines[0].estimator, "clip", False):
        lines = [
            replace(pipeline, calibration=Calibration()).predict(
                results.sample.columns, period.test
            )
            for pipeline, period in zip(pipelines[1:], results.periods, strict=True)
        ]
        if clipped := np.isin(np.concatenate(lines), (0, 1)).sum():
            yield (
                f" is a straight line, and {clipped:,} of its {len(results.tested):,} test "
                "probabilities fell outside 0 to 1. They were clipped."
            )
    encoder = pipelines[0].encoder
    parts = encoder.pipelines if isinstance(encoder, Members) else pipelines[:1]
    if any(KINDS[part.kind].keeps_rows for part in parts):
        yield " keeps training rows in its model file. Guard the file as you do the data."
