import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creditml.evaluation.ranking import Ranking
from creditml.evaluation.thresholds import (
    approving_share,
    break_even,
    capping_bad_rate,
    most_profitable,
)

# Few PDs, so that ties abound; both ends, and two with no float between them.
PDS = st.sampled_from([0.0, 0.1, np.nextafter(0.1, 1), 0.3, 0.5, 0.9, 1.0])
BOOKS = st.lists(st.tuples(PDS, st.integers(0, 1), st.integers(1, 4)), min_size=1, max_size=40).map(
    lambda loans: np.array(loans).T.copy()
)


def approvals(pd):
    """Every set of loans that some Z approves, the loosest first."""
    return [pd < z for z in [2, *np.unique(pd)[::-1]]]


@given(BOOKS)
def test_the_profit_rule_matches_brute_force(book):
    pd, bad, weight = book
    earnings = weight * (1 - 3 * bad)
    best = max(approvals(pd), key=lambda approved: earnings[approved].sum())
    np.testing.assert_array_equal(pd < most_profitable(Ranking(pd), earnings), best)


@given(BOOKS, st.floats(0, 1))
def test_the_approval_rule_matches_brute_force(book, share):
    pd, _, weight = book

    def miss(approved):
        return abs(weight[approved].sum() - share * weight.sum())

    assert miss(pd < approving_share(Ranking(pd), weight, share)) == min(map(miss, approvals(pd)))


@given(BOOKS, st.integers(0, 10))
def test_the_bad_rate_rule_matches_brute_force(book, tenths):
    pd, bad, weight = book
    loosest = next(a for a in approvals(pd) if 10 * weight[a] @ bad[a] <= tenths * weight[a].sum())
    z = capping_bad_rate(Ranking(pd), bad, weight, tenths / 10)
    np.testing.assert_array_equal(pd < z, loosest)


def test_every_cut_parts_the_scores_where_it_says():
    pd = np.array([0.0, 0.1, np.nextafter(0.1, 1), 0.5, 1.0])
    assert [np.sum(pd < Ranking(pd).cut(place)) for place in range(6)] == list(range(6))


@pytest.mark.parametrize(
    ("margin", "lgd", "z"),
    [(0.1, 0.6, 1 / 7), (1, 19, 0.05), (0.1, 0, 1), (0, 0, 1), (-0.1, 0, 0), (-0.1, 0.6, 0)],
)
def test_break_even_check_values(margin, lgd, z):
    assert break_even(margin, lgd) == pytest.approx(z)
    assert break_even(np.full(2, margin), lgd) == pytest.approx([z, z])


@pytest.mark.parametrize("goods", range(1, 400, 21))
def test_rounding_does_not_break_a_tie_in_profit(goods):
    """At the second PD, six margins of 0.1 pay for one loss of 0.6."""
    pd = np.repeat([0.1, 0.2, 0.4], [goods, 7, 1])
    earnings = np.repeat([0.1, -0.6], [goods + 6, 2])
    assert most_profitable(Ranking(pd), earnings) == pytest.approx(0.3)
    earnings[-2] -= 1e-6
    assert most_profitable(Ranking(pd), earnings) == pytest.approx(0.15)


@pytest.mark.parametrize("goods_pd", [0.1, 0.2])
@pytest.mark.parametrize("bads", range(1, 12))
def test_rounding_does_not_break_a_tie_with_approving_nobody(bads, goods_pd):
    pd = np.repeat([0.1, goods_pd, 0.4], [bads, 6 * bads, 1])
    earnings = np.repeat([-0.6, 0.1, -0.6], [bads, 6 * bads, 1])
    assert most_profitable(Ranking(pd), earnings) == pytest.approx((goods_pd + 0.4) / 2)
    earnings[0] -= 1e-6
    assert most_profitable(Ranking(pd), earnings) == 0


def test_a_huge_loss_that_is_declined_makes_no_tie_of_other_profits():
    pd, earnings = np.array([0.1, 0.2, 0.4]), np.array([1, -0.5, -1e15])
    assert most_profitable(Ranking(pd), earnings) == pytest.approx(0.15)
