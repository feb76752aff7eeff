import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import rankdata

from creditml.errors import CreditmlError
from creditml.models.column import ColumnScore
from tests.models.contract import Contract
from tests.models.simulated import simulated_book

X, Y = simulated_book(20_000)
TRUE_PD = expit(X[:, :1] - X[:, 1:2] / 2 - 1.5)


@pytest.mark.parametrize(
    ("column", "direction"), [(TRUE_PD, 1), (TRUE_PD * 100, 1), (np.round(700 - 50 * X[:, :1]), -1)]
)
def test_loans_rank_as_the_column_does(column, direction):
    forecast = ColumnScore().fit(column, Y).forecast(column)
    np.testing.assert_array_equal(rankdata(forecast), rankdata(direction * column))
    assert forecast.mean() == pytest.approx(Y.mean())


def test_a_share_keeps_its_order_past_zero_and_one():
    forecast = ColumnScore().fit(TRUE_PD, Y).forecast([[-1], [0], [1e-7], [0.5], [1], [2]])
    assert np.all(np.diff(forecast) > 0)


def test_a_true_pd_is_left_nearly_as_it_is():
    forecast = ColumnScore().fit(TRUE_PD, Y).forecast(TRUE_PD)
    np.testing.assert_allclose(forecast, TRUE_PD[:, 0], atol=0.02)


def test_blanks_get_their_own_default_rate():
    blank = X[:, 1] < -1
    model = ColumnScore().fit(np.where(blank, np.nan, X[:, 0])[:, None], Y)
    assert model.forecast([[np.nan]]) == pytest.approx(Y[blank].mean(), abs=1e-3)


def test_uncalibrated_values_pass_through():
    model = ColumnScore(calibrate=False).fit(TRUE_PD, Y)
    np.testing.assert_array_equal(model.forecast(TRUE_PD), TRUE_PD[:, 0])


@pytest.mark.parametrize("value", [-0.1, 12.5, np.nan])
def test_uncalibrated_values_must_be_probabilities(value):
    with pytest.raises(CreditmlError, match=f"holds {value}"):
        ColumnScore(calibrate=False).fit(TRUE_PD, Y).forecast([[value]])


class TestContract(Contract):
    model = ColumnScore()
    # It is no public estimator, and reads only its first column.
    test_scikit_learns_checks = test_it_works_in_a_pipeline_under_a_grid_search = None
    test_the_thread_count_changes_no_bit = None


@pytest.mark.parametrize("count", [1, 50])
def test_outliers_neither_reverse_nor_flatten_a_score(count):
    random = np.random.default_rng(0)
    score = random.normal(680, 50, 5000)
    bad = random.random(5000) < 1 / (1 + np.exp(2.5 + (score - 680) / 50))
    score[np.flatnonzero(bad)[:count]] = 999_999 + np.arange(count) * 1000
    pd = ColumnScore().fit(score[:, None], bad).forecast(score[:, None])
    np.testing.assert_array_equal(np.argsort(pd), np.argsort(-score))
    assert np.quantile(pd, 0.9) > 1.5 * np.quantile(pd, 0.1)
