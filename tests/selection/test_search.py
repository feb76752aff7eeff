import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV

from creditml.models import ElasticNet, LinearRegression
from creditml.selection import Study, linear_scale, power_scale, search, search_features
from creditml.selection.search import explore

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 10))
Y = 2 * X[:, 1] - 2 * X[:, 6] + RANDOM.normal(size=60)
WIDE = {name: range(12) for name in "abc"}


def bowl(points):
    return [
        (point["a"] - 3) ** 2 + (point["b"] - 8) ** 2 + (point["c"] - 5) ** 2 for point in points
    ]


def test_scales():
    assert power_scale(0.001, 1.0, 4) == [0.001, 0.01, 0.1, 1]
    assert linear_scale(0.0, 0.3, 4) == [0, 0.1, 0.2, 0.3]
    assert power_scale(1, 8, 7) == [1, 2, 3, 4, 6, 8]


def test_a_grid_search_agrees_with_scikit_learn_and_refits_on_all_rows():
    study, grid = Study.of(ElasticNet(), X, Y), {"l1": power_scale(0.01, 3.0, 5), "l2": [0, 0.3]}
    found = search(study, grid)
    peer = GridSearchCV(ElasticNet(), grid, cv=study.folds(), scoring="neg_mean_squared_error").fit(
        X, Y
    )
    np.testing.assert_allclose(found.trials["loss"], -peer.cv_results_["mean_test_score"])
    assert found.parameters == peer.best_params_ and 0.01 < found.parameters["l1"] < 3
    np.testing.assert_array_equal(found.estimator.coef_, peer.best_estimator_.coef_)


@pytest.mark.parametrize("method", ["random", "genetic"])
def test_a_search_keeps_to_its_budget_and_its_seed(method):
    first, again, other = (explore(WIDE, bowl, method, 30, seed) for seed in (0, 0, 1))
    assert first == again != other
    assert 10 < len({str(trial.parameters) for trial in first}) == len(first) <= 30
    assert [trial.loss for trial in first] == bowl(trial.parameters for trial in first)


def test_evolution_beats_chance_on_the_same_budget():
    def mean_best(method):
        return np.mean(
            [min(loss for _, loss in explore(WIDE, bowl, method, 80, seed)) for seed in range(20)]
        )

    assert mean_best("genetic") < mean_best("random") / 2


def test_a_feature_search_keeps_the_columns_that_matter():
    found = search_features(Study.of(LinearRegression(), X, Y))
    columns = found.parameters["columns"]
    assert {1, 6} <= set(columns) and len(columns) < 7
    assert found.loss < found.trials["loss"][0] and found.trials["columns"][0].len() == 10
    np.testing.assert_array_equal(
        found.estimator.coef_, LinearRegression().fit(X[:, columns], Y).coef_
    )
