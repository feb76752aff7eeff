import numpy as np
import pytest

from creditml.evaluation.bootstrap import Bootstrap


def band(values, groups=None, seed=0):
    bootstrap = Bootstrap(len(values), groups, seed)
    return np.ravel(bootstrap.band(bootstrap.sums(values, np.zeros(len(values), int), 1)))


def test_totals_are_exact_in_each_cell():
    values, cell = np.arange(3000.0), np.arange(3000) % 3
    bootstrap = Bootstrap(3000, None, 0)
    totals = bootstrap.band(bootstrap.sums(values, cell, 4))[0]
    np.testing.assert_array_equal(totals, np.bincount(cell, values, 4))


@pytest.mark.parametrize("units", [300, 1500, 20_500])
@pytest.mark.parametrize("copies", [1, 4])
def test_a_band_is_as_wide_as_theory_says_whatever_the_mean(units, copies):
    values = np.random.default_rng(0).normal(5, 1, units)
    groups = np.repeat(np.arange(units) * 7, copies)
    total, low, high = band(np.repeat(values, copies), groups if copies > 1 else None)
    assert low < total < high
    assert high - low == pytest.approx(2 * 1.96 * values.std() * copies * units**0.5, rel=0.12)


@pytest.mark.parametrize("units", [151, 5_000])
def test_over_many_seeds_a_band_is_neither_too_wide_nor_off_centre(units):
    values = np.random.default_rng(0).normal(5, 1, units)
    total, low, high = np.mean([band(values, seed=seed) for seed in range(60)], axis=0)
    reach = 1.96 * values.std() * units**0.5
    assert [total - low, high - total] == pytest.approx([reach, reach], rel=0.025)


@pytest.mark.parametrize("units", [3, 603, 2_500])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_gain_that_rests_on_one_loan_has_a_limit_of_exactly_zero(units, sign):
    values = np.append(sign * 6000.1, np.zeros(units - 1))
    _, low, high = band(values)
    assert (low if sign > 0 else high) == 0


def test_a_large_total_keeps_the_digits_of_its_narrow_band():
    values = np.random.default_rng(0).normal(size=500)
    np.testing.assert_allclose(band(values + 1e6) - 500e6, band(values), atol=0.01)


def test_bands_cover_the_truth_about_95_times_in_100():
    random = np.random.default_rng(0)
    bands = [band(np.where(random.random(150) < 0.2, -0.6, 0.1), seed=s) for s in range(300)]
    covered = [low < 150 * -0.04 < high for _, low, high in bands]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.038)  # Three deviations.


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_a_band_does_not_depend_on_the_unit(unit):
    values = np.random.default_rng(0).normal(5, 1, 300)
    np.testing.assert_allclose(band(values * unit) / unit, band(values), rtol=1e-6)
