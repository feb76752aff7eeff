import numpy as np
import pytest

from creditml.kernels.arrays import frozen
from creditml.kernels.binning import BINS, fill_bins, transpose_bins


@pytest.mark.parametrize("count", [0, 1, 7, 254])
def test_bins_agree_with_a_plain_search(count):
    random = np.random.default_rng(count)
    edges = np.full((3, BINS), np.inf)
    edges[:, :count] = np.sort(random.normal(size=(3, count)))
    features = random.normal(size=(700, 3))
    features[10:15] = np.array([[np.nan, np.inf, -np.inf, 1e300, -1e300]]).T
    features[20 : 20 + count] = edges[:, :count].T  # A value on an edge belongs below it.
    bins = np.zeros((3, 700), np.uint8)

    fill_bins(frozen(features), (5, 700), edges, bins, 2)

    for column, values in enumerate(features[5:].T):
        expected = np.where(np.isnan(values), 0, np.searchsorted(edges[column], values) + 1)
        np.testing.assert_array_equal(bins[column], [0, 0, *expected, 0, 0, 0])


def test_transposing_touches_only_its_span():
    by_column = np.random.default_rng(0).integers(1, 256, (5, 700), np.uint8)
    by_row = np.zeros((700, 5), np.uint8)
    transpose_bins(by_column, (3, 600), by_row)
    np.testing.assert_array_equal(by_row[3:600], by_column.T[3:600])
    assert not by_row[:3].any() and not by_row[600:].any()
