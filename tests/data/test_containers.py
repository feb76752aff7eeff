import bz2
import datetime
import gzip
import lzma
import zipfile

import polars as pl
import pytest
import xlsxwriter
import xlwt
from polars.testing import assert_frame_equal

from creditml import CreditmlError
from creditml.data import parts
from creditml.data.sources import open_source

BOOK = pl.DataFrame(
    {
        "id": [1, 2, 3],
        "issued": [datetime.date(2011, 12, day) for day in (1, 2, 31)],
        "rate": [1 / 3, None, 1.25e-12],
        "city": ["Zürich", "a, b", None],
        "secured": [True, False, True],
    }
)


def packed(pack):
    return lambda path: path.write_bytes(pack(BOOK.write_csv().encode()))


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("loans.csv", BOOK.write_csv())


def write_xls(path):
    book = xlwt.Workbook()
    sheet, as_date = book.add_sheet("Loans"), xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for row, cells in enumerate([BOOK.columns, *BOOK.rows()]):
        for column, cell in enumerate(cells):
            if cell is not None:
                sheet.write(row, column, cell, *[as_date] * isinstance(cell, datetime.date))
    book.save(path)


def write_sheets(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return path


WRITERS = {
    "a.csv": BOOK.write_csv,
    "a.tsv": lambda path: BOOK.write_csv(path, separator="\t"),
    "text.xls": lambda path: BOOK.write_csv(path, separator="\t"),
    "a.csv.gz": packed(gzip.compress),
    "a.csv.bz2": packed(bz2.compress),
    "a.csv.xz": packed(lzma.compress),
    "a.zip": write_zip,
    "a.parquet": BOOK.write_parquet,
    "a.arrow": BOOK.write_ipc,
    "a.arrows": BOOK.write_ipc_stream,
    "a.jsonl": BOOK.write_ndjson,
    "a.json": BOOK.write_json,
    "a.xlsx": BOOK.write_excel,
    "a.xls": write_xls,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_container_gives_the_same_table(load, tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_frame_equal(load(tmp_path / name).frame, BOOK, check_exact=True)


def test_a_folder_or_several_files_are_one_table(load, tmp_path):
    BOOK[:1].write_csv(tmp_path / "1.csv")
    BOOK[1:].select(reversed(BOOK.columns)).rename(str.upper).write_parquet(tmp_path / "2.parquet")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "README.md").write_text("About")
    assert_frame_equal(load([tmp_path / "1.csv", tmp_path / "2.parquet"]).frame, BOOK)
    reading = load(tmp_path)
    assert_frame_equal(reading.frame, BOOK)
    assert reading.tables["reading"]["file", "what"].rows() == [("README.md", "file not read")]


def test_a_fault_in_one_of_several_files_names_that_file(load, save):
    first = save("a,b\n1,2\n3,4\n5,6\n", "1.csv")
    with pytest.raises(CreditmlError, match=r"2\.csv has no column 'b'"):
        load([first, save("a,c\n1,2\n", "2.csv")])
    with pytest.raises(CreditmlError, match=r"line 3 of .*2\.csv"):
        load([first, save("a,b\n1,2\n3,oops\n", "2.csv")])


def test_the_first_sheet_is_read_unless_another_is_named(load, tmp_path):
    path = write_sheets(tmp_path / "a.xlsx", One=[["a", "b"], [1, 2]], Two=[["c", "d"], [3, 4]])
    assert load(path).tables["reading"]["what", "text"].rows() == [("sheet", "One")]
    assert load(path, sheet="two").frame.rows() == load(path, sheet=2).frame.rows() == [(3, 4)]
    with pytest.raises(CreditmlError, match=r"data\.sheet to read another sheet: 'Two'"):
        open_source(path).require("c", "the test names")
    with pytest.raises(CreditmlError, match="no sheet 'Three'"):
        load(path, sheet="Three")


def test_a_sheet_has_layout_and_faults_as_text_does(load, tmp_path):
    rows = [["Loans"], [], ["id", "x"], [1, 0.1], ["Later"], [2, "n/a"], [3, 2], ["Total", 2.1]]
    reading = load(write_sheets(tmp_path / "a.xlsx", Data=rows))
    assert reading.frame.rows() == [(1, 0.1), (2, None), (3, 2)]
    assert reading.tables["reading"]["first_line"].to_list() == [None, 1, 2, 5, 8]
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", 1, 2, 3])
        sheet.write_column(0, 1, ["x", 1, 2])
        sheet.write_formula(3, 1, "=Z1", None, "#REF!")
    with pytest.raises(CreditmlError, match=r"(?s)'#REF!'.*line 4"):
        load(tmp_path / "b.xlsx")


def test_a_sheets_numbers_are_told_from_its_text(load, tmp_path):
    rows = [["id", "x"], [1, "1.234"], [2, 1.234], [3, "1.500,5"]]
    assert load(write_sheets(tmp_path / "a.xlsx", Data=rows)).frame["x"].to_list() == [
        1234,
        1.234,
        1500.5,
    ]


def test_a_sheet_of_over_a_thousand_columns_is_read(load, tmp_path):
    rows = [tuple(range(start, start + 1001)) for start in (1, 2, 3)]
    path = write_sheets(tmp_path / "a.xlsx", Data=[[f"x{cell}" for cell in rows[0]], *rows])
    assert load(path).frame.rows() == rows


def test_json_lines_take_pythons_nan_and_name_a_broken_line(load, save):
    assert load(save('{"a": NaN, "b": "NaN x"}\n{"a": 1.5}\n', "a.jsonl")).frame.rows() == [
        (None, "NaN x"),
        (1.5, None),
    ]
    with pytest.raises(CreditmlError, match="Line 2 "):
        load(save('{"a": 1}\n{"a": \n', "a.jsonl"))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("a," * 10_000 + "a\n", "limit is 10,000"),
        ("x" * 2**22, "line 1 .* limit of 1,048,576"),
        ("a,b\n" + "1,2\n" * 200 + "3," + "x" * 2**20 + "\n", "line 202 .* limit of 1,048,576"),
    ],
    ids=["columns", "first line", "later line"],
)
def test_text_past_a_limit_is_refused(load, save, content, said):
    with pytest.raises(CreditmlError, match=said):
        load(save(content))


def test_a_file_that_unpacks_without_end_is_refused(load, save, monkeypatch):
    monkeypatch.setattr(parts, "_ALWAYS_UNPACKED", 2**23)
    with pytest.raises(CreditmlError, match="200 times its size"):
        load(save(gzip.compress(b"1,2\n" * 2**18) * 100, "a.csv.gz"))


def test_a_sheet_with_a_far_cell_is_refused(load, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(CreditmlError, match="cell XFD1048576"):
        load(tmp_path / "a.xlsx")
