import numpy as np
import pytest

from creditml.kernels.columns import extremes
from creditml.models.by_column import columns_of, means_and_deviations

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(1, 3), (65, 2), (3, 8), (131, 7), (33_000, 5), (2_501, 501)])
def test_columns_are_the_transpose(shape):
    features = RANDOM.normal(size=shape)
    np.testing.assert_array_equal(columns_of(features), features.T)


@pytest.mark.parametrize("shift", [-9, 0, 9])
def test_extremes_are_those_of_the_finite_values(shift):
    values, unusable = RANDOM.normal(shift, size=99), np.array([np.nan, np.inf, -np.inf, -np.nan])
    assert extremes(np.append(unusable, values)) == (values.min(), values.max())
    assert extremes(unusable) == (0, 0)


def test_moments_pass_over_blanks_and_weightless_rows_in_any_units():
    values, weight = RANDOM.normal(3, size=200), np.arange(200.0) % 3
    units = np.array([1, 1e300, 1e-300])
    features = np.column_stack([values[:, None] * units, np.full((200, 2), [0.1, np.nan])])
    features[:3] = np.array([[1e308], [np.nan], [-np.inf]])
    mean = np.average(values[3:], weights=weight[3:])
    deviation = np.sqrt(np.average((values[3:] - mean) ** 2, weights=weight[3:]))
    means, deviations = means_and_deviations(features, weight)
    np.testing.assert_allclose([means[:3], deviations[:3]], np.outer([mean, deviation], units))
    assert means[3:].tolist() == [0.1, 0] and not deviations[3:].any()
