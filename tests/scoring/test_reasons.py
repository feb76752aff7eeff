import math
from itertools import combinations

import numpy as np
import pytest

from creditml.kernels.binning import fill_bins
from creditml.kernels.threads import use_threads
from creditml.models import DecisionTreeRegressor, GradientBoostingClassifier
from creditml.models.trees.shapley import shapley_values
from creditml.scoring.contributions import _swap_in, contributions, describe_method
from creditml.scoring.reasons import principal_reasons
from tests import books, every_kind


def explained(name):
    pipeline = every_kind.result().pipelines[name]
    return pipeline, *every_kind.columns_of(pipeline, books.loans(300, seed=5))


def brute_force(worth, count):
    """Shapley values by their definition, from the worth of every set of columns."""
    values = np.zeros(count)
    for column in range(count):
        for size in range(count):
            for others in combinations(set(range(count)) - {column}, size):
                gain = worth({column, *others}) - worth(set(others))
                values[column] += gain / count / math.comb(count - 1, size)
    return values


def expectation(moves, values, covers, bins, known, leaf=0):
    """A tree's value and cover, where a split on an unknown column is averaged over."""
    own = np.flatnonzero(moves[:, 0] == leaf)
    if len(own) == 0:
        return values[leaf], covers[leaf]
    _, new_leaf, column, _, _ = moves[own[0]]
    split = own[moves[own, 1] == new_leaf]
    (stay, left), (go, right) = (
        expectation(moves[split[-1] + 1 :], values, covers, bins, known, side)
        for side in (leaf, new_leaf)
    )
    if column in known:
        goes = np.any((bins[column] - moves[split, 3]) % 256 <= moves[split, 4])
        return (go if goes else stay), left + right
    return (stay * left + go * right) / (left + right), left + right


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeRegressor(min_samples_leaf=12, categorical_features=[4]),
        GradientBoostingClassifier(n_estimators=3, max_leaf_nodes=9, categorical_features=[4]),
    ],
)
def test_tree_values_are_shapley_values(model):
    random = np.random.default_rng(0)
    X = np.column_stack([random.standard_normal((400, 4)), random.integers(7, size=400)])
    y = X[:, 0] * X[:, 1] + X[:, 2] + X[:, 4] % 2 + random.standard_normal(400) > 0.5
    X[::5, 2] = np.nan
    trees = model.fit(X, y)._trees
    values, expected = shapley_values(trees, model.edges_, X[:3])
    fill_bins(X, (0, 3), model.edges_, bins := np.empty((5, 3), np.uint8), 0)
    by_tree = list(zip(np.split(trees.moves, trees.starts[1:-1]), *trees[2:], strict=True))
    for row in range(3):

        def worth(known, row=row):
            return sum(expectation(*tree, bins[:, row], known)[0] for tree in by_tree)

        assert np.count_nonzero(values[:, row]) > 2
        np.testing.assert_allclose(values[:, row], brute_force(worth, 5), atol=1e-13)
        assert expected == pytest.approx(worth(set()), abs=1e-13)


@pytest.mark.parametrize(("count", "third"), [(4, 1.0), (8, 0.0)])
def test_swapping_gives_shapley_values_for_few_features_or_for_pairs(count, third):
    def score(x):
        return np.sin(x[0] * x[1]) + x[2] * x[-1] ** 2 + third * x[0] * x[2] * x[3]

    row, typical = np.random.default_rng(1).standard_normal((2, count))
    _swap_in(score, row[None], typical, list(range(count)), values := np.zeros((count, 1)))
    exact = brute_force(lambda S: score(np.where(np.isin(range(count), [*S]), row, typical)), count)
    np.testing.assert_allclose(values[:, 0], exact, atol=1e-13)


@pytest.mark.parametrize("name", every_kind.NAMES)
def test_contributions_sum_to_the_prediction_whatever_the_batch(name):
    pipeline, columns, rows = explained(name)
    parts = contributions(pipeline, columns, rows)
    scores = parts.baseline + parts.values.sum(axis=0)
    predictions = pipeline.calibration(pipeline.estimator.score_scale().link(scores))
    assert predictions.std() > 0.01 and parts.unit in describe_method(pipeline)
    np.testing.assert_allclose(predictions, pipeline.predict(columns, rows), atol=1e-10, rtol=0)
    with use_threads(1):
        for some in (rows[7:8], rows[1::3]):
            again = contributions(pipeline, columns, some).values
            np.testing.assert_array_equal(again, parts.values[:, some])


@pytest.mark.parametrize("name", ["logistic", "ols", "scorecard"])
def test_the_average_training_loan_has_no_contribution(name):
    result = every_kind.result()
    pipeline, used = result.pipelines[name], np.unique(result.predictions["row"])
    values = contributions(pipeline, *every_kind.columns_of(pipeline, books.loans()[used])).values
    np.testing.assert_allclose(values.mean(axis=1), 0, atol=1e-10)


@pytest.mark.parametrize("name", ["scorecard", "blend"])
def test_reasons_are_the_features_that_raise_the_pd_most(name):
    pipeline, columns, rows = explained(name)
    features, values, _, _ = contributions(pipeline, columns, rows)
    reasons = principal_reasons(pipeline, columns, rows, 6)
    for row in rows[:40].tolist():
        raising = sorted(
            (-size, feature) for feature, size in zip(features, values[:, row], strict=True)
        )
        wanted = [(feature, -size) for size, feature in raising if size < -1e-13]
        given = [
            (reasons[f"reason_{n}"][row], reasons[f"reason_{n}_contribution"][row])
            for n in range(1, 7)
        ]
        assert given == wanted + [(None, None)] * (6 - len(wanted))
    assert reasons["reason_1"][int(np.argmax(columns["signal"]))] == "signal"
    empty = principal_reasons(pipeline, columns, rows[:0], 6)
    assert [(len(one), one.dtype) for one in empty.values()] == [
        (0, one.dtype) for one in reasons.values()
    ]
