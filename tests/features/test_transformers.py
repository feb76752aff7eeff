import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import decomposition, impute, preprocessing
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from creditml import features
from creditml.models import LogisticRegression
from creditml.models.scorecard.estimator import Scorecard
from tests.models.simulated import simulated_book

X, BAD = simulated_book(601)
ALL = [getattr(features, name)() for name in features.__all__]
UNHASHABLE = {"check_dtype_object": "A dict in a cell is a TypeError, but in other words."}
FAILED_CHECKS = {
    "EvidenceEncoder": UNHASHABLE,
    "OneHotEncoder": UNHASHABLE,
    "StandardScaler": {
        f"check_estimator_sparse_{form}": "The check sets with_mean on any class of this name."
        for form in ("array", "matrix")
    },
    "WeightOfEvidence": UNHASHABLE
    | {"check_sample_weight_equivalence_on_dense_data": "A weight is not more evidence."},
}
LOANS = {"home": ["own", "rent", None, "own", "own", "rent"], "amount": [1.0, 2, 3, 4, 5, 6]}


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
@pytest.mark.parametrize("transformer", ALL, ids=repr)
def test_scikit_learns_checks(transformer):
    expected = FAILED_CHECKS.get(type(transformer).__name__, {})
    results = check_estimator(transformer, expected_failed_checks=expected, on_skip=None)
    assert {one["check_name"] for one in results if one["status"] == "xfail"} == set(expected)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (features.StandardScaler(), preprocessing.StandardScaler()),
        (features.MinMaxScaler(), preprocessing.MinMaxScaler()),
        (
            features.PolynomialFeatures(degree=3),
            preprocessing.PolynomialFeatures(3, include_bias=False),
        ),
        (features.PCA(n_components=3), decomposition.PCA(3)),
        (features.PCA(n_components=0.9), decomposition.PCA(0.9)),
    ],
)
def test_it_matches_scikit_learn(ours, theirs):
    given = X * [1, 2, 3, 4] + 100
    np.testing.assert_allclose(ours.fit_transform(given), theirs.fit_transform(given), atol=1e-8)


def test_imputation_matches_scikit_learn():
    given, ours = X.copy(), features.Imputer()
    given[:100, 3] = np.nan
    theirs = impute.SimpleImputer(strategy="median", add_indicator=True)
    np.testing.assert_array_equal(ours.fit_transform(given), theirs.fit_transform(given))
    assert ours.get_feature_names_out(list("abcd")).tolist() == [*"abcd", "d is blank"]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("transformer", ALL, ids=repr)
def test_a_row_is_the_same_alone_and_the_input_is_untouched(transformer, order):
    transformer, given = clone(transformer), X.round(1).copy(order)
    together = transformer.fit_transform(given, BAD)
    np.testing.assert_array_equal(given, X.round(1))
    assert not np.shares_memory(together, given)
    for row in (0, 255, 256, 600):
        np.testing.assert_array_equal(transformer.transform(given[[row]])[0], together[row])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_one_hot_is_safe_from_the_dummy_trap(frame):
    encoder = features.OneHotEncoder()
    matrix = encoder.fit_transform(frame(LOANS))
    assert encoder.get_feature_names_out().tolist() == ["home = rent", "home = (blank)", "amount"]
    assert np.linalg.matrix_rank(np.column_stack([matrix, np.ones(6)])) == 4
    batch = frame({"home": ["rent", "boat"], "amount": [7, 8]})
    assert encoder.transform(batch).tolist() == [[1, 0, 7], [0, 0, 8]]


def test_a_numeric_category_is_the_same_however_it_is_typed():
    encoder = features.OneHotEncoder().fit([[36], [36], [60]])
    assert encoder.transform(np.array([[60.0], [36.0]])).tolist() == [[1], [0]]


def test_ordered_labels_become_their_places():
    encoder = features.OrderedEncoder(order={"home": ["rent", "own"]})
    matrix = encoder.fit_transform(pd.DataFrame(LOANS))
    np.testing.assert_array_equal(matrix.T, [[2, 1, np.nan, 2, 2, 1], LOANS["amount"]])


def test_weight_of_evidence_has_the_scorecards_bins():
    given = X.copy()
    given[np.flatnonzero(BAD)[:30], 0], given[:50, 1] = -9, np.nan
    labels = np.where(BAD, "late", "current")
    evidence = features.WeightOfEvidence(special_codes=[-9]).fit_transform(given, labels)
    model = Scorecard(special_codes=[-9], flexibility=0).fit(given, BAD)
    assert model.coef_[:2].all()
    expected = evidence * model.coef_ * 20 / np.log(2)
    np.testing.assert_allclose(model.points_by_feature(given), expected, atol=0.05)


def test_each_category_gets_its_own_evidence_drawn_towards_zero():
    frame = pd.DataFrame({"home": ["own"] * 20 + ["rent"] * 20, "amount": np.arange(40.0)})
    bad = np.repeat([1, 0, 1, 0], [2, 18, 8, 12])
    encoded = features.EvidenceEncoder().fit_transform(frame, bad)
    expected = np.log((np.array([18, 12]) / 30 + 0.1) / (np.array([2, 8]) / 10 + 0.1))
    np.testing.assert_allclose(encoded[:, 0], expected.repeat(20))
    np.testing.assert_array_equal(encoded[:, 1], frame["amount"])


def test_weights_count_as_repeats_in_components():
    weight = np.arange(601) % 3
    weighted = features.PCA().fit(X, sample_weight=weight).transform(X)
    repeated = features.PCA().fit(X.repeat(weight, axis=0)).transform(X)
    np.testing.assert_allclose(weighted, repeated, atol=1e-10)


def test_components_leave_out_rounding_and_take_any_unit():
    assert features.PCA().fit_transform(X[:, [0, 1, 1]]).shape == (601, 2)
    assert not features.PCA().fit_transform(np.full((9, 2), 7.0)).any()
    plain = features.PCA().fit_transform(X)
    for unit in (1e300, 1e-200):
        given = np.column_stack([X * unit, np.ones(601)])
        np.testing.assert_allclose(features.PCA().fit_transform(given) / unit, plain, atol=1e-9)


def test_they_work_in_a_pipeline_under_a_grid_search():
    frame = pd.DataFrame(X, columns=list("abcd")).assign(home=np.where(X[:, 2] > 0, "own", "rent"))
    frame.loc[::9, "a"] = np.nan
    steps = [features.OneHotEncoder(), features.Imputer(), features.RankScaler()]
    steps += [features.PolynomialFeatures(), features.PCA(), LogisticRegression(l2=0.001)]
    grid = {"pca__n_components": [1, 6]}
    search = GridSearchCV(make_pipeline(*steps), grid, scoring="roc_auc", cv=2, error_score="raise")
    assert search.fit(frame, BAD).best_params_ == {"pca__n_components": 6}
    assert search.best_score_ > 0.7
