import numpy as np

from creditml.selection.grid import best_round_count, grid_points


def test_a_grid_holds_every_combination():
    assert grid_points({"a": [1, 2], "b": ["x"]}) == [{"a": 1, "b": "x"}, {"a": 2, "b": "x"}]
    assert grid_points({}) == [{}]


def test_the_round_count_weighs_folds_by_size():
    curves = [np.array([1.0, 2.0]), np.array([2.0, 1.0])]
    assert [best_round_count(curves, sizes) for sizes in ([3, 1], [1, 3], [1, 1])] == [1, 2, 1]


def test_a_fold_that_stopped_keeps_its_last_loss():
    assert best_round_count([np.array([1.0, 5.0]), np.array([4.0, 3.0, 2.0])], [1, 1]) == 1
    assert best_round_count([np.array([5.0, 5.0]), np.array([4.0, 3.0, 2.0])], [1, 1]) == 3
