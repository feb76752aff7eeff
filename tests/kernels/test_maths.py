import numpy as np
import pytest
from scipy.special import expit

from creditml.kernels.arrays import frozen
from creditml.kernels.losses import LogLoss, loss_terms
from creditml.kernels.maths import exp_of_negative, log1p_of_fraction
from creditml.models.odds import probabilities


def test_exp_is_accurate_to_the_last_bits():
    values = -np.append(np.geomspace(1e-300, 700, 2000), np.linspace(0, 700, 2000))
    np.testing.assert_allclose([exp_of_negative(v) for v in values], np.exp(values), rtol=5e-16)


def test_exp_keeps_nan_and_never_reaches_zero():
    assert np.isnan(exp_of_negative(np.nan))
    assert exp_of_negative(-np.inf) == exp_of_negative(-700.0) > 0


def test_log1p_is_accurate_to_the_last_bits():
    values = np.append(np.geomspace(1e-300, 1, 2000), np.linspace(0, 1, 2000))
    np.testing.assert_allclose([log1p_of_fraction(v) for v in values], np.log1p(values), rtol=1e-15)


def test_both_probabilities_keep_full_precision():
    scores = np.linspace(-690, 690, 5001)
    expected = np.column_stack([expit(-scores), expit(scores)])
    np.testing.assert_allclose(probabilities(scores), expected, rtol=2e-15)


@pytest.mark.parametrize("target", [0.0, 1.0])
@pytest.mark.parametrize("score", [-300.0, -3.0, 0.0, 0.4, 40.0])
def test_log_loss_terms_follow_their_definitions(score, target):
    sign = 1 - 2 * target
    expected = (
        np.logaddexp(0, sign * score),
        sign * expit(sign * score),
        expit(score) * expit(-score),
    )
    np.testing.assert_allclose(loss_terms(LogLoss(), score, target), expected, rtol=1e-14)


def test_frozen_copies_only_what_is_not_contiguous():
    matrix = np.arange(12.0).reshape(3, 4)
    assert np.shares_memory(frozen(matrix), matrix)
    assert np.shares_memory(frozen(matrix.T), matrix)
    assert frozen(matrix[:, ::2]).flags.c_contiguous
    assert matrix.flags.writeable and not frozen(matrix).flags.writeable
