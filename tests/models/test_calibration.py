import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression

from creditml.models.calibration import fit_calibration
from tests.models.simulated import simulated_book

X, Y = simulated_book(4000)
PD = expit(2 * X[:, 0].round(1))
WEIGHT = 0.5 + np.arange(4000) % 2  # With a mean of 1.


def test_platt_is_a_logit_on_the_log_odds():
    terms = sm.add_constant(logit(PD))
    reference = sm.GLM(Y, terms, sm.families.Binomial(), var_weights=WEIGHT).fit()
    calibrated = fit_calibration("platt", PD, Y, WEIGHT * 40)(PD)
    np.testing.assert_allclose(calibrated, reference.predict(), atol=1e-5)


def test_isotonic_matches_scikit_learn_given_half_a_loan_at_each_end():
    padded = np.r_[PD, PD.min(), PD.max()], np.r_[Y, 1, 0], np.r_[WEIGHT, 0.5, 0.5]
    peer, grid = IsotonicRegression(out_of_bounds="clip").fit(*padded), np.linspace(0, 1, 999)
    calibration = fit_calibration("isotonic", PD, Y, WEIGHT * 40)
    np.testing.assert_allclose(calibration(grid), peer.predict(grid))


@pytest.mark.parametrize("method", ["platt", "isotonic"])
def test_separated_classes_still_get_rising_probabilities(method):
    levels = fit_calibration(method, PD, (PD > 0.5) * 1.0, WEIGHT)(np.array([0.45, 0.55]))
    assert 0 < levels[0] < 0.5 < levels[1] < 1


@pytest.mark.parametrize(("method", "target"), [("none", Y), ("platt", 0 * Y)])
def test_with_nothing_to_learn_nothing_is_changed(method, target):
    np.testing.assert_array_equal(fit_calibration(method, PD, target, WEIGHT)(PD), PD)


@pytest.mark.parametrize("method", ["platt", "isotonic"])
def test_a_class_with_no_weight_counts_as_absent(method):
    np.testing.assert_array_equal(fit_calibration(method, PD, Y, WEIGHT * (1 - Y))(PD), PD)


@pytest.mark.parametrize(("method", "predictions"), [("platt", 1 - PD), ("isotonic", 0 * PD + 0.5)])
def test_with_no_signal_only_the_level_is_set(method, predictions):
    calibrated = fit_calibration(method, predictions, Y, WEIGHT)(predictions)
    assert np.average(calibrated - Y, weights=WEIGHT) == pytest.approx(0, abs=1e-12)
    np.testing.assert_array_equal(np.argsort(calibrated), np.argsort(predictions))
