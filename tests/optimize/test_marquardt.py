import numpy as np
import pytest
from scipy.optimize import least_squares

from creditml.errors import CreditmlError
from creditml.optimize import levenberg_marquardt


def valley(point):
    return [10 * (point[1] - point[0] ** 2), 1 - point[0]]


def test_it_follows_a_curved_valley_to_a_zero_residual():
    found = levenberg_marquardt(valley, [-1.2, 1])
    assert found.converged
    np.testing.assert_allclose(found.estimate, 1, atol=1e-10)
    assert found.trace[0] == pytest.approx(24.2)
    assert (np.diff(found.trace) <= 1e-20).all()


def test_an_exact_fit_may_have_a_parameter_of_zero():
    x = np.linspace(0, 1, 20)
    found = levenberg_marquardt(lambda b: b[0] * np.exp(b[1] * x) + b[2] - 2 * np.exp(x), [1, 2, 1])
    assert found.converged
    np.testing.assert_allclose(found.estimate, [2, 1, 0], atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_it_matches_scipy_within_bounds_and_never_leaves_them(seed):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(30, 6)) + 3 * random.normal(size=(30, 1)), random.normal(size=30)

    def residuals(point):
        assert np.abs(point).max() <= 0.1
        return X @ point - y

    found = levenberg_marquardt(residuals, np.zeros(6), [(-0.1, 0.1)] * 6)
    peer = least_squares(residuals, np.zeros(6), bounds=(-0.1, 0.1), ftol=1e-15, gtol=1e-15)
    assert found.converged and np.abs(found.estimate).max() == 0.1
    np.testing.assert_allclose(found.estimate, peer.x, atol=1e-6)


def test_it_steps_back_from_nan_and_the_function_may_reuse_its_buffer():
    buffer = np.empty(1)
    found = levenberg_marquardt(lambda b: np.add(np.log(b), 5, out=buffer), [10])
    assert found.estimate == pytest.approx(np.exp(-5))


@pytest.mark.parametrize(
    ("residuals", "message"),
    [
        (lambda b: b * np.nan, "not finite at the start"),
        (lambda b: np.where(b == 1, 1, np.nan), "no finite slope by parameter 0"),
        (lambda b: b.sum(), "one real number for each row"),
    ],
)
def test_errors_name_the_cause(residuals, message):
    with pytest.raises(CreditmlError, match=message):
        levenberg_marquardt(residuals, [1])
