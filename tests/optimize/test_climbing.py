import numpy as np
import pytest
from scipy.optimize import rosen

from creditml.errors import CreditmlError
from creditml.optimize import hill_climb


def test_it_follows_a_curved_valley_and_never_rises():
    found = hill_climb(rosen, [-1.2, 1, -1.2, 1, 0])
    assert found.converged
    np.testing.assert_allclose(found.estimate, 1, atol=1e-7)
    assert found.trace[0] == rosen([-1.2, 1, -1.2, 1, 0])
    assert (np.diff(found.trace) <= 0).all()


def test_it_matches_least_squares_on_correlated_columns_of_any_scale():
    random = np.random.default_rng(0)
    X = (random.normal(size=(200, 6)) + 10 * random.normal(size=(200, 1))) * np.logspace(-9, 6, 6)
    y = X @ (1 / X.std(axis=0)) + random.normal(size=200)
    found = hill_climb(lambda b: np.mean((y - X @ b) ** 2), np.zeros(6))
    exact = np.linalg.lstsq(X / X.std(axis=0), y)[0]
    assert found.converged
    np.testing.assert_allclose(found.estimate * X.std(axis=0), exact, atol=1e-5)


def test_it_stays_within_bounds_and_can_end_on_one():
    def objective(point):
        assert point[0] <= 0.5
        return rosen(point)

    found = hill_climb(objective, [0, 0], [(None, 0.5), (None, None)])
    assert found.estimate[0] == 0.5
    assert found.estimate[1] == pytest.approx(0.25, abs=1e-6)


def test_it_needs_no_derivative_and_steps_back_from_nan():
    found = hill_climb(lambda p: abs(p[0] - 3) + p[1] - 1e-3 * np.log(p[1]), [0, 5])
    np.testing.assert_allclose(found.estimate, [3, 1e-3], rtol=1e-5)


def test_running_out_of_sweeps_is_not_convergence():
    found = hill_climb(rosen, [-1.2, 1], max_sweeps=2)
    assert (found.converged, len(found.trace)) == (False, 3)


@pytest.mark.parametrize(
    ("objective", "start", "settings", "message"),
    [
        (lambda p: np.nan, [1], {}, "not finite at the start"),
        (lambda p: -p[0], [1], {}, "no minimum"),
        (lambda p: -np.exp(p[0]), [1], {}, "no minimum"),
        (rosen, [1, np.nan], {}, "start is"),
        (rosen, [1, 1], {"bounds": [(0, 2)]}, "each of the 2 parameters"),
        (rosen, [1, 3], {"bounds": [(0, 2)] * 2}, "Parameter 1 starts at 3"),
        (rosen, [1, 1], {"max_sweeps": 0}, "max_sweeps is 0"),
        (rosen, [1, 1], {"tol": -1}, "tol is -1"),
    ],
)
def test_errors_name_the_cause(objective, start, settings, message):
    with pytest.raises(CreditmlError, match=message):
        hill_climb(objective, start, **settings)
