import numpy as np
import polars as pl
import pytest

from creditml.errors import CreditmlError
from creditml.features.categories import Categories
from creditml.features.encoder import Style, fit_encoder
from creditml.kernels.threads import use_threads
from creditml.models.base import Label
from creditml.models.scorecard.estimator import Scorecard

TRANSFORMS = ["none", "standard", "minmax", "rank", "woe"]
LINEAR = Style("rank", impute=True, codes=True)
RICH = [
    Style("standard", True, False, categories="one_hot", degree=3, interactions=[["home", "age"]]),
    Style("minmax", False, True, ordered={"home": ["rent", "own"]}, interactions=True),
    Style("rank", False, True, degree=2, components=3),
]


def simulated_columns(rows, seed=0):
    random = np.random.default_rng(seed)
    return {
        "income": np.where(random.random(rows) < 0.2, np.nan, random.lognormal(size=rows)),
        "home": Categories((random.random(rows) < 0.3).astype(np.int32), ["own", "rent"]),
        "age": random.normal(size=rows),
    }


def fit(style, columns, rows):
    return fit_encoder(style, columns, rows, (rows % 3 == 0) * 1.0, np.ones(len(rows)), None)


@pytest.mark.parametrize(
    ("style", "names", "levels"),
    [
        (LINEAR, ["income", "income is blank", "home", "age"], ["own", "rent", "(other)"]),
        (Style("none", False, True), ["income", "home", "age"], ["own", "rent", "(other)"]),
        (Style("woe", True, True), ["income", "home", "age"], []),
    ],
)
def test_the_matrix_has_what_the_estimator_can_take(style, names, levels):
    columns, rows = simulated_columns(300), np.arange(300)
    encoder = fit(style, columns, rows)
    outputs, matrix = dict(encoder.outputs()), encoder.transform(columns, rows)
    assert list(outputs) == names and outputs["home"] == levels
    assert matrix.shape == (300, len(names))
    assert np.isnan(matrix).any() != style.impute
    if "income is blank" in names:
        np.testing.assert_array_equal(matrix[:, 1], np.isnan(columns["income"]))


@pytest.mark.parametrize("style", [*(Style(name, True, True) for name in TRANSFORMS), *RICH])
def test_other_rows_teach_it_nothing(style):
    columns, changed, rows = simulated_columns(300), simulated_columns(300), np.arange(0, 300, 2)
    changed["income"][1::2], changed["age"][1::2], changed["home"].codes[1::2] = 9e9, np.nan, 1
    encoders = [fit(style, given, rows) for given in (columns, changed)]
    np.testing.assert_array_equal(*(e.transform(columns, np.arange(300)) for e in encoders))


@pytest.mark.parametrize("rows", [[], [7], [3, 4, 5], [1, 9, 200], [3, 3, 5], [1, 9, 3]])
@pytest.mark.parametrize("style", [LINEAR, *RICH])
def test_any_rows_are_encoded_as_in_the_whole(style, rows):
    columns, every, rows = simulated_columns(300), np.arange(300), np.array(rows, int)
    encoder = fit(style, columns, every)
    whole = encoder.transform(columns, every)
    np.testing.assert_array_equal(encoder.transform(columns, rows), whole[rows])


@pytest.mark.parametrize("style", [LINEAR, *RICH])
def test_the_thread_count_changes_nothing(style):
    columns, rows, matrices = simulated_columns(70_000), np.arange(70_000), []
    for count in (1, 3):
        with use_threads(count):
            matrices.append(fit(style, columns, rows).transform(columns, rows))
    np.testing.assert_array_equal(*matrices)


def encoded(style, columns):
    rows = np.arange(300)
    encoder = fit(style, columns, rows)
    return dict(zip(dict(encoder.outputs()), encoder.transform(columns, rows).T, strict=True))


def with_codes(common, rare):
    """Forty rows of one special code, all events, and three of another."""
    columns = simulated_columns(300)
    columns["income"][0:120:3], columns["income"][1:9:3] = common, rare
    return columns


@pytest.mark.parametrize("impute", [True, False])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_special_code_is_never_a_quantity_and_can_be_told_apart(transform, impute):
    first, second = (
        np.array(list(encoded(Style(transform, impute, True, special=c), with_codes(*c)).values()))
        for c in ([-9, -8], [0.5, 1e12])
    )
    np.testing.assert_allclose(first, second)
    coded = with_codes(-9, -8)["income"] == -9
    assert any(((line == line[0]) == coded).all() for line in first)


def test_a_code_too_rare_for_an_indicator_counts_as_blank():
    columns = with_codes(-9, -8)
    outputs = encoded(LINEAR._replace(special={"income": [-9, -8]}), columns)
    assert list(outputs) == ["income", "income is blank", "income = -9", "home", "age"]
    blank = np.isnan(columns["income"]) | (columns["income"] == -8)
    np.testing.assert_array_equal(outputs["income is blank"], blank)


def graded(labels=("", "-9", "high", "low", "mid")):
    return {"grade": Categories(np.arange(300, dtype=np.int32) % 5, list(labels))}


ORDER = {"special": [-9], "ordered": {"grade": ["low", "mid", "high"]}}


def test_ordered_labels_become_their_places():
    outputs = encoded(Style("none", True, True, **ORDER), graded())
    assert {name: values[:5].tolist() for name, values in outputs.items()} == {
        "grade": [2, 2, 3, 1, 2],
        "grade is blank": [1, 0, 0, 0, 0],
        "grade = -9": [0, 1, 0, 0, 0],
    }
    with pytest.raises(CreditmlError, match=r"'grade' holds 'top', which its order .* lacks"):
        encoded(Style("none", True, True, **ORDER), graded(["", "-9", "top", "low", "mid"]))


def test_a_scorecard_is_told_of_codes_and_orders():
    columns, rows = graded() | with_codes(-9, -9), np.arange(300)
    bad = (rows % 5 == 2) | (rows % 9 == 0)
    encoder = fit(Style("none", False, True, bins=True, **ORDER), columns, rows)
    model = Scorecard(**encoder.layout()).fit(encoder.transform(columns, rows), bad)
    table = pl.DataFrame(model.explain([Label(*one) for one in encoder.outputs()])["scorecard"])
    names = table.filter(feature="grade")["bin"].to_list()
    assert names == ["low, mid", "high", "-9", "(blank)", "(other), (unseen)"]
    assert table.filter(feature="income", bin="code -9")["rows"].item() == 43


def test_powers_and_products_are_named_and_skip_the_indicators():
    outputs = encoded(RICH[0], simulated_columns(300))
    assert list(outputs)[4:] == ["income^2", "age^2", "income^3", "age^3", "home = rent * age"]
    np.testing.assert_allclose(outputs["age^3"], outputs["age"] ** 3)
    product = outputs["home = rent"] * outputs["age"]
    np.testing.assert_array_equal(outputs["home = rent * age"], product)


def test_components_are_uncorrelated_and_take_no_codes_or_blanks():
    outputs = encoded(RICH[2], simulated_columns(300))
    assert list(outputs) == ["component 1", "component 2", "component 3"]
    np.testing.assert_allclose(np.corrcoef(list(outputs.values())), np.eye(3), atol=1e-12)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"interactions": [["age", "incom"]]}, "Did you mean 'income'"),
        ({"interactions": [["age", "home"]]}, "cannot be multiplied"),
        ({"interactions": [["age"]]}, "two features or more"),
        ({"interactions": True, "degree": 99}, "limit of 2,000 terms"),
        ({"ordered": {"age": ["young"]}}, "must be categorical"),
        ({"ordered": {"home": ["own", "rent", "own"]}}, "each label once"),
    ],
)
def test_a_style_that_cannot_be_used_is_refused(settings, said):
    with pytest.raises(CreditmlError, match=said):
        encoded(LINEAR._replace(**settings), simulated_columns(300))
