import numpy as np
import pytest

from creditml.kernels.binning import BINS, fill_bins
from creditml.kernels.predictor import (
    FIRST_BIN,
    MORE_BINS,
    MOST_LEAVES,
    Trees,
    add_tree,
    append_moves,
)
from creditml.models.trees.flat import leaf_values
from creditml.models.trees.tree import DecisionTreeClassifier
from tests.models.trees.books import bent_book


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
    np.testing.assert_array_equal(leaf_values(trees, bins), expected)
    if leaves <= MOST_LEAVES:
        scores = np.ones(1293)
        add_tree(trees, 0, bins, 7, np.empty(1293, np.uint8), scores)
        np.testing.assert_array_equal(scores, 1 + expected[7:])


def test_a_chain_that_every_row_follows_is_walked_to_its_end():
    """All of its 600 splits would be in the trunk, which has room for 255."""
    moves = np.array(
        [[new - 1, new, (new - 1) // 200, (new - 1) % 200 + 1, 0] for new in range(1, 601)]
    )
    moves[:, MORE_BINS] = BINS - 1 - moves[:, FIRST_BIN]
    covers = np.append(np.ones(600), 1e6)[None]
    trees = Trees(moves, np.array([0, 600]), np.arange(601.0)[None], covers)
    bins = np.array([[7, 200, 200, 200], [0, 90, 200, 200], [0, 0, 150, 255]], np.uint8)
    assert leaf_values(trees, bins).tolist() == [7, 290, 550, 600]


def test_binning_only_the_edges_in_use_changes_no_score():
    features, bad = bent_book(2000, 0)
    model = DecisionTreeClassifier(max_depth=4, categorical_features=[3]).fit(features, bad)
    fill_bins(features, (0, 2000), model.edges_, bins := np.empty((4, 2000), np.uint8), 0)
    np.testing.assert_array_equal(model.forecast(features), leaf_values(model._trees, bins))
