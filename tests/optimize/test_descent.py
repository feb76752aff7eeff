import numpy as np
import pytest

from creditml.errors import CreditmlError
from creditml.optimize.descent import Schedule, descend, gradient_descent
from creditml.optimize.penalty import Penalty
from tests.textbook import EXPERIENCE, SALARY


def salary_error(point, rows=slice(None)):
    residual = 16.88 + point[0] * EXPERIENCE[rows] - SALARY[rows]
    return np.mean(residual**2), [2 * np.mean(residual * EXPERIENCE[rows])]


def test_the_salary_example():
    walk = gradient_descent(salary_error, [0.8], learning_rate=0.005)
    assert walk.gradients[:5, 0] == pytest.approx(
        [-48.664, -3.024, -0.188, -0.012, -0.001], abs=5e-4
    )
    assert walk.points[1:4, 0] == pytest.approx([1.043, 1.058, 1.059], abs=5e-4)
    assert walk.converged and walk.trace.tolist() == [salary_error(at)[0] for at in walk.points]


def test_both_decays_follow_their_formulas():
    rates = [
        Schedule(learning_rate=2, decay=decay, decay_rate=0.5).rate(4)
        for decay in ("none", "exponential", "inverse")
    ]
    assert rates == pytest.approx([2, 2 * np.exp(-2), 2 / 3])


@pytest.mark.parametrize("adam", [False, True])
def test_steps_follow_the_textbook_recurrences(adam):
    point, velocity, squares, expected = 0.8, 0.0, 0.0, []
    for step in range(1, 6):
        slope = salary_error([point])[1][0]
        if adam:
            velocity, squares = 0.6 * velocity + 0.4 * slope, 0.999 * squares + 0.001 * slope**2
            point -= 0.002 * velocity / (1 - 0.6**step) / np.sqrt(squares / (1 - 0.999**step))
        else:
            velocity = 0.6 * velocity - 0.002 * slope
            point += velocity
        expected.append(point)
    walk = gradient_descent(
        salary_error, [0.8], learning_rate=0.002, momentum=0.6, adam=adam, max_epochs=5
    )
    assert walk.points[1:, 0] == pytest.approx(expected) and not walk.converged


@pytest.mark.parametrize("size", [1, 7])
def test_batches_reach_the_same_minimum(size):
    random = np.random.default_rng(0)
    walk = gradient_descent(
        salary_error, [0.0], lambda: random.permutation(14).reshape(-1, size),
        learning_rate=0.0005 * size, decay="inverse", decay_rate=1, patience=30,
    )  # fmt: skip
    assert walk.converged and walk.estimate[0] == pytest.approx(1.0594, abs=0.02)


@pytest.mark.parametrize("ones", [np.ones(2), np.ones(1), 1])
def test_an_l1_penalty_gives_an_exact_zero(ones):
    penalty = Penalty(ones, ones / 2)
    goal = np.array([3.0, 0.2])
    walk = gradient_descent(
        lambda at: (np.sum((at - goal) ** 2), 2 * (at - goal)),
        [1.0, 1.0],
        penalty=penalty,
        learning_rate=0.2,
        momentum=0.3,
    )
    assert walk.estimate[0] == pytest.approx(5 / 3, abs=1e-5) and walk.estimate[1] == 0


@pytest.mark.parametrize("rate", [0.0107, 0.1, 1e200])
def test_divergence_however_slow_names_the_learning_rate(rate):
    with pytest.raises(CreditmlError, match=r"diverged.*learning_rate = "):
        gradient_descent(salary_error, [0.8], learning_rate=rate, max_epochs=50)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"momentum": 1}, "momentum is 1"), ({"decay": "invers"}, "Did you mean 'inverse'")],
)
def test_settings_are_checked(settings, cause):
    with pytest.raises(CreditmlError, match=cause):
        gradient_descent(salary_error, [0.8], learning_rate=0.001, **settings)


def test_the_caller_may_end_the_descent():
    schedule, rates = Schedule(learning_rate=0.1), []
    walker = schedule.walker(np.zeros(1))

    def epoch(rate):
        rates.append(rate)
        return 1 / (1 + len(rates))

    found = descend(epoch, walker, 1.0, schedule, enough=lambda: len(rates) == 3)
    assert found.converged and len(found.trace) == 4
