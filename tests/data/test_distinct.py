import polars as pl
import pytest

from creditml.data import distinct

COLUMNS = {
    "none": [],
    "all blank": [None] * 3000,
    "short": ["b", None, "a", "b", ""],
    "common labels": ["own", "rent", None] * 1001,
    "a rare label that the probe misses": ["own", "own ", *["own", "rent", None] * 1001],
    "many rare labels": [None, *(f"n{row % 300}" for row in range(3000))],
    "no common label": [None, *(f"n{row % 701}" for row in range(3000))],
}


@pytest.mark.parametrize("cells", COLUMNS.values(), ids=COLUMNS)
def test_every_value_is_found_once_and_placed(cells):
    column, expected = pl.Series(cells, dtype=pl.String), sorted(set(cells) - {None})
    assert sorted(distinct.values_of(column)) == expected
    found, places = distinct.factorised(column)
    assert sorted(found) == expected
    assert [None if place is None else found[place] for place in places] == cells
