import numpy as np

from creditml.evaluation.multiple import holm


def test_holm_steps_down_and_never_reverses_the_order():
    np.testing.assert_allclose(holm([0.01, 0.04, 0.03, 0.005]), [0.03, 0.06, 0.06, 0.02])
    np.testing.assert_allclose(holm([0.9, 0.6]), [1, 1])


def test_a_missing_p_value_is_no_test():
    np.testing.assert_allclose(holm([np.nan, 0.02, 0.3]), [np.nan, 0.04, 0.3])
    assert len(holm([])) == 0
