from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from sklearn import tree as peers

from creditml.errors import CreditmlError
from creditml.models.base import Label
from creditml.models.trees.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tests.models.contract import Contract
from tests.models.trees.books import bent_book, coarse_book

X, Y, BAD, WEIGHT = coarse_book(1500)
# Defaulted, high income, late payments.
TEXTBOOK = np.array(
    [[*map(int, row)] for row in ["111", "000", "000", "111", "101", "001", "010", "010"]]
)


def nodes_of(model, labels=None):
    labels = labels or [Label(f"x{column}") for column in range(model.n_features_in_)]
    return pl.DataFrame(model.explain(labels)["tree"])


@pytest.mark.parametrize(("column", "gain"), [(1, 0.048795), (2, 0.548795)])
def test_the_textbook_gains(column, gain):
    model = DecisionTreeClassifier(criterion="entropy").fit(TEXTBOOK[:, [column]], TEXTBOOK[:, 0])
    root, *sides = nodes_of(model).select("rows", "impurity").rows()
    assert root[1] == pytest.approx(0.954434, abs=5e-7)
    assert root[1] - sum(rows * bits for rows, bits in sides) / 8 == pytest.approx(gain, abs=5e-7)


def test_the_textbook_tree_starts_with_late_payments():
    model = DecisionTreeClassifier(criterion="entropy").fit(TEXTBOOK[:, 1:], TEXTBOOK[:, 0])
    assert model.export_text(["income", "late"]).splitlines() == [
        "all rows: 0.375 from 8 rows",
        "|   late <= 0.5 or blank: 0 from 4 rows",
        "|   late > 0.5: 0.75 from 4 rows",
        "|   |   income <= 0.5 or blank: 0.5 from 2 rows",
        "|   |   income > 0.5: 1 from 2 rows",
    ]


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize(
    "limit",
    [
        {"max_depth": 4},
        {"max_leaf_nodes": 13},
        {"min_samples_leaf": 40},
        {"min_samples_split": 200},
        {"min_impurity_decrease": 0.004},
        {"ccp_alpha": 0.004, "min_samples_leaf": 10},
    ],
)
def test_trees_match_scikit_learns(criterion, limit):
    ours, target = (DecisionTreeRegressor, Y) if "_" in criterion else (DecisionTreeClassifier, BAD)
    features = np.where(np.arange(X.size).reshape(X.shape) % 11 == 0, np.nan, X)
    model = ours(criterion=criterion, **limit).fit(features, target, WEIGHT)
    peer = getattr(peers, ours.__name__)(criterion=criterion, **limit).fit(features, target, WEIGHT)
    expected = peer.tree_.value[peer.apply(features), 0, -1]

    assert model.get_n_leaves() == peer.get_n_leaves() > 4
    assert model.get_depth() == peer.get_depth()
    np.testing.assert_allclose(model.forecast(features), expected, atol=1e-12)
    np.testing.assert_allclose(model.feature_importances_, peer.feature_importances_, atol=1e-12)


def test_the_best_splits_come_first_among_hundreds():
    ours, peer = (
        tree(max_leaf_nodes=400, min_samples_leaf=2).fit(X, Y, WEIGHT)
        for tree in (DecisionTreeRegressor, peers.DecisionTreeRegressor)
    )
    assert ours.get_n_leaves() == 400
    np.testing.assert_allclose(ours.predict(X), peer.predict(X), atol=1e-12)


def test_a_cut_falls_halfway_by_value_between_its_nodes_rows():
    amounts = np.array([1.0, 2, 3, 4, 5, 6, 40, 60, 100])
    features = np.column_stack([np.isin(amounts, [1, 100]), amounts])
    model = DecisionTreeRegressor().fit(features, [10, 0, 0, 0, 0, 0, 0, 0, 11])
    asked = np.column_stack([np.ones(9), amounts])
    assert model.predict(asked).tolist() == [10] * 7 + [11] * 2


def test_the_pruning_path_matches_scikit_learns():
    ours, peer = (
        tree(min_samples_leaf=15).cost_complexity_pruning_path(X, Y, WEIGHT)
        for tree in (DecisionTreeRegressor, peers.DecisionTreeRegressor)
    )
    assert len(ours.ccp_alphas) > 30
    np.testing.assert_allclose(ours.ccp_alphas, peer.ccp_alphas, atol=1e-12)
    np.testing.assert_allclose(ours.impurities, peer.impurities, atol=1e-12)


def test_a_full_tree_fits_every_row_beside_a_huge_one():
    features, target = np.column_stack([X, np.arange(1500) % 250]), np.append(1e12, Y[1:])
    model = DecisionTreeRegressor().fit(features, target)
    assert model.get_n_leaves() == 1500
    np.testing.assert_array_equal(model.predict(features), target)


def test_a_split_with_no_gain_opens_the_way_to_others():
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert DecisionTreeClassifier().fit(corners, [0, 1, 1, 0]).score(corners, [0, 1, 1, 0]) == 1


def test_splits_of_many_categories_find_room():
    random = np.random.default_rng(0)
    codes = random.integers(0, 254, (6000, 1))
    target = random.normal(size=254)[codes[:, 0]]
    model = DecisionTreeRegressor(max_leaf_nodes=16, categorical_features=[0]).fit(codes, target)
    assert len(model.moves_) > 300
    assert model.score(codes, target) > 0.97


def test_smoothing_pulls_a_node_towards_its_parent():
    model = DecisionTreeClassifier(smoothing=4).fit(TEXTBOOK[:, 2:], TEXTBOOK[:, 0])
    assert model.forecast([[0], [1]]) == pytest.approx([0.375 / 2, (0.75 + 0.375) / 2])


def test_the_rules_lead_every_row_to_its_forecast():
    features, target = bent_book(3000, 0)
    model = DecisionTreeClassifier(ccp_alpha=1e-3, min_samples_leaf=20, categorical_features=[3])
    forecast, reached = model.fit(features, target).forecast(features), {}
    table = nodes_of(model)
    for node in table.iter_rows(named=True):
        if node["parent"] is None:
            reached[0] = np.ones(3000, bool)
            continue
        name, test, rest = node["rule"].removesuffix(" or blank").split(" ", 2)
        values = features[:, int(name[1])]
        if test == "in":
            holds = np.isin(values, [float(code) for code in rest.strip("{}").split(",")])
        elif test == "is":
            holds = np.isnan(values) == (rest == "blank")
        else:
            holds = values <= float(rest) if test == "<=" else values > float(rest)
        holds |= np.isnan(values) & node["rule"].endswith("or blank")
        rows = reached[node["node"]] = reached[node["parent"]] & holds
        assert (rows.sum(), target[rows].mean()) == pytest.approx((node["rows"], node["value"]))
        assert not node["leaf"] or set(forecast[rows]) == {node["value"]}
    assert all(table["rule"].str.contains(word).any() for word in (" in ", "<=", "blank"))


def test_the_drawing_keeps_names_as_text():
    labels = [Label("<script>\x00"), Label('a&"b', ["</text>", "é"])]
    model = DecisionTreeClassifier(categorical_features=[1]).fit(TEXTBOOK[:, 1:], TEXTBOOK[:, 0])
    drawing = ElementTree.fromstring(model.export_svg(labels))
    titles = [title.text for title in drawing.findall(".//{*}title")]
    assert titles == [rule.replace("\x00", " ") for rule in nodes_of(model, labels)["rule"]]
    assert 'a&"b in {</text>} or blank' in titles
    assert model.export_svg(max_depth=1).count("dasharray") == 1
    with pytest.raises(CreditmlError, match="1 feature names"):
        model.export_svg(["income"])


class TestClassifierContract(Contract):
    model = DecisionTreeClassifier(max_depth=6)
    grid = {"max_depth": [1, 3]}
    threaded = ({"max_depth": None, "min_samples_leaf": 5, "categorical_features": [0]},)
    threaded_rows = 40_000


class TestRegressorContract(Contract):
    model = DecisionTreeRegressor()
    grid = {"max_depth": [1, 3]}
    threaded_rows = 5_000
