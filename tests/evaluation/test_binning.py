from itertools import combinations

import numpy as np
import pytest
from scipy.special import xlogy

from creditml.evaluation.binning import Rules, bin_codes, bin_numbers, trend_of
from creditml.evaluation.evidence import Outcomes


def binned(values, target, special=(), **rules):
    cells = np.empty(len(values), np.uint8)
    outcomes = Outcomes.of(target * 1.0, np.ones(len(values)))
    bins = bin_numbers(values * 1.0, outcomes, Rules(**rules), special, cells)
    return bins, bins.bin_of_cell[cells]


def follows(trend, rates):
    signs = np.sign(np.diff(rates)) * (1 if trend in ("ascending", "peak") else -1)
    return (signs > 0).all() if trend.endswith("ing") else (np.diff(signs) <= 0).all()


@pytest.mark.parametrize("trend", ["ascending", "descending", "peak", "valley"])
@pytest.mark.parametrize("seed", range(3))
def test_no_other_cuts_are_better(trend, seed):
    random = np.random.default_rng(seed)
    values = random.integers(8, size=900)
    bad = random.random(900) < random.uniform(0.1, 0.6, 8)[values]

    def merit(cuts):
        bins = np.searchsorted(cuts, values)
        rows, events = np.bincount(bins), np.bincount(bins, bad)
        if rows.min() < 0.15 * 900 or not follows(trend, events / rows):
            return -np.inf
        fit = xlogy(events, events / rows) + xlogy(rows - events, 1 - events / rows)
        return fit.sum() - len(cuts)

    best = max(merit(cuts) for count in range(8) for cuts in combinations(range(7), count))
    assert merit(binned(values, bad, trend=trend, min_bin_size=0.15)[0].cuts) == pytest.approx(best)


def test_noise_all_but_never_turns():
    random, trends = np.random.default_rng(0), []
    for _ in range(200):
        bins, _ = binned(random.normal(size=2000), random.random(2000) < 0.1)
        _, weight, events = bins.tally[:-1].T
        trends.append(trend_of(events / weight))
    assert trends.count("peak") + trends.count("valley") <= 2


@pytest.mark.parametrize("most", [2, 5, 10])
def test_the_number_of_bins_is_limited(most):
    random = np.random.default_rng(0)
    values = random.random(50_000)
    bins, _ = binned(values, random.random(50_000) < values, max_bins=most)
    assert max(1, most - 3) <= len(bins.cuts) < most


@pytest.mark.parametrize("code", [-9.0, 0.0, 50.0, 999.0])
def test_a_special_code_is_alone_in_its_bin_wherever_it_lies(code):
    values = np.append(np.arange(3000) % 100, [code] * 50 + [np.nextafter(code, 1e9), np.nan])
    bins, bin_of_row = binned(values, (np.arange(3052) % 7 == 0) | (values > 80), [code])
    np.testing.assert_array_equal(bin_of_row == len(bins.cuts) + 1, values == code)
    np.testing.assert_array_equal(bin_of_row == len(bins.cuts) + 2, np.isnan(values))


def test_a_bin_with_no_event_is_finite_and_the_safest():
    values = np.repeat([np.nan, 1, 2], [40, 2000, 2000])
    bad = np.repeat([0, 1, 0, 1, 0], [40, 2, 1998, 1000, 1000])
    evidence = binned(values, bad)[0].evidence
    assert np.isfinite(evidence).all() and evidence[2] >= evidence[0] > 0 > evidence[1]


def test_the_most_categories_are_grouped():
    random = np.random.default_rng(0)
    codes = random.integers(254, size=20_000)
    outcomes = Outcomes.of((random.random(20_000) < 0.1 + 0.8 * (codes % 2)) * 1.0, np.ones(20_000))
    bins = bin_codes((codes + 1).astype(np.uint8), 254, outcomes, Rules(), [], ordered=False)
    evidence = bins.evidence[bins.bin_of_cell[1:]]
    assert np.mean(np.sign(evidence[:254]) == 1 - 2 * (np.arange(254) % 2)) > 0.97
    assert evidence[254] == 0 and bins.freedom == 253
