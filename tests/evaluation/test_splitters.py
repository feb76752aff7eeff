import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creditml.evaluation.splitters import (
    assign_folds,
    count_units,
    deal,
    hold_share,
    k_fold,
    numbered,
    purged_blocks,
)

TARGET = (np.arange(100) < 10) * 1.0


@pytest.mark.parametrize("seed", range(3))
def test_ten_defaults_in_ten_folds_get_a_fold_each(seed):
    splits = k_fold(100, TARGET, None, 10, seed)
    assert [(len(test), TARGET[test].sum()) for _, test in splits] == [(10, 1)] * 10
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(100))
    assert all(sorted([*train, *test]) == list(range(100)) for train, test in splits)


def test_the_seed_alone_decides_the_deal():
    first, again, other = (deal(100, None, None, seed).tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_groups_stay_whole_and_share_out_the_events():
    random = np.random.default_rng(0)
    groups = random.integers(0, 200, 1000) * 3
    target = (groups < 60) * 1.0
    for train, test in k_fold(1000, target, groups, 5, 0):
        assert not set(groups[train]) & set(groups[test])
        assert len(set(groups[test][target[test] == 1])) == 4
        assert len(test) == pytest.approx(200, abs=20)


def borrowers(seed):
    random = np.random.default_rng(seed)
    groups = (2000 * random.random(10_000) ** 2).astype(int)
    return (random.random(10_000) < random.beta(1, 10, 2000)[groups]) * 1.0, groups


@pytest.mark.parametrize("seed", range(3))
def test_grouped_folds_are_within_a_few_rows_of_each_other_in_each_class(seed):
    target, groups = borrowers(seed)
    fold = assign_folds(len(target), target, groups, 5, seed)
    assert np.ptp(np.bincount(fold, target)) <= 1
    assert np.ptp(np.bincount(fold, 1 - target)) <= 2
    assert np.ptp(np.bincount(assign_folds(len(target), None, groups, 5, seed))) <= 1


def test_grouped_folds_follow_the_seed_and_not_the_order_of_rows():
    target, groups = borrowers(0)
    order = np.random.default_rng(1).permutation(len(target))
    first, other = (assign_folds(len(target), target, groups, 5, seed) for seed in (0, 1))
    shuffled = assign_folds(len(target), target[order], groups[order], 5, 0)
    np.testing.assert_array_equal(shuffled, first[order])
    assert np.mean(first != other) > 0.5


@given(
    st.lists(st.tuples(*[st.sampled_from([0, 0, 1, 2, 90])] * 2), max_size=12), st.integers(2, 8)
)
def test_no_fold_goes_without_rows_or_a_class_while_another_has_groups_to_spare(counts, folds):
    cells = np.arange(2 * len(counts)).repeat(np.array(counts, int).ravel())
    groups, target = cells // 2, cells % 2 * 1.0
    fold = assign_folds(len(target), target, groups, folds, 0)
    for rows in (target == 0, target == 1, target >= 0):
        assert len(set(fold[rows])) == min(len(set(groups[rows])), folds)


def test_a_holdout_takes_its_share_of_each_class():
    train, test = hold_share(deal(100, TARGET, None, 0), 0.2)
    assert (len(train), len(test), TARGET[test].sum()) == (80, 20, 2)


def test_purged_blocks_train_on_exactly_the_rows_that_do_not_overlap():
    dates = np.random.default_rng(0).integers(0, 60, 300)
    known = dates + 5
    splits = purged_blocks(dates, known, 4)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(300))
    for train, test in splits:
        overlaps = (dates[:, None] < known[test]) & (dates[test] < known[:, None])
        np.testing.assert_array_equal(train, np.flatnonzero(~overlaps.any(axis=1)))
    assert len(purged_blocks(np.array([1, 1, 2]), np.array([2, 2, 3]), 5)) == 2


@pytest.mark.parametrize("groups", [[4, 0, 4, 9], [40, -3, 40, 90], [2**50, 0, 2**50, 2**60]])
def test_groups_are_numbered_in_their_order(groups):
    assert numbered(np.array(groups)).tolist() == [1, 0, 1, 2]


def test_units_are_rows_or_distinct_groups():
    cells = np.array([0, 0, 0, 2, 2])
    assert count_units(cells, 4, None).tolist() == [3, 0, 2, 0]
    assert count_units(cells, 4, np.array([0, 0, 5, 5, 5])).tolist() == [2, 0, 1, 0]
