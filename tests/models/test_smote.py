import numpy as np
import pytest
from scipy.spatial.distance import cdist

from creditml.errors import CreditmlError
from creditml.kernels.threads import use_threads
from creditml.models.smote import smote
from tests.models.simulated import simulated_book, with_codes

X, Y = simulated_book(400)
ONES = np.ones(400)


@pytest.mark.parametrize("target", [Y, 1 - Y])
def test_the_given_rows_come_first_and_the_classes_balance(target):
    features, labels, weight = smote(X, target, ONES)
    np.testing.assert_array_equal(features[:400], X)
    np.testing.assert_array_equal(labels[:400], target)
    assert labels.mean() == 0.5 and (weight == 1).all()


def test_each_new_row_lies_between_near_rows_whatever_the_units():
    units = np.array([1e200, 1, 1e-200, 50])
    new, real = smote(X * units, Y, ONES).features[400:] / units, X[Y == 1]
    near = np.argsort(cdist(real / X.std(axis=0), real / X.std(axis=0)), axis=1)[:, 1:6]
    apart, to_real = np.take_along_axis(cdist(real, real), near, 1), cdist(new, real)
    detours = to_real[:, :, None] + to_real[:, near] - apart
    assert detours.min(axis=(1, 2)).max() < 1e-12
    assert to_real.min() > 0


def test_codes_flags_and_blanks_are_copied():
    features = np.column_stack([with_codes(X, 40) * 2, X[:, 0] > 1, X[:, 0] * np.nan])
    features[::3, 2], features[::7, 0] = np.nan, np.nan
    new, real = smote(features, Y, ONES, [0]).features[400:], features[Y == 1]
    assert set(np.nan_to_num(new[:, 0], nan=-1)) <= set(np.nan_to_num(real[:, 0], nan=-1))
    assert set(new[:, 5]) == {0, 1}
    np.testing.assert_allclose(np.isnan(new).mean(axis=0), np.isnan(real).mean(axis=0), atol=0.08)


def test_neighbours_share_a_category_where_they_can():
    codes = np.arange(400) % 2
    features = np.column_stack([codes, codes, codes, codes, X[:, 0], 1000 + codes])
    features[Y == 0, 5] = 1e6 * X[Y == 0, 1]  # So the last column only records the two ends.
    new = smote(features, Y, ONES, [0, 1, 2, 3]).features[400:]
    assert np.mean(new[:, 5] == 1000 + new[:, 0]) > 0.95


def test_rows_are_drawn_by_weight_and_the_weights_balance():
    weight = np.where(Y == 0, 30, np.where(X[:, 2] > 0, 9.0, 1.0))
    features = X.copy()
    features[:40, 3], weight[:40] = 99, 0
    features, target, weights = smote(features, Y, weight)
    assert np.average(target, weights=weights) == pytest.approx(0.5)
    assert len(target) == 800 and features[400:, 3].max() < 5
    assert np.mean(features[400:, 2] > 0) == pytest.approx(0.9, abs=0.07)


def test_the_seed_alone_decides():
    features, target = simulated_book(12_000)
    results = []
    for count, seed in [(1, 0), (2, 0), (2, 1)]:
        with use_threads(count):
            results.append(smote(features, target, np.ones(12_000), seed=seed).features)
    np.testing.assert_array_equal(results[0], results[1])
    assert not np.array_equal(results[0], results[2])


def test_one_rare_row_is_repeated_and_a_balanced_book_is_left_alone():
    assert (smote(X, np.arange(400) == 3, ONES).features[400:] == X[3]).all()
    assert smote(X, np.arange(400) % 2, ONES).features.shape == X.shape
    with pytest.raises(CreditmlError, match="some weight in each class"):
        smote(X, Y, Y)
