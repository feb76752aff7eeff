import numpy as np
import pytest
from scipy.spatial.distance import cdist

from creditml.models.nearest import Index

RANDOM = np.random.default_rng(0)
NORMAL = RANDOM.normal(size=(3001, 7))
CASES = {
    "normal": NORMAL,
    "one column": NORMAL[:, :1],
    "ties": np.round(NORMAL[:, :3]),
    "all alike": np.ones((2100, 2)),
    "sorted": np.sort(NORMAL, axis=0),
    "finer than float32": np.sign(NORMAL[:, :1]) * 1e9 + NORMAL,
    "mixed scales": NORMAL * 10.0 ** np.arange(-30, 40, 10),
    "wild rows": NORMAL * np.where(np.arange(3001) % 10, 1, 1e40)[:, None],
    "tiny cluster": NORMAL * np.where(np.arange(3001) % 3, 1, 1e-25)[:, None],
}


def by_sorting(rows, queries, wanted, manhattan=False):
    distances = cdist(queries, rows, "cityblock" if manhattan else "euclidean")
    order = np.argsort(distances, axis=1, kind="stable")[:, :wanted]
    return np.take_along_axis(distances, order, 1), order


@pytest.mark.parametrize("manhattan", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_neighbours_are_those_of_a_full_sort(case, manhattan):
    queries, rows = np.split(CASES[case], [61])
    index = Index(rows, manhattan)
    for wanted in (1, 5, 200, len(rows)):
        distances, found = index.nearest(queries, wanted)
        expected, order = by_sorting(rows, queries, wanted, manhattan)
        np.testing.assert_allclose(distances, expected, rtol=1e-14)
        if wanted < len(rows):  # The farthest rows differ by less than a sum's rounding.
            np.testing.assert_array_equal(found, order)


def test_a_radius_guessed_too_small_is_searched_again():
    rows = NORMAL.copy()
    rows[Index(rows)._stock.order[:30]] *= 1e-3  # The first rows seen are the nearest.
    index, queries = Index(rows), np.vstack([np.zeros(7), NORMAL[:2] + 1])
    assert 0 in index._search(queries / index.unit, 50, index._stages(50))[1]
    np.testing.assert_array_equal(index.nearest(queries, 50)[1], by_sorting(rows, queries, 50)[1])


def test_rows_that_tie_for_the_last_place_are_tallied():
    queries, rows = np.split(CASES["ties"], [40])
    values = np.arange(len(rows), dtype=float)
    (found,) = Index(rows, tallies=values[:, None]).map(lambda found: found, queries, 30)
    distances = cdist(queries, rows)
    within = distances <= np.sort(distances, axis=1)[:, [29]]
    assert found.left_out.any()
    np.testing.assert_array_equal(found.left_out[:, 0], within @ values - found.rows.sum(axis=1))


def test_no_row_is_its_own_neighbour_even_among_copies():
    rows = CASES["ties"][:500]
    distances, found = Index(rows).nearest_others(rows, 3)
    assert (found != np.arange(500)[:, None]).all()
    np.testing.assert_array_equal(distances, by_sorting(rows, rows, 4)[0][:, 1:])
