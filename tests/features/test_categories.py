import numpy as np
import pytest

from creditml.features.categories import Categories, CategoryMap, fit_categories
from creditml.features.style import Style, Training


def column_of(labels):
    names, codes = np.unique(labels, return_inverse=True)
    return Categories(codes.astype(np.int32), names.tolist())


def fit(counts, groups=None, target=None, transform="none", **style):
    labels = np.repeat(list(counts), list(counts.values()))
    ones, codes = np.ones(len(labels)), target is None and not style
    training = Training(ones if target is None else target, ones, groups)
    return fit_categories(Style(transform, True, codes, **style), column_of(labels), training)


def apply(mapping, labels):
    out = np.empty((len(mapping.suffixes), len(labels)))
    mapping.apply(column_of(labels), out)
    return out.squeeze().tolist()


def test_rare_and_unseen_labels_share_a_code():
    mapping = fit({"rent": 20, "own": 30, "": 10, "boat": 9, "tent": 1})
    assert mapping.level_names() == ["own", "rent", "(blank)", "(other)"]
    assert apply(mapping, ["rent", "own", "", "boat", "new"]) == [1, 0, 2, 3, 3]


def test_a_rare_pool_joins_the_commonest_label():
    assert apply(fit({"rent": 20, "own": 30, "boat": 9}), ["rent", "boat", "new"]) == [1, 0, 0]


def test_one_borrowers_many_rows_do_not_make_a_label_common():
    groups = np.append(np.arange(20), np.full(30, 20))
    assert fit({"rent": 20, "castle": 30}, groups).labels == ["rent"]


def test_codes_fit_in_a_byte_however_many_labels_there_are():
    assert fit({str(label): 10 for label in range(400)}).values.max() == 253
    assert apply(fit({str(label): 1 for label in range(400)}), ["3", "new"]) == [0, 0]


def test_evidence_is_higher_for_the_safer_label():
    target = np.repeat([1.0, 0, 1, 0], [10, 90, 30, 20])
    expected = np.log((np.array([90, 20]) / 110 + 1 / 40) / (np.array([10, 30]) / 40 + 1 / 40))
    mapping = fit({"own": 100, "rent": 50}, target=target)
    np.testing.assert_allclose(apply(mapping, ["own", "rent"]), expected)


COUNTS = {"own": 100, "rent": 50, "other": 50}
LABELS = np.repeat(list(COUNTS), list(COUNTS.values()))
BAD = np.repeat([1.0, 0, 1, 0, 1, 0], [10, 90, 30, 20, 15, 35])


def test_evidence_is_put_on_the_scale_of_the_numeric_columns():
    standard, minmax, rank = (
        np.array(apply(fit(COUNTS, target=BAD, transform=transform), LABELS))
        for transform in ("standard", "minmax", "rank")
    )
    assert (standard.mean(), standard.std()) == pytest.approx((0, 1))
    assert (minmax.min(), minmax.max()) == pytest.approx((0, 1))
    np.testing.assert_allclose(rank[[0, 100, 150]], [0.75, 0.125, 0.375])


@pytest.mark.parametrize("transform", ["none", "standard", "woe"])
def test_a_continuous_target_orders_the_labels_by_their_means(transform):
    target = np.repeat([-5.0, 40, 7], [100, 50, 50]) + BAD
    own, rent, other, new = apply(fit(COUNTS, None, target, transform), [*COUNTS, "new"])
    assert own == new < other < rent < 2


def test_one_hot_leaves_out_the_commonest_label():
    mapping = fit({"rent": 20, "own": 30, "boat": 9, "tent": 1}, categories="one_hot")
    assert mapping.suffixes == [" = rent", " = (other)"]
    assert apply(mapping, ["own", "rent", "boat", "new"]) == [[0, 1, 0, 0], [0, 0, 1, 1]]


@pytest.mark.parametrize(
    ("known", "places"), [(["Rent", "own"], [0, 0, 1]), (["Rent", "rent"], [2, 0, 2])]
)
def test_a_label_matches_in_another_case_unless_two_would(known, places):
    column, out = (
        Categories(np.arange(3, dtype=np.int32), ["RENT", "Rent", "Own"]),
        np.empty((1, 3)),
    )
    CategoryMap(known, np.arange(3.0)[None]).apply(column, out)
    assert out[0].tolist() == places


def test_a_label_needs_ten_groups_however_many_rows_it_has():
    rows = np.arange(30_000)
    codes, groups = np.zeros(len(rows), np.int32), rows.copy()
    codes[:9_000], groups[:9_000] = 1, rows[:9_000] % 9  # Many rows, of nine borrowers.
    codes[20_001:20_011] = 2  # Ten borrowers, most of whom a sample would miss.
    training = Training(rows % 2 * 1.0, np.ones(len(rows)), groups)
    column = Categories(codes, ["common", "few borrowers", "just enough"])
    mapping = fit_categories(Style("none", impute=False, codes=True), column, training)
    assert mapping.labels == ["common", "just enough"]
