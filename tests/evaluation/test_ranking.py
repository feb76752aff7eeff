import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creditml.evaluation.ranking import Ranking

ODD = st.sampled_from([0.0, -0.0, 1.0, np.nextafter(1, 2), np.nextafter(1, 0), -1.0, np.inf])


def check(scores):
    ranking, values = Ranking(scores), np.arange(len(scores)) * 1.0
    distinct, tie = np.unique(scores, return_inverse=True)
    np.testing.assert_array_equal(ranking.order, np.argsort(scores, kind="stable"))
    np.testing.assert_array_equal(ranking.scores, distinct)
    np.testing.assert_array_equal(ranking.sums(values), np.bincount(tie, values))
    np.testing.assert_array_equal(ranking.below(values)[1:], np.bincount(tie, values).cumsum())
    np.testing.assert_array_equal(ranking.to_rows(distinct), scores)


@given(st.lists(ODD | st.floats(allow_nan=False), min_size=1, max_size=70))
def test_it_orders_as_a_stable_sort_does(scores):
    check(np.array(scores))


@pytest.mark.parametrize("spread", [10, 5_000, 10**7, 10**12])
def test_scores_that_differ_only_in_their_last_bits(spread):
    check(0.5 + np.random.default_rng(0).integers(spread, size=5_000) * 2.0**-53)


def test_blanks_come_last_whatever_their_sign():
    assert Ranking(np.array([-np.nan, np.inf, np.nan, -1])).order.tolist() == [3, 1, 0, 2]
