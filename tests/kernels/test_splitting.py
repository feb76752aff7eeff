from itertools import product

import numpy as np
import pytest

from creditml.kernels.binning import BINS
from creditml.kernels.histogram import Tally
from creditml.kernels.splitting import Limits, best_split, mark_right, room_to_split


def limited(l2, least_hessian, least_rows=1):
    return Limits(l2, least_hessian, least_rows, 1.0, False, 0.0, -np.inf, np.inf, -1.0)


def gain_of(right, gradient, hessian, limits):
    def worth(side):
        return float(gradient[side].sum()) ** 2 / (hessian[side].sum() + limits.l2)

    if min(hessian[right].sum(), hessian[~right].sum()) < limits.least_hessian:
        return -np.inf
    return worth(right) + worth(~right) - worth(slice(None))


def search(gradient, hessian, categorical, limits, counts=()):
    """The kernel's gain, and the bins that it sends right."""
    cells = (gradient << 32) + hessian
    tally, room = Tally(cells, np.array(counts, np.int64), np.arange(BINS)), room_to_split()
    gain, cut = best_split(tally, cells.sum(), categorical, limits, room)
    marks = np.empty(BINS, np.uint8)
    medians = np.arange(float(BINS))
    right_sum = mark_right(tally, cells.sum(), categorical, medians, limits, room, cut, marks)
    right = marks[: len(cells)] == 1
    assert right_sum == cells[right].sum()
    return gain, right


@pytest.mark.parametrize("bins", [3, 20, BINS])
@pytest.mark.parametrize("seed", range(8))
def test_a_numeric_split_is_the_best_of_all_cuts(bins, seed):
    random = np.random.default_rng(seed)
    gradient, hessian = random.integers(-9999, 9999, bins), random.integers(1, 9999, bins)
    if seed % 4 == 0:
        gradient[0] = hessian[0] = 0
    limits = limited(50.0, hessian.sum() * 0.02 * seed + 1)
    candidates = [
        np.append(blanks_right, np.arange(1, bins) > cut)
        for cut, blanks_right in product(range(bins), [False, True])
    ]
    best = max(gain_of(right, gradient, hessian, limits) for right in candidates)

    gain, right = search(gradient, hessian, False, limits)

    assert best > 0
    assert gain == pytest.approx(best, rel=1e-9)
    assert gain_of(right, gradient, hessian, limits) == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_a_split_of_categories_is_the_best_of_all_subsets(seed):
    random = np.random.default_rng(seed)
    gradient, hessian = random.integers(-9999, 9999, 8), random.integers(1000, 9999, 8)
    limits = limited(0.0, 1.0)
    subsets = map(np.array, product([False, True], repeat=8))
    best = max(gain_of(right, gradient, hessian, limits) for right in subsets)

    gain, right = search(gradient, hessian, True, limits)

    assert gain == pytest.approx(best, rel=1e-9)
    assert gain_of(right, gradient, hessian, limits) == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize(("hessian", "heavier"), [([0, 90, 10], 1), ([0, 10, 90], 2)])
def test_unseen_blanks_follow_the_heavier_side(categorical, hessian, heavier):
    _, right = search(np.array([0, -9, 9]), np.array(hessian), categorical, limited(0.0, 1.0))
    assert right[1] != right[2]
    assert right[0] == right[heavier]


def test_there_is_no_gain_when_a_side_would_be_too_light():
    gain, _ = search(np.array([0, -9, 9]), np.array([0, 90, 10]), False, limited(0.0, 11.0))
    assert gain <= 0


@pytest.mark.parametrize("seed", range(12))
def test_counts_rule_out_exactly_the_cuts_with_too_few_rows(seed):
    random = np.random.default_rng(seed)
    gradient, hessian = random.integers(-9999, 9999, 12), random.integers(1, 9999, 12)
    counts, limits = random.integers(1, 6, 12), limited(0.0, 1.0, seed + 2)
    cuts = [np.append(blanks, np.arange(1, 12) > cut) for cut in range(1, 12) for blanks in (0, 1)]
    sides = [cut == 1 for cut in cuts if seed + 2 <= counts @ cut <= counts.sum() - seed - 2]
    best = max(gain_of(right, gradient, hessian, limits) for right in sides)

    assert search(gradient, hessian, False, limits, counts)[0] == pytest.approx(best, rel=1e-9)
