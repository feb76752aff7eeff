import numpy as np
import pytest

from creditml.kernels.binning import BINS
from creditml.kernels.predictor import MOST_LEAVES, Trees, add_tree, append_moves
from creditml.models.trees.base import leaf_values


@pytest.mark.parametrize("leaves", [1, 2, 40, 256, 700])
def test_moves_reach_the_leaves_that_walking_the_tree_does(leaves):
    random = np.random.default_rng(leaves)
    bins = random.integers(0, BINS, (4, 1300), np.uint8)
    moves, count = np.empty((leaves * BINS // 2, 5), np.int64), 0
    nodes = [{"leaf": 0}]
    root = nodes[0]
    for new in range(1, leaves):
        leaf, column = int(random.integers(new)), int(random.integers(4))
        if new % 2:
            right = random.random(BINS) < 0.5
        else:  # A numeric split, with the blanks on either side.
            right = np.append(new % 4 == 0, np.arange(1, BINS) > random.integers(1, BINS))
        count = append_moves(right.astype(np.uint8), leaf, new, column, moves, count)
        children = {"leaf": leaf}, {"leaf": new}
        nodes[leaf].update(column=column, right=right, children=children)
        nodes[leaf] = children[0]
        nodes.append(children[1])
    values = random.normal(size=(1, leaves))

    def walk(node, row):
        while "children" in node:
            node = node["children"][int(node["right"][row[node["column"]]])]
        return values[0, node["leaf"]]

    trees = Trees(moves, np.array([0, count]), values, values)
    expected = np.array([walk(root, row) for row in bins.T])
    np.testing.assert_array_equal(leaf_values(trees, 0, bins.T.copy()), expected)
    if leaves <= MOST_LEAVES:
        scores = np.ones(1293)
        add_tree(trees, 0, bins, 7, np.empty(1293, np.uint8), scores)
        np.testing.assert_array_equal(scores, 1 + expected[7:])
