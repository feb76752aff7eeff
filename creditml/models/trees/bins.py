"""Rows as byte bins, which every tree is grown on."""

import numpy as np

from creditml.evaluation.quantiles import sample_rows
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.binning import (
    BINS,
    Binned,
    fill_bins,
    fill_edges,
    fill_medians,
    transpose_bins,
)
from creditml.kernels.threads import parallel_map, spans
from creditml.models.base import Rows

_VALUES = 2**17  # Enough work for a thread.
_ROWS = 2**12
_COLUMNS = 4  # Columns that are sampled together, since they may share cache lines.


def find_edges(rows: Rows, levels: Ints, bins: int) -> tuple[Floats, Floats]:
    """The edges, and the bins' medians: each columns x BINS.

    Edges are weighted quantiles, or for a categorical column give one bin to each code.
    """
    chosen = sample_rows(len(rows.target))
    if not rows.weight[chosen].all():
        chosen = np.arange(len(rows.target))[chosen][rows.weight[chosen] > 0]
    weight = rows.weight[chosen]
    counts = None if (weight != weight[:1]).any() else frozen(np.arange(1.0, len(weight) + 1))
    edges, medians = np.full((len(levels), BINS), np.inf), np.zeros((len(levels), BINS))

    def fill(span: tuple[int, int]) -> None:
        sample = rows.features[chosen, slice(*span)].T.copy()
        for column, values in enumerate(sample, span[0]):
            if levels[column]:
                edges[column, : levels[column]] = np.arange(levels[column]) + 0.5
                continue
            if counts is None:
                order = np.argsort(values)
                ordered, running = frozen(values[order]), frozen(np.cumsum(weight[order]))
            else:
                values.sort()
                ordered, running = frozen(values), counts
            fill_edges(ordered, running, int(bins), edges[column])
            fill_medians(ordered, running, edges[column], medians[column])

    parallel_map(fill, spans(len(levels), max(_COLUMNS, _VALUES // (len(weight) + 1))))
    return edges, medians


def bin_rows(parts: list[Floats], edges: Floats, medians: Floats, levels: Ints) -> Binned:
    """Bin the training rows, which are the first part, and any validation rows after them."""
    training = len(parts[0])
    by_column = np.empty((len(edges), sum(len(part) for part in parts)), np.uint8)
    by_row = np.empty((training, len(edges)), np.uint8)

    def fill(job: tuple[int, tuple[int, int]]) -> None:
        part, span = job
        fill_bins(parts[part], span, edges, by_column, part * training + span[0])
        if part == 0:
            transpose_bins(by_column, span, by_row)

    size = max(_ROWS, _VALUES // len(edges))
    jobs = [(i, span) for i, part in enumerate(parts) for span in spans(len(part), size)]
    parallel_map(fill, jobs)
    return Binned(by_row, by_column, medians, np.isfinite(edges).sum(axis=1) + 2, levels > 0)
