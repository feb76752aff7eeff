import csv
import io

import polars as pl
import pytest

from creditml import CreditmlError
from creditml.data import conversion
from creditml.data.formats import Format
from creditml.data.pieces import read_pieces

ODD = ["NAN", "-nan", "+Inf", "1e999", "1e-1000", "1e0002", "+5", "5.", " 5", "007", "1.234", "-",
       " -   ", "$ -", "1_0", "0x1"]  # fmt: skip


@pytest.fixture
def first(save):
    """The first of the cells as a known format reads it, or "refused"."""

    def first(cells, form, in_file=False, **options):
        data = pl.DataFrame({"n": 1, "x": cells})
        if in_file:
            csv.writer(text := io.StringIO()).writerows([data.columns, *data.rows()])
            data, options = save(text.getvalue()), options | {"header": 1}
        [(piece, _)] = read_pieces(data, lambda source: {"x": form}, **options)
        try:
            return conversion.apply(piece.raw["x"], piece.formats["x"], piece.hints).column[0]
        except CreditmlError as error:
            return "refused" if 0 in error.rows else first(cells[:1], form, in_file, **options)

    return first


@pytest.mark.parametrize("cell", ODD)
def test_a_number_is_read_the_same_in_any_batch(first, cell):
    form = Format("number", ".")
    batches = [[cell], [cell, "2"], [cell, "2.5"], [cell, "$1,200"]]
    found = {first(batch, form, in_file) for batch in batches for in_file in (False, True)}
    assert len(found) == 1


def test_any_spelling_of_nan_is_blank_among_numbers_but_not_among_labels(first):
    assert first(["NAN", "5%"], Format("number", ".", "%")) is None
    assert first(["Nan", "Phuket"], Format("text")) == "Nan"


def test_a_given_date_format_holds_whatever_the_other_rows(save):
    frame = pl.DataFrame({"x": ["03/04/2020", "12/25/2020"]})
    form = Format("date", date_format="%m/%d/%Y")
    [(piece, _)] = read_pieces(frame, lambda source: {"x": form}, date_format="%d/%m/%Y")
    with pytest.raises(CreditmlError, match="12/25/2020"):
        conversion.apply(piece.raw["x"], form, piece.hints)


@pytest.mark.parametrize(
    ("own", "cell", "expected"),
    [
        ("%b-%Y", "Dec-2011", "2011-12-01"),
        ("%Y%m", "201112", "2011-12-01"),
        ("excel", "40878", "2011-12-01"),
        ("%m/%d/%Y", "2011-12-01", "2011-12-01"),
        ("%m/%d/%Y", "01/12/2011", "2011-12-01"),
        ("%m/%d/%Y", "12/25/2011", "refused"),  # Its neighbour 12/01/2011 would be misread.
        ("%m/%d/%Y %H:%M", "12/25/2011 10:30", "refused"),
        (None, "12/25/2011", "refused"),
    ],
)
def test_a_date_is_read_the_same_in_any_batch_when_a_format_is_given(first, own, cell, expected):
    form = Format("date", date_format=own)
    for batch in [cell], [cell, "25/03/2020"]:
        assert str(first(batch, form, date_format="%d/%m/%Y")) == expected


@pytest.mark.parametrize(("form", "time"), [("%T%.f", "10:30:00.5"), ("%R%z", "10:30+0100")])
def test_a_fraction_of_a_second_or_a_zone_hides_no_clash(first, form, time):
    own, given = Format("date", date_format="%m/%d/%Y"), f"%d/%m/%Y {form}"
    assert str(first([f"12/01/2011 {time}"], own, date_format=given)) == "2011-01-12"
    assert first([f"12/25/2011 {time}"], own, date_format=given) == "refused"


def test_a_given_format_that_is_none_refuses_the_row(first):
    assert first(["Dec-2011"], Format("date", date_format="%b-%Y"), date_format="%Q") == "refused"


@pytest.mark.parametrize("odd", ["2020-02-30", "0999-01-01", "soon"])
def test_one_bad_date_among_plain_ones_is_refused(load, first, odd):
    cells = [*["2020-01-31", None] * 1000, odd]
    with pytest.raises(CreditmlError, match=f"'{odd}' in data row 2,001"):
        load(pl.DataFrame({"x": cells}))
    assert first(cells[::-1], Format("date", date_format="%Y-%m-%d")) == "refused"


def test_a_dash_means_what_it_meant_in_training(first):
    assert first(["-"], Format("number", ".", dash="zero")) == 0
    assert first(["-"], Format("number", ".", dash="blank")) is None
    assert first(["-"], Format("number", ".")) == "refused"
    assert first(["-"], Format("number", "."), dash="zero") == 0
    assert first([" - "], Format("number", ".")) == "refused"
    assert first([" $-   "], Format("number", ".")) == 0
    assert first([" $-   "], Format("number", "."), dash="blank") == 0
