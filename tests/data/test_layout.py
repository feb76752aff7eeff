import csv
import io
import random

import pytest

from creditml import CreditmlError
from creditml.data import records
from creditml.data.sources import open_source

HEADER, FIRST, REST = "id,city,amount\n", "1,Köln,10.5\n", "2,Nice,20\n3,Oslo,30\n"
ROWS = [(1, "Köln", 10.5), (2, "Nice", 20), (3, "Oslo", 30)]
CLEAN = HEADER + FIRST + REST
LAYOUTS = {
    "titles": ("Loans, all\nAs of May\n\n" + CLEAN, [("title", 1), ("title", 2), ("blank", 3)]),
    "padded title": ("Loans,,\n,,\n" + CLEAN, [("title", 1), ("blank", 2)]),
    "details": ("By,me,\nOn,2020-01-01,\n,,\n" + CLEAN, [("title", 1), ("title", 2), ("blank", 3)]),
    "two-row header": (",X1,X2\n" + CLEAN, [("extra header", 1)]),
    "units": (HEADER + ",,(EUR)\n" + FIRST + REST, [("extra header", 2)]),
    "units and dashes": (HEADER + "-,,$\n" + FIRST + REST, [("extra header", 2)]),
    "blank lines": (HEADER + FIRST + "\n \n,,\n" + REST, [("blank", 3)]),
    "heading": (HEADER + FIRST + "Later loans\n" + REST, [("heading", 3)]),
    "padded heading": (HEADER + FIRST + '"Later","",""\n' + REST, [("heading", 3)]),
    "subtotal": (HEADER + FIRST + "Subtotal,,10.5\n" + REST, [("totals", 3)]),
    "totals": (CLEAN + ",Total,60.5", [("totals", 5)]),
    "repeated header": (HEADER + FIRST + HEADER + REST, [("repeated header", 3)]),
    "second table": (CLEAN + "\nyear,rate\n2020,1\n", [("blank", 5), ("second table", 6)]),
    "as wide": (CLEAN + "\nyear,low,high\n2020,1,2\n", [("blank", 5), ("second table", 6)]),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout_is_skipped_and_listed(load, save, name):
    content, skipped = LAYOUTS[name]
    reading = load(save(content))
    assert (reading.frame.columns, reading.frame.rows()) == (["id", "city", "amount"], ROWS)
    assert reading.tables["reading"]["what", "first_line"].rows() == skipped


def test_columns_without_names_are_numbered(load, save):
    for path in (save(FIRST + REST), save("  1  Köln 10.5\n  2  Nice 20 \n3 Oslo 30\n", "a.data")):
        frame = load(path).frame
        assert (frame.columns, frame.rows()) == (["column_1", "column_2", "column_3"], ROWS)
    assert load(save(",a\n0,5\n1,6\n")).frame.columns == ["column_1", "a"]


def test_the_header_may_be_numbers_or_be_given(load, save):
    assert load(save("city,2019,2020\nOslo,5,1\nNice,7,2\n")).frame.columns[1] == "2019"
    assert load(save("city,12,36\nOslo,5,1\nNice,7,2\n"), header=1).frame.columns[1] == "12"
    assert load(save("a,b\nc,d\n"), header=0).frame.rows() == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize(
    "row",
    [("Total", "Paris", 5), ("Total Wine", None, 5), ("L7", None, None), ("L7", "Rome", None)],
)
def test_a_loan_is_not_taken_for_layout(load, save, row):
    line = ",".join(str(cell or "") for cell in row)
    assert load(save(f"name,city,amount\nA,Oslo,1\nB,Nice,2\n\n{line}\n")).frame.row(2) == row


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        ("sep=|\n" + CLEAN.replace(",", "|")).encode(),
        CLEAN.replace(",", ", ").replace("Nice", '"Nice"').encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-16-le"),
    ],
)
def test_dialects_give_the_same_table(load, save, content):
    assert load(save(content)).frame.rows() == ROWS


def test_an_accent_far_down_still_decides_the_encoding(load, save):
    content = (HEADER + REST * 20_000 + FIRST).encode("cp1252")
    assert load(save(content)).frame.row(-1) == ROWS[0]


def test_encoding_and_separator_can_be_given(load, save):
    path = save("a~b\n1~Łódź\n".encode("cp1250"))
    assert load(path, encoding="cp1250", separator="~").frame.rows() == [(1, "Łódź")]
    with pytest.raises(CreditmlError, match=r"Line 2 .* not utf-8\. Set data\.encoding"):
        load(path, encoding="utf-8")


@pytest.mark.parametrize("above", [0, 1, 300])
@pytest.mark.parametrize(
    "damage",
    [
        '4,"Par',
        "4,Paris\n",
        "4\n",
        "4,Paris,1,2\n",
        '4,5" nail,1\n',
        '4,"a"b,1\n',
        "4,Paris,oops\n",
    ],
)
def test_damage_is_an_error_with_its_line(load, save, damage, above):
    below = REST * 2 * damage.endswith("\n")
    with pytest.raises(CreditmlError, match=rf"[Ll]ine {above + 3}\b"):
        load(save("Loans\n" + HEADER + FIRST * above + damage + below))


@pytest.mark.parametrize("content", ["x\n1\n2,3\n", "id,g\nx,A\ny,B,\nz,C,\nw,D,\n"])
def test_a_damaged_row_is_not_taken_for_the_header(save, content):
    with pytest.raises(CreditmlError, match="Line 3 "):
        open_source(save(content))


def test_damage_is_found_in_columns_that_are_not_read(save):
    with pytest.raises(CreditmlError, match="Line 5 "):
        open_source(save(CLEAN + "4,Paris\n5,Rome,1,2\n")).read(["id"])


def test_names_match_loosely_unless_two_collide(save):
    source = open_source(save("Loan_Status ,int.rate,Int Rate,x,X\n1,2,3,4,5\n"))
    assert source.read(["loan status", "X"]).to_dicts() == [{"loan status": 1, "X": 5}]
    with pytest.raises(CreditmlError, match=r"could be any of 'int\.rate', 'Int Rate'"):
        source.read(["int_rate"])


@pytest.mark.parametrize("block", [1, 70, 2**20])
def test_records_are_those_of_pythons_parser(monkeypatch, block):
    monkeypatch.setattr(records, "_BLOCK", block)
    draw, text = random.Random(0), io.StringIO()
    rows = [
        ["".join(draw.choices('ab,"\n', k=draw.randrange(40))) for _ in range(draw.randint(1, 5))]
        for _ in range(200)
    ]
    csv.writer(text).writerows(rows)
    found = records.scan(text.getvalue().encode(), 0, ",", 5)
    assert found.fields.tolist() == [len(row) for row in rows]
    assert not found.stray_quote and len(found.letters) == len(rows)


def test_padding_and_stray_quotes_are_found_at_any_place_in_a_word():
    for length in range(1, 135):
        line = "x" * length
        found = records.scan(f'{line},0,07,"08",0.5\r\n{line},,,,'.encode(), 0, ",", 5)
        assert found.zero_padded.tolist() == [False, False, True, True, False]
        assert (found.fields.tolist(), found.sparse.tolist()) == ([5, 5], [False, True])
        for wrong in ('a"b"', '"a"b', '"a'):
            found = records.scan(f"{line},1\n2,{wrong}\n".encode(), 0, ",", 2)
            assert found.stray_quote and found.bounds.tolist() == [0, length + 3]


@pytest.mark.parametrize("separator", [", ", "; ", " | "])
def test_spaces_that_line_up_do_not_outvote_a_mark_on_every_line(load, save, separator):
    path = save("".join(f"Ann B Lee{separator}{600 + n}\n" for n in range(25)), "a.txt")
    assert load(path).frame.row(0) == ("Ann B Lee", 600)


def test_a_heading_is_found_where_lines_end_with_two_returns(load, save):
    lines = ["a,b,c", "1,2,x", "Later,,", *["2,3,y"] * 5]
    assert load(save("".join(f"{line}\r\r\n" for line in lines))).frame["a"].sum() == 11
