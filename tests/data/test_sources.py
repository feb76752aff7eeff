import gzip

import pandas as pd
import polars as pl
import pytest

from creditml import CreditmlError
from creditml.data.sources import open_source


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", columns=None, text=()):
        (tmp_path / name).write_bytes(content)
        source = open_source(tmp_path / name)
        for column in columns or []:
            source.require(column, "the test names")
        return source.read(columns or source.columns, text).to_dict(as_series=False)

    return read


@pytest.mark.parametrize(
    "content",
    [
        b"a,b\n1,x\n2,y",
        b"\xef\xbb\xbfa,b\r\n1,x\r\n\r\n2,y\r\n\r\n",
        b'"a","b"\r"1","x"\r"2","y"\r',
    ],
)
def test_dialects_give_the_same_table(read, content):
    expected = {"a": [1, 2], "b": ["x", "y"]}
    assert read(content) == read(gzip.compress(content), "a [1].CSV.gz") == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"a,b\n" + b"1,x\n" * 500 + b"1.5,x\n", [1] * 500 + [1.5]),
        (b"a,b\nNA,x\n?,x\n#N/A,x\n,x\n2,x\n", [None] * 4 + [2]),
        (b"a,b\n1,x\n ,x\n n/a,x\n", [1, None, None]),
        (b"a\n1\n\n2\n", [1, None, 2]),
        (b'a,b\n"two\nlines",x\n"5"" nail",x\n', ["two\nlines", '5" nail']),
    ],
    ids=["late decimal", "blanks", "padded blanks", "one column", "quotes"],
)
def test_values_are_read_as_meant(read, content, expected):
    assert read(content)["a"] == expected


def test_identifiers_keep_their_spelling(read):
    ids = ["007", "7", "12345678901234567890"]
    assert read("\n".join(["a", *ids]).encode(), text=["a"])["a"] == ids


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is empty"),
        (b"a,b\n1,x\n2\n", "Line 3"),
        (b"a,b\n1,x\n2,y,z\n", "Line 3"),
        (b'a,b\n1,x\n2,"y', "quote in the row from line 3"),
        (b'a,b\n1,"x\n2,y\n3,z\n', "quote in the row from line 2"),
        (b'a,b\n1,"x\n2,y\n3,"z\n', "quote in the row from line 2"),
        (b"a,a\n1,2\n", "two columns named 'a'"),
    ],
)
def test_a_damaged_or_foreign_csv_is_refused(read, content, said):
    with pytest.raises(CreditmlError, match=said):
        read(content, columns=["a"])


@pytest.mark.parametrize("name", ["a.parquet", "a.csv.gz"])
def test_a_file_that_belies_its_name_is_refused(read, name):
    with pytest.raises(CreditmlError, match=f"{name} cannot be read"):
        read(b"a,b\n1,2\n", name)


def test_pandas_converts_only_what_is_read_and_names_what_it_cannot():
    source = open_source(pd.DataFrame({0: [1.0, None], "mixed": [1, "a"]}, index=[9, 3]))
    assert source.read(["0"]).to_dict(as_series=False) == {"0": [1.0, None]}
    with pytest.raises(CreditmlError, match="Column 'mixed'"):
        source.read(["mixed"])


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("long", [2**63, 10**24 + 1])
def test_long_whole_numbers_in_pandas_stay_exact(long, dtype):
    column = pd.Series([7, long, None, long + 1], dtype=object).astype(dtype)
    read = open_source(pd.DataFrame({"account": column})).read(["account"])
    assert read["account"].cast(pl.String).to_list() == ["7", str(long), None, str(long + 1)]


def test_a_long_whole_number_inside_a_list_is_refused():
    with pytest.raises(CreditmlError, match="Column 'accounts'"):
        open_source(pd.DataFrame({"accounts": [[2**64]]})).read(["accounts"])


def test_other_objects_are_refused():
    with pytest.raises(CreditmlError, match="The data is a dict"):
        open_source({"a": [1]})


def test_a_frames_hash_follows_its_values():
    frames = [pl.DataFrame({"a": [1, last]}) for last in (2, 2, 3)]
    first, same, other = (open_source(frame).sha256(frame) for frame in frames)
    assert first == same != other
