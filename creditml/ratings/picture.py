"""An SVM in two dimensions, for drawing.

The margin of a machine on all the ratios has no faithful shadow on a plane. So one is fitted on the
plane itself, to the very rows that are drawn, and its support vectors are those that one sees.
"""

import numpy as np
import polars as pl

from creditml.backtest.sample import Sample
from creditml.features.encoder import Style, fit_encoder
from creditml.kernels.arrays import Floats
from creditml.models.svm.machines import SVC

_ROWS_DRAWN = 400
_CELLS = 36  # Along each side of the grid on which lines are traced.
_POINTS = {"x": pl.Float64, "y": pl.Float64, "investment_grade": pl.Boolean, "support": pl.Boolean}
_LINES = dict.fromkeys(("level", "x", "y", "next_x", "next_y"), pl.Float64)


def margin_tables(sample: Sample, axes: list[str] | None, seed: int) -> dict[str, pl.DataFrame]:
    """The points, and the lines in short pieces. Both are empty if no two ratios vary."""
    plane = _plane(sample, axes)
    points, lines = pl.DataFrame(schema=_POINTS), pl.DataFrame(schema=_LINES)
    if plane.shape[1] == 2 and np.ptp(plane, axis=0).all():
        random, share = np.random.default_rng(seed), _ROWS_DRAWN / len(plane)
        sides = [np.flatnonzero(sample.target == side) for side in (0, 1)]
        rows = np.concatenate(
            [random.permutation(side)[: max(20, round(share * len(side)))] for side in sides]
        )
        plane, target, weight = plane[rows], sample.target[rows], sample.weight[rows]
        machine = SVC(class_weight="balanced", gamma_factor=0.3, probability=False)
        machine.fit(plane, target, weight / weight.mean())
        support = np.isin(np.arange(len(rows)), machine.support_)
        points = pl.DataFrame([*plane.T, target > 0, support], _POINTS)
        edges = np.linspace(plane.min(axis=0), plane.max(axis=0), _CELLS + 1).T
        grid = np.stack(np.meshgrid(*edges), axis=-1)
        heights = machine.margins(grid.reshape(-1, 2)).reshape(grid.shape[:2])
        lines = pl.concat(
            pl.DataFrame([np.full(len(pieces), level), *pieces.T], _LINES)
            for level in (-1.0, 0.0, 1.0)
            for pieces in [contour(grid, heights - level)]
        )
    return {"margin_points": points, "margin_lines": lines}


def contour(grid: Floats, heights: Floats) -> Floats:
    """Where the heights cross 0: a piece (x, y, next x, next y) for each half of a cell."""
    nodes = np.dstack([grid, heights])
    corners = nodes[:-1, :-1], nodes[1:, 1:]
    halves = [np.stack([*corners, third], axis=2) for third in (nodes[1:, :-1], nodes[:-1, 1:])]
    starts = np.concatenate(halves).reshape(-1, 3, 3)
    ends = np.roll(starts, 1, axis=1)
    crossed = (starts[..., 2] > 0) != (ends[..., 2] > 0)  # Two sides of a triangle, or none.
    starts, ends = starts[crossed], ends[crossed]
    share = starts[:, 2:] / (starts[:, 2:] - ends[:, 2:])
    return (starts + share * (ends - starts))[:, :2].reshape(-1, 4)


def _plane(sample: Sample, axes: list[str] | None) -> Floats:
    """Every row's ranks on the axes, or else its first two components of all ranked ratios."""
    numeric = [name for name, kind in sample.schema.features.items() if kind == "number"]
    columns, rows = (
        {name: sample.columns[name] for name in axes or numeric},
        np.arange(len(sample.row)),
    )
    if len(columns) < 2:
        return np.empty((len(rows), 0))
    style = Style("rank", impute=True, codes=False, components=None if axes else 2)
    encoder = fit_encoder(style, columns, rows, sample.target, sample.weight, sample.groups)
    plane, names = encoder.transform(columns, rows), [name for name, _ in encoder.outputs()]
    return plane[:, [names.index(name) for name in axes]] if axes else plane
