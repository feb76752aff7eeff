import numpy as np

from creditml.kernels.distances import narrowed


def test_lifted_rows_round_their_lengths_as_saved_svms_expect():
    """Rounding them another way moves the scores of an SVR with C = 100 by 1e-4."""
    rows = np.random.default_rng(0).normal(size=(200, 20))
    lengths = np.square(rows.astype(np.float32)).sum(axis=1)
    np.testing.assert_array_equal(narrowed(rows, np.zeros(20), side="left")[0][:, -2], lengths)
    np.testing.assert_array_equal(narrowed(rows, np.zeros(20), side="right")[0][:, -1], lengths)
