import numpy as np
import pytest

from creditml.optimize.derivatives import Derivatives, by_secant
from creditml.optimize.newton import minimise
from creditml.optimize.penalty import Penalty


def least_squares(matrix, target):
    def objective(point):
        residual = matrix @ point - target
        return Derivatives(residual @ residual / 2, matrix.T @ residual, matrix.T @ matrix)

    return objective


def solve(objective, start, l1=0.0, l2=0.0, held=(), most_steps=100):
    ones = np.ones(len(start))
    flags = np.isin(np.arange(len(start)), held)
    penalty = Penalty(l1 * ones, l2 * ones)
    return minimise(objective, penalty, start, flags, tolerance=1e-8, most_steps=most_steps)


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    return random.normal(size=(30, 6)), random.normal(size=30)


@pytest.mark.parametrize("l2", [0.0, 3.0])
def test_a_quadratic_takes_one_step(problem, l2):
    matrix, target = problem
    solution = solve(least_squares(*problem), np.zeros(6), l2=l2)
    expected = np.linalg.solve(matrix.T @ matrix + 2 * l2 * np.eye(6), matrix.T @ target)
    np.testing.assert_allclose(solution.estimate, expected)
    assert solution.converged and len(solution.trace) == 2 and not solution.runaway.any()


def test_an_l1_solution_meets_the_kkt_conditions(problem):
    objective = least_squares(*problem)
    estimate = solve(objective, np.zeros(6), l1=3.0).estimate
    gradient, active = objective(estimate).gradient, estimate != 0
    assert 0 < active.sum() < 6
    np.testing.assert_allclose(gradient[active], -3 * np.sign(estimate[active]))
    assert np.all(np.abs(gradient[~active]) <= 3)


def test_held_and_aliased_parameters_stay_at_their_start(problem):
    matrix, target = problem
    matrix[:, 4] = matrix[:, 0] - 2 * matrix[:, 3]
    solution = solve(least_squares(matrix, target), np.zeros(6), held=[1])
    free = [0, 2, 3, 5]
    assert np.flatnonzero(solution.held).tolist() == [1, 4]
    assert not solution.estimate[[1, 4]].any()
    np.testing.assert_allclose(solution.estimate[free], np.linalg.lstsq(matrix[:, free], target)[0])
    inverse = solution.curvature.root_of_inverse @ solution.curvature.root_of_inverse.T
    expected = np.linalg.inv(matrix[:, free].T @ matrix[:, free])
    np.testing.assert_allclose(inverse[np.ix_(free, free)], expected)
    assert not inverse[[1, 4]].any()


def test_a_secant_update_agrees_with_the_step_and_stays_positive(problem):
    matrix, target = problem
    move, change = target[:6], matrix.T @ matrix @ target[:6]
    updated = by_secant(np.eye(6), move, change)
    np.testing.assert_allclose(updated @ move, change)
    for hessian in (updated, by_secant(np.eye(6), move, -change)):
        assert (hessian == hessian.T).all() and np.linalg.eigvalsh(hessian).min() > 0


def hyperbola(point):
    """Full Newton steps diverge on it from anywhere past 1."""
    value = np.hypot(1, point[0])
    return Derivatives(value, point / value, np.array([[value**-3]]))


def test_halving_tames_steps_that_overshoot():
    solution = solve(hyperbola, np.array([30.0]))
    assert solution.converged and abs(solution.estimate[0]) < 1e-10
    assert np.all(np.diff(solution.trace) <= 0)


def test_running_out_of_steps_is_reported():
    solution = solve(hyperbola, np.array([30.0]), most_steps=1)
    assert not solution.converged and len(solution.trace) == 2


def test_a_parameter_with_no_minimum_is_a_runaway():
    def objective(point):
        tail = np.exp(-point[1])
        slopes = np.array([2 * point[0], -tail])
        return Derivatives(point[0] ** 2 + tail, slopes, np.diag([2, tail]))

    assert solve(objective, np.ones(2)).runaway.tolist() == [False, True]
