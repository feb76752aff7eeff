import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import log_loss

from creditml.errors import CreditmlError
from creditml.models import BlendClassifier, BlendRegressor

RANDOM = np.random.default_rng(0)
RISK = RANDOM.normal(-2, 1.2, 20_000)
BAD = (RANDOM.random(20_000) < expit(RISK)) * 1.0
NOISE = RANDOM.normal(size=(20_000, 2)) * [0.5, 0.8]
# Two imperfect members, and one that makes the errors of both, twice over.
PDS = expit(RISK[:, None] + NOISE @ [[1, 0, 2], [0, 1, 2]])


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        (BlendClassifier, lambda p: log_loss(BAD, p)),
        (BlendRegressor, lambda p: np.mean((p - BAD) ** 2)),
    ],
)
def test_the_weights_are_the_best_on_the_simplex(model, loss):
    whole = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    best = minimize(
        lambda weights: loss(PDS @ weights / weights.sum()),
        np.ones(3) / 3,
        bounds=[(0, 1)] * 3,
        constraints=whole,
        tol=1e-14,
    )
    fitted = model(shrinkage=0).fit(PDS, BAD)
    np.testing.assert_allclose(fitted.weights_, best.x, atol=2e-3)
    assert fitted.weights_[2] == 0
    assert loss(fitted.forecast(PDS)) < min(map(loss, PDS.T))


def test_few_rows_leave_the_weights_nearer_equal():
    few, many = (BlendClassifier().fit(PDS[:rows], BAD[:rows]).weights_ for rows in (40, 20_000))
    assert np.ptp(few) < np.ptp(many) / 2


@pytest.mark.parametrize("size", [1, 1e300, 1e-300])
def test_twins_share_their_weight_at_any_scale(size):
    weights = BlendRegressor().fit(PDS[:, [0, 0, 2]] * size, BAD * size).weights_
    assert weights == pytest.approx([0.5, 0.5, 0], abs=0.02)


def test_a_perfect_member_takes_all():
    assert BlendRegressor().fit(np.column_stack([BAD, PDS]), BAD).weights_[0] == pytest.approx(1)


def test_a_column_that_is_no_probability_is_refused():
    with pytest.raises(CreditmlError, match="from 0 to 1"):
        BlendClassifier().fit(100 * PDS, BAD)
