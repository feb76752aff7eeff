import numpy as np
import pytest

from creditml.evaluation.cells import edges_below, edges_reached, tally
from creditml.evaluation.metrics import Scored


@pytest.mark.parametrize("edges", [[], [0.0], [-1, 0, 0.5, 0.5, 2]])
def test_a_value_on_an_edge_has_reached_it_but_is_not_above_it(edges):
    values = np.random.default_rng(0).normal(size=1500).round(1)
    np.testing.assert_array_equal(edges_below(values, edges), np.searchsorted(edges, values))
    reached = np.searchsorted(edges, values, "right")
    np.testing.assert_array_equal(edges_reached(values, edges), reached)


def test_a_tally_sums_each_class_in_each_cell():
    rows = Scored(np.array([0.1, 0.2, 0.5]), np.array([0.0, 0, 1]), np.array([1.0, 2, 3]))
    sums = tally(rows, [0, 0, 2], 3)
    assert sums.rows.tolist() == [[2, 0], [0, 0], [0, 1]]
    assert sums.weight.tolist() == [[3, 0], [0, 0], [0, 3]]
    assert sums.squared_weight.tolist() == [[5, 0], [0, 0], [0, 9]]
    assert sums.predicted.tolist() == [[0.5, 0], [0, 0], [0, 1.5]]
    for cells in ([0, 0, 3], [0, -1, 0], [0, 0]):
        with pytest.raises(AssertionError):
            tally(rows, cells, 3)
