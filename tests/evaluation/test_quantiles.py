import numpy as np
import pytest

from creditml.evaluation.quantiles import distribution, sample_rows


def edges(values, bins):
    return distribution(np.array(values, float), np.ones(len(values))).edges(bins)


def test_weights_count_as_repeats():
    random = np.random.default_rng(0)
    values, weight = random.normal(size=500).round(2), random.integers(0, 4, 500)
    repeated = distribution(np.repeat(values, weight), np.ones(weight.sum()))
    np.testing.assert_array_equal(distribution(values, weight * 1.0), repeated)


def test_bins_hold_equal_shares():
    np.testing.assert_array_equal(edges(range(100), 4), [24.5, 49.5, 74.5])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([np.nan, np.inf], []),
        ([3, 3], []),
        ([0] * 99 + [1, 2], [0.5, 1.5]),
        ([*range(9)] + [9] * 91, [8.5]),
        ([1.0e308, 1.5e308], [1.25e308]),
        ([np.nextafter(1, 0), 1], [np.nextafter(1, 0)]),
    ],
)
def test_edges_of_awkward_columns(values, expected):
    assert edges(values, 4).tolist() == expected


def test_a_sample_takes_one_row_from_each_stretch():
    assert sample_rows(10, 10) == slice(None)
    np.testing.assert_array_equal(sample_rows(1000, 100) // 10, np.arange(100))
