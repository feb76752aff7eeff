"""The settings that a scenario gives each kind of tree model."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from creditml.kernels.binning import fill_bins
from creditml.models.kind import Size
from creditml.models.trees import adaboost, boosting, forest, tree
from creditml.models.trees.flat import leaf_values
from creditml.selection.grid import grid_points
from tests.models.simulated import simulated_book

KINDS = [tree.KIND, forest.BAGGING, forest.FOREST, adaboost.KIND, boosting.KIND]
X, Y = simulated_book(600)


def candidates(kind, outcome, size):
    points = grid_points(kind.search(size))
    return [kind.estimators[outcome](**kind.settings(size, one) | one) for one in points]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("outcome", ["binary", "continuous"])
def test_no_leaf_shows_a_borrower_and_no_pd_is_certain(kind, outcome):
    size = Size(600, 300 if outcome == "binary" else 600, 4, Y.std())  # Brings every candidate.
    for model in candidates(kind, outcome, size):
        forecast = model.fit(X, Y, np.arange(600) % 7 + 0.1).forecast(X)
        assert roc_auc_score(Y, forecast) > 0.65
        assert outcome != "binary" or 0 < forecast.min() < forecast.max() < 1
        numbered = model._trees._replace(values=np.indices(model.leaf_values_.shape)[1] * 1.0)
        fill_bins(X, (0, 600), model.edges_, bins := np.empty(X.shape[::-1], np.uint8), 0)
        for one in range(len(numbered.values)):
            assert np.unique(leaf_values(numbered, bins, one), return_counts=True)[1].min() >= 5


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [10, 30_000, 10**9])
def test_the_settings_are_valid_at_any_size(kind, rows):
    for outcome, events in (("binary", rows // 2), ("binary", 5), ("continuous", rows)):
        for model in candidates(kind, outcome, Size(rows, events, 20, 0.3)):
            model.check_parameters()
