import numpy as np
import pytest
from sklearn import neighbors

from creditml.errors import CreditmlError
from creditml.models.kind import Size
from creditml.models.neighbors import KIND, KNeighborsClassifier, KNeighborsRegressor
from tests.models.contract import Contract
from tests.models.simulated import simulated_book

X, Y = simulated_book(900)
NEW = simulated_book(200, seed=1)[0]


class TestRegressor(Contract):
    model, grid, threaded_rows = KNeighborsRegressor(), {"n_neighbors": [15, 40]}, 5_000
    refused = {
        "blank column": "NaN or infinity, first in row 0 of column 4",
        "one infinity": "NaN or infinity, first in row 0 of column 0",
    }
    flat = {"more columns than rows": "Among 250 columns, distances are mostly noise."}
    failed_checks = {
        "check_sample_weight_equivalence_on_dense_data": "A weighted row takes one place of the K."
    }


class TestClassifier(TestRegressor):
    model = KNeighborsClassifier()


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", [{}, {"metric": "manhattan"}, {"p": 1}])
def test_it_matches_scikit_learn(metric, weights):
    settings, queries = {"weights": weights, **metric}, np.vstack([NEW, X[:5]])
    ours = KNeighborsClassifier(**settings).fit(X, Y)
    theirs = neighbors.KNeighborsClassifier(30, **settings).fit(X, Y)
    np.testing.assert_allclose(
        ours.predict_proba(queries), theirs.predict_proba(queries), atol=1e-12
    )
    for arguments in [(queries,), (None, 3)]:
        np.testing.assert_allclose(ours.kneighbors(*arguments), theirs.kneighbors(*arguments))
    np.testing.assert_allclose(
        KNeighborsRegressor(**settings).fit(X, X[:, 0]).predict(queries),
        neighbors.KNeighborsRegressor(30, **settings).fit(X, X[:, 0]).predict(queries),
    )


def test_votes_count_their_weight_and_a_row_of_none_is_no_neighbour():
    weight = np.arange(900) % 3
    model = KNeighborsClassifier(n_neighbors=9).fit(X, Y, weight)
    near = model.kneighbors(NEW, return_distance=False)
    assert weight[near].all()
    np.testing.assert_allclose(model.forecast(NEW), np.average(Y[near], 1, weight[near]))


@pytest.mark.parametrize(("weights", "expected"), [("uniform", 6), ("distance", 22 / 3)])
def test_rows_that_tie_for_the_last_place_share_it(weights, expected):
    rows, target = np.array([[1.0], [2], [-2], [2], [5]]), np.array([10, 0, 0, 6, 99])
    model = KNeighborsRegressor(n_neighbors=2, weights=weights)
    for order in (slice(None), slice(None, None, -1)):
        assert model.fit(rows[order], target[order]).predict([[0]]) == pytest.approx([expected])


def test_a_scenario_never_gives_a_certain_pd():
    settings = KIND.settings(Size(900, 450, 4, 0.5), {})
    assert set(KNeighborsClassifier(n_neighbors=1).fit(X, Y).forecast(NEW)) == {0, 1}
    forecast = KNeighborsClassifier(n_neighbors=1, **settings).fit(X, Y).forecast(NEW)
    assert 0 < forecast.min() < forecast.max() < 1


def test_more_neighbours_than_rows_are_refused():
    with pytest.raises(CreditmlError, match="n_neighbors is 901, but there are only 900 rows"):
        KNeighborsRegressor(n_neighbors=901).fit(X, Y)
    state = KNeighborsRegressor().fit(X, Y).state() | {"n_neighbors_": 901}
    with pytest.raises(CreditmlError, match="do not fit together"):
        KNeighborsRegressor().restore(state)
