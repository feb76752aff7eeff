import datetime
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from creditml import CreditmlError
from creditml.data import values
from creditml.data.schema import Schema, feature_type, source_type, trace

ROWS = np.arange(3)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1, None], "number"),
        ([True, False], "number"),
        ([Decimal("1.5")], "number"),
        (["A", "B", "1", None], "category"),
        (["01", "02"], "category"),
        (["", None], "category"),
    ],
)
def test_feature_types(cells, expected):
    assert feature_type(pl.Series("x", cells), []) == expected
    assert feature_type(pl.Series("x", cells), ["x"]) == "category"


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (["13.5%", "9%"], "looks numeric"),
        (["$1,200.00"], "looks numeric"),
        (["36", "60"] * 50 + ["#REF!"], "looks numeric, but holds text such as '#REF!'"),
        ([str(number) for number in range(300)], "looks numeric"),
        ([datetime.date(2020, 1, 1)], "Derive a number"),
        (["2020-01-01", "NA"], "Derive a number"),
    ],
)
def test_numbers_and_dates_never_turn_into_categories_unasked(cells, said):
    with pytest.raises(CreditmlError, match=said):
        feature_type(pl.Series("x", cells), [])


def test_numbers_keep_blanks_and_refuse_text():
    numbers = values.to_numbers(pl.Series([" 1.5", "n/a", "inf"]), ROWS)
    np.testing.assert_array_equal(numbers, [1.5, np.nan, np.nan])
    with pytest.raises(CreditmlError, match=r"'x' holds 'b' in data row 5 \(and 1 more\)"):
        values.to_numbers(pl.Series("x", ["a", "1", "b"]), np.array([9, 0, 4]))


def test_dates_follow_the_format_and_their_own_clock():
    text = pl.Series("x", ["03/04/2020", "NA", "2020-01-31T23:00:00-05:00"])
    expected = [datetime.date(2020, 3, 4), None, datetime.date(2020, 1, 31)]
    assert values.to_dates(text, ROWS, "%m/%d/%Y").to_list() == expected
    assert source_type(text, "%m/%d/%Y") == "date"
    with pytest.raises(CreditmlError, match=r"'03/04/2020' in data row 1\..*data\.date_format"):
        values.to_dates(text, ROWS, None)


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Decimal(9, 3), pl.String])
def test_labels_do_not_depend_on_the_type(dtype):
    column = pl.Series([100.0, 1.5, None]).cast(dtype)
    assert values.to_labels(column).to_list() == ["100", "1.5", ""]


def test_labels_do_not_depend_on_what_cannot_be_seen():
    column = pl.Series(["a b", "a\u00a0b", "a b\0", "\uff41 b"])
    assert values.to_labels(column).to_list() == ["a b"] * 4


@pytest.mark.parametrize("cells", [[[1]], [{"a": 1}], [object()]])
def test_nested_values_are_no_categories(cells):
    with pytest.raises(CreditmlError, match="text or numbers"):
        values.to_categories(pl.Series("x", cells))


def test_trace_follows_entries_that_read_or_replace_others():
    derive = {"a": "a * 2", "unused": "z", "b": "a + c"}
    used, sources = trace(["b"], derive)
    assert (list(used), set(sources)) == (["a", "b"], {"a", "c"})


def test_a_derived_value_does_not_depend_on_its_batch():
    schema = Schema({}, {"key": "CONCAT(a, '/', b)"}, {"a": "integer", "b": "integer"})
    batch = pl.DataFrame({"a": [1.5, 36.0, 2.0, 3.5], "b": [1.0, 2.0, 0.5, 0.5]})
    assert schema.with_derived(batch)["key"].to_list() == ["1.5/1", "36/2", "2/0.5", "3.5/0.5"]


def test_an_operand_trained_as_text_is_text_in_any_batch():
    schema = Schema({}, {"hit": "code IN ('7', 'True')"}, {"code": "text"})
    for cell in ("7", 7, 7.0):
        assert schema.with_derived(pl.DataFrame({"code": [cell]}))["hit"].item()
    with pytest.raises(CreditmlError, match="Pass it as text"):
        schema.with_derived(pl.DataFrame({"code": [True]}))


def test_an_operand_past_the_signed_range_is_still_a_number():
    schema = Schema({"twice": "number"}, {"twice": "x * 2"}, {"x": "integer"})
    table = pl.DataFrame({"x": pl.Series([3, 2**63], dtype=pl.UInt64)})
    assert schema.with_derived(table)["twice"].to_list() == [6, 2.0**64]


@pytest.mark.parametrize("text", ["a", " a", "a\n", "36.0", "TRUE", "\uff41", "NA", "", None])
def test_a_label_is_the_same_in_a_short_column_and_in_a_long_one(text):
    short, long = (
        values.to_categories(pl.Series([text, "b", text] * times), ["NA"]) for times in (1, 1000)
    )
    assert short.labels == long.labels and short.codes.tolist() == long.codes[:3].tolist()
