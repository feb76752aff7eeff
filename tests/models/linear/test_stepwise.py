import numpy as np
import pytest
import statsmodels.api as sm

from creditml.errors import CreditmlError
from creditml.models import LinearRegression, LogisticRegression
from tests.models.simulated import simulated_book, with_codes


def brute_force(model, X, y, direction, criterion):
    """Refit every possible move at every step."""

    def judge(columns):
        fit = model(y, np.column_stack([np.ones(len(y)), X[:, sorted(columns)]])).fit(disp=0)
        return getattr(fit, criterion)

    everything = set(range(X.shape[1]))
    chosen = set() if direction == "forward" else everything
    while moves := everything - chosen if direction == "forward" else chosen:
        best = min((chosen ^ {column} for column in moves), key=judge)
        if judge(best) >= judge(chosen):
            break
        chosen = best
    return sorted(chosen), judge(chosen)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("criterion", ["aic", "bic"])
@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize(
    ("ours", "theirs"), [(LinearRegression, sm.OLS), (LogisticRegression, sm.Logit)]
)
def test_it_takes_the_moves_that_brute_force_does(ours, theirs, direction, criterion, seed):
    X, y = simulated_book(400, 8, seed)
    X = X + 0.5 * np.roll(X, 1, axis=1)
    columns, value = brute_force(theirs, X, y, direction, criterion)
    model = ours(stepwise=direction, criterion=criterion).fit(X, y)
    assert 0 < len(columns) < 8
    assert (
        np.flatnonzero(model.selected_).tolist() == np.flatnonzero(model.coef_).tolist() == columns
    )
    assert model.steps_[-1].criterion == pytest.approx(value)
    assert model.statistics_[criterion.upper()] == pytest.approx(value)


def test_a_categorical_column_moves_whole_and_a_twin_is_dropped():
    X, _ = simulated_book(500)
    coded = np.column_stack([with_codes(X, 4, 3), X[:, 2]])
    y = (coded[:, 0] == 2) + X[:, 2] + np.random.default_rng(5).normal(size=500) / 4
    model = LinearRegression(stepwise="backward", criterion="bic", categorical_features=[0, 1])
    assert model.fit(coded, y).selected_.tolist()[:4] == [True, False, False, False]
    assert model.selected_.sum() == 2 and np.count_nonzero(model.coef_) == 4


def test_a_penalty_is_refused():
    with pytest.raises(CreditmlError, match="l1 = 0 and l2 = 0"):
        LogisticRegression(stepwise="forward", l2=0.1).fit(*simulated_book(100))


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_sampling_weights_neither_hide_signal_nor_make_it(criterion):
    X, y = simulated_book(60_000, 10)
    random = np.random.default_rng(3)
    y *= random.random(len(y)) < 0.06
    kept = (y > 0) | (random.random(len(y)) < 0.02)
    model = LogisticRegression(stepwise="forward", criterion=criterion)
    assert model.fit(X[kept], y[kept], np.where(y[kept], 1, 50)).selected_[:2].all()
    X, y = simulated_book(3000, 22)
    model.fit(X, y, np.where(random.random(3000) < 0.1, 20, 1))
    assert model.selected_[2:].sum() <= (6 if criterion == "aic" else 1)
    assert model.statistics_["AIC"] is None
