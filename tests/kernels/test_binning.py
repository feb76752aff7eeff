import numpy as np
import pytest

from creditml.kernels.binning import BINS, apply_pieces, fill_bins, transpose_bins
from creditml.models.base import Rows
from creditml.models.trees.bins import find_edges

SPREADS = {
    "even": lambda normal: normal,
    "skewed": lambda normal: np.exp(20 * normal),
    "wider than a float": lambda normal: np.tanh(normal) * 1.7e308,
    "narrower than a float": lambda normal: np.round(normal * 100) * 5e-324,
    "tied": np.sign,
}


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("count", [0, 1, 8, 9, 254])
def test_bins_agree_with_a_plain_search(count, spread, order):
    random = np.random.default_rng(count)
    edges = np.full((3, BINS), np.inf)
    edges[:, :count] = np.sort(SPREADS[spread](random.normal(size=(3, count))))
    features = np.array(SPREADS[spread](random.normal(size=(700, 3))), order=order)
    features[10:15] = np.array([[np.nan, np.inf, -np.inf, 1e300, -1e300]]).T
    features[20 : 20 + count] = edges[:, :count].T  # A value on an edge belongs below it.
    features[300 : 300 + count] = np.nextafter(edges[:, :count].T, np.inf)
    bins = np.zeros((3, 700), np.uint8)

    fill_bins(features, (5, 700), edges, bins, 2)

    for column, values in enumerate(features[5:].T):
        expected = np.where(np.isnan(values), 0, np.searchsorted(edges[column], values) + 1)
        np.testing.assert_array_equal(bins[column], [0, 0, *expected, 0, 0, 0])


def test_bins_tell_apart_the_edges_that_are_wanted():
    edges, wanted = np.full((2, BINS), np.inf), np.zeros((2, BINS), bool)
    edges[:, :20], wanted[1, [3, 11]] = np.arange(20), True
    features = np.array([[0] * 6, [np.nan, 3, 3.5, 11, 11.5, 50]], float).T
    fill_bins(features, (0, 6), edges, bins := np.full((2, 6), 99, np.uint8), 0, wanted)
    assert bins.tolist() == [[99] * 6, [0, 1, 5, 5, 13, 13]]


def test_every_one_of_256_pieces_is_reached():
    edges, pieces = np.append(np.arange(255.0), np.inf), np.zeros((256, 3))
    pieces[:, 1] = np.arange(256)
    apply_pieces(np.append(np.arange(256.0), np.nan), edges, pieces, -1.0, out := np.empty(257))
    assert out.tolist() == [*range(256), -1]


@pytest.mark.parametrize("bins", [2, 10, 255])
@pytest.mark.parametrize("weighted", [False, True])
def test_edges_and_medians_are_weighted_quantiles(bins, weighted):
    random = np.random.default_rng(bins)
    normal = random.normal(size=(900, 5))
    features = np.column_stack(
        [
            normal[:, 0],
            normal[:, 1].round(),
            np.minimum(normal[:, 2], 0),
            np.ones(900),
            normal[:, 3] * np.nan,
        ]
    )
    features[:30] = np.repeat([np.nan, np.inf, -np.inf], 10)[:, None]
    weight = random.integers(0, 4, 900) if weighted else np.ones(900, int)

    edges, medians = find_edges(Rows(features, normal[:, 4], weight * 1.0), np.zeros(5, int), bins)

    repeated = np.repeat(features, weight, axis=0).T
    for values, found, middles in zip(repeated, edges, medians, strict=True):
        places = np.where(np.isnan(values), 0, np.searchsorted(found, values) + 1)
        for place in np.unique(places[places > 0]):
            inside = np.sort(values[places == place])
            assert middles[place] == inside[(len(inside) - 1) // 2]
        values = np.sort(values[np.isfinite(values)])
        distinct = np.unique(values)
        below = np.arange(len(distinct) - 1)
        if len(distinct) > bins:
            quantiles = values[-(-np.arange(1, bins) * len(values) // bins) - 1]
            below = np.unique(np.minimum(np.searchsorted(distinct, quantiles), below[-1]))
        assert found[np.isfinite(found)].tolist() == list(
            distinct[below] / 2 + distinct[below + 1] / 2
        )


@pytest.mark.parametrize("unit", [0.1, 1 / 3, 1e-9])
def test_rounding_in_the_weights_sums_moves_no_median(unit):
    random = np.random.default_rng(0)
    features, weight = random.normal(size=(1001, 20)).round(2), 1.0 + (np.arange(1001) < 20)
    expected = find_edges(Rows(features, weight, weight), np.zeros(20, int), 255)
    for rows in (np.arange(1001), random.permutation(1001)):
        scaled = Rows(features[rows], weight, weight[rows] * unit)
        np.testing.assert_array_equal(find_edges(scaled, np.zeros(20, int), 255), expected)


def test_transposing_touches_only_its_span():
    by_column = np.random.default_rng(0).integers(1, 256, (5, 700), np.uint8)
    by_row = np.zeros((700, 5), np.uint8)
    transpose_bins(by_column, (3, 600), by_row)
    np.testing.assert_array_equal(by_row[3:600], by_column.T[3:600])
    assert not by_row[:3].any() and not by_row[600:].any()
