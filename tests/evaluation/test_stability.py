import numpy as np
import pytest

from creditml.evaluation.stability import critical_psi, psi, psi_bins, psi_edges


def test_the_check_values():
    assert psi(np.array([0.5, 0.3, 0.2]), np.array([40, 30, 30]), 1000, 100) == pytest.approx(
        0.0628609, abs=1e-7
    )
    assert critical_psi(10, 1000, 100) == pytest.approx(16.918978 * 0.011)


def test_an_empty_bin_is_half_a_row():
    full, short = np.array([0.5, 0.5, 0]), np.array([1.0, 0, 0])
    expected = 0.5 * np.log(2) + (0.005 - 0.5) * np.log(0.01)
    assert psi(full, short, 1000, 100) == pytest.approx(expected)
    assert psi(short, full, 100, 1000) == pytest.approx(expected)


def test_chance_passes_the_critical_value_one_time_in_twenty():
    random, shares = np.random.default_rng(0), np.full(10, 0.1)
    draws = zip(*(random.multinomial(rows, shares, 2000) for rows in (5000, 500)), strict=True)
    passed = np.array([psi(*pair, 5000, 500) for pair in draws]) > critical_psi(10, 5000, 500)
    assert 0.035 < passed.mean() < 0.07


def test_bins_are_tenths_and_one_for_blanks():
    values = np.append(np.arange(100.0), [np.nan] * 3)
    edges = psi_edges(values, np.ones(103))
    assert np.bincount(psi_bins(values, edges)).tolist() == [10] * 10 + [3]
