import numpy as np

from creditml.features.categories import Categories, fit_categories


def column_of(labels):
    names, codes = np.unique(labels, return_inverse=True)
    return Categories(codes.astype(np.int32), names.tolist())


def fit(counts, groups=None, target=None):
    labels = np.repeat(list(counts), list(counts.values()))
    ones = np.ones(len(labels))
    evidence = target is not None
    return fit_categories(column_of(labels), target if evidence else ones, ones, groups, evidence)


def apply(mapping, labels):
    out = np.empty(len(labels))
    mapping.apply(column_of(labels), out)
    return out.tolist()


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
