"""Rows as byte bins, which every tree is grown on."""

import numpy as np

from creditml.evaluation.quantiles import distribution, sample_rows
from creditml.kernels.arrays import Bytes, Floats, Ints
from creditml.kernels.binning import BINS, Binned, fill_bins, transpose_bins
from creditml.kernels.splitting import Room
from creditml.kernels.threads import parallel_map, spans
from creditml.models.base import Rows

_SPAN = 2**15


def find_edges(rows: Rows, levels: Ints, bins: int) -> Floats:
    """Columns x BINS: weighted quantiles, or for a categorical column one bin for each code."""
    chosen = sample_rows(len(rows.target))
    sample, weight = rows.features[chosen], rows.weight[chosen]
    edges = np.full((len(levels), BINS), np.inf)

    def fill(column: int) -> None:
        if levels[column]:
            cuts = np.arange(levels[column]) + 0.5
        else:
            cuts = distribution(np.ascontiguousarray(sample[:, column]), weight).edges(bins)
        edges[column, : len(cuts)] = cuts

    parallel_map(fill, range(len(levels)))
    return edges


def bin_rows(parts: list[Floats], edges: Floats, levels: Ints) -> Binned:
    """Bin the training rows, which are the first part, and any validation rows after them."""
    training = len(parts[0])
    by_column = np.empty((len(edges), sum(len(part) for part in parts)), np.uint8)
    by_row = np.empty((training, len(edges)), np.uint8)

    def fill(job: tuple[int, tuple[int, int]]) -> None:
        part, span = job
        fill_bins(parts[part], span, edges, by_column, part * training + span[0])
        if part == 0:
            transpose_bins(by_column, span, by_row)

    jobs = [(i, span) for i, part in enumerate(parts) for span in spans(len(part), _SPAN)]
    parallel_map(fill, jobs)
    return Binned(by_row, by_column, np.isfinite(edges).sum(axis=1) + 2, levels > 0)


def bins_by_row(features: Floats, span: tuple[int, int], edges: Floats) -> Bytes:
    rows = span[1] - span[0]
    by_column = np.empty((len(edges), rows), np.uint8)
    by_row = np.empty((rows, len(edges)), np.uint8)
    fill_bins(features, span, edges, by_column, 0)
    transpose_bins(by_column, (0, rows), by_row)
    return by_row


def room_to_split() -> Room:
    order, sums, counts = np.empty((3, BINS), np.int64)
    return Room(order, np.empty(BINS), sums, counts)
