import numpy as np
import pytest

from creditml.features.categories import Categories
from creditml.features.encoder import Style, fit_encoder
from creditml.kernels.threads import use_threads

LINEAR = Style("rank", impute=True, codes=True)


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


@pytest.mark.parametrize("transform", ["none", "standard", "minmax", "rank", "woe"])
def test_other_rows_teach_it_nothing(transform):
    columns, changed, rows = simulated_columns(300), simulated_columns(300), np.arange(0, 300, 2)
    changed["income"][1::2], changed["age"][1::2], changed["home"].codes[1::2] = 9e9, np.nan, 1
    encoders = [fit(Style(transform, True, True), given, rows) for given in (columns, changed)]
    np.testing.assert_array_equal(*(e.transform(columns, np.arange(300)) for e in encoders))


@pytest.mark.parametrize("rows", [[], [7], [3, 4, 5], [1, 9, 200], [3, 3, 5], [1, 9, 3]])
def test_any_rows_are_encoded_as_in_the_whole(rows):
    columns, every, rows = simulated_columns(300), np.arange(300), np.array(rows, int)
    encoder = fit(LINEAR, columns, every)
    whole = encoder.transform(columns, every)
    np.testing.assert_array_equal(encoder.transform(columns, rows), whole[rows])


def test_the_thread_count_changes_nothing():
    columns, rows, matrices = simulated_columns(25_000), np.arange(25_000), []
    for count in (1, 3):
        with use_threads(count):
            matrices.append(fit(LINEAR, columns, rows).transform(columns, rows))
    np.testing.assert_array_equal(*matrices)
