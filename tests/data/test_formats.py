import csv
import datetime
import gzip
import io
import random

import polars as pl
import pytest
import xlsxwriter

from creditml import CreditmlError
from creditml.data.sources import open_source

FIRST, LATE = datetime.date(2011, 12, 1), datetime.date(1997, 2, 28)


@pytest.fixture
def column(load, save):
    def column(cells, separator=",", **options):
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows([("n", "x"), *enumerate(cells)])
        return load(save(text.getvalue()), **options).frame["x"].to_list()

    return column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["13.5%", " 10.65%", "0"], [0.135, 0.1065, 0]),
        (["$60,000.00 ", "-$5", "($1,200.50)", "7"], [60000, -5, -1200.5, 7]),
        (["1.234,5", "1.234", "12"], [1234.5, 1234, 12]),
        (["(1,200)", "1,200-", "\u22123", "1,00,000"], [-1200, -1200, -3, 100000]),
        (["1\u00a0234,5 €", "2 €"], [1234.5, 2]),
        ([" 36 months", "1 month"], [36, 1]),
        ([".165", "1e-3", "+2"], [0.165, 0.001, 2]),
        (["1"] * 2001 + ["1.5"] + ["1"] * 999, [1] * 2001 + [1.5] + [1] * 999),
        ([" $1,200.50 ", " $-   ", " $(3.00)", " $0.00 "], [1200.5, 0, -3, 0]),
        ([" 1,200 ", " - ", " - ", " - ", " 7 "], [1200, 0, 0, 0, 7]),
        (["-", "1,200", "\u2013", "(30)"], [0, 1200, 0, -30]),
        (["1.200,50 €", " -   € ", "NAN"], [1200.5, 0, None]),
        (["True", "FALSE", "NA"], [True, False, None]),
    ],
)
def test_numbers(column, cells, expected):
    assert column(cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["< 1 year", "1 year", *(f"{n} years" for n in range(2, 10)), "10+ years"],
        ["860xx", "309xx"],
        ["1A", "2A"],
        ["-"] * 9 + ["A", "B"],
        ["$1-24,999", "$25,000-49,999"],
        ["007", "7"],
        ["7"] * 2001 + ["007"] + ["7"] * 999,
        ["9999999999999999999", "9999999999999999998"],
    ],
)
def test_codes_and_bands_stay_text(column, cells):
    assert column(cells) == cells


@pytest.mark.parametrize(
    "cells", [[" 640 ", " - ", " 710 "], [" 640 ", " -   ", " 710 "], ["$60,000", "-", "$45,000"]]
)
def test_a_dash_that_may_mean_no_value_is_never_taken_for_zero(column, cells):
    with pytest.raises(CreditmlError, match=r"data\.dash"):
        column(cells)


def test_a_first_row_of_dashes_is_no_header(load, save):
    reading = load(save('name,a,b\nx, $-   , -   \ny," $1,200.00 ", 5.00 \nz, $3.00 , 6.00 \n'))
    assert reading.frame.rows() == [("x", 0, 0), ("y", 1200, 5), ("z", 3, 6)]
    assert reading.tables["values"]["reformatted"].to_list() == [0, 3, 1]


def test_a_blank_spelled_one_way_stays_apart_from_text(load, save):
    reading = load(save("a,b,c\n1,NA,NA\nNA,1.5,EU\n,,\n2,,NA\n"))
    assert reading.frame.rows() == [(1, None, "NA"), (None, 1.5, "EU"), (2, None, "NA")]


def test_long_identifiers_keep_every_digit(column):
    ids = [1234567890123456789, 1234567890123456788]
    assert column(ids) == column(ids, text=["x"]) == ids


def test_blanks_and_reformatted_values_are_counted(load, save):
    blanks = ["", "NA", "n/a", "NaN", "NULL", ".", "?", "#N/A", "inf", "-Infinity"]
    lines = [f"{cell},{cell},1" for cell in blanks] + ["1.5,5%,1", "2,6%,1"]
    reading = load(save("\n".join(["a,b,c", *lines])))
    assert reading.frame["a", "b"].rows() == [(None, None)] * 10 + [(1.5, 0.05), (2, 0.06)]
    assert reading.tables["values"]["blanks", "reformatted"].rows() == [(10, 0), (10, 2), (0, 0)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2011-12-01", "1997-02-28"], [FIRST, LATE]),
        (["Dec-2011", "DEC-2011"], [FIRST, FIRST]),
        (["Dec-11", "Feb-97"], [FIRST, LATE.replace(day=1)]),
        (["1-Dec-11", "28-feb-97", "28-Feb-62"], [FIRST, LATE, LATE.replace(1962)]),
        (["12/1/2011", "02/28/1997"], [FIRST, LATE]),
        (["01.12.2011", "28.02.1997"], [FIRST, LATE]),
        (["201112", "199702"], [FIRST, LATE.replace(day=1)]),
        (["20111201", "19970228"], [FIRST, LATE]),
        (["December 1, 2011", "Feb 28, 1997"], [FIRST, LATE]),
        (["01DEC2011:00:00:00", "28FEB1997:10:00:00"], [FIRST, LATE]),
        (["2011-12-01T23:00:00-05:00", "1997-02-28 19:09:29.263000000"], [FIRST, LATE]),
        (["12/1/2011 3:00 PM", "2/28/1997 0:00", "NA"], [FIRST, LATE, None]),
    ],
)
def test_dates(column, cells, expected):
    assert column(cells) == expected


def test_day_numbers_are_dates_only_where_a_date_is_wanted(column):
    assert column(["40878", "35489.5"], dates=["x"]) == [FIRST, LATE]
    assert column(["40878", "200000"]) == [40878, 200000]


@pytest.mark.parametrize(
    ("cells", "setting", "expected"),
    [
        (["01/12/2011", "03/04/2020"], {"date_format": "%d/%m/%Y"}, FIRST),
        (["11/12/01", "13/03/25", "14/04/13"], {"date_format": "%y/%m/%d"}, FIRST),
        (["11-Dec", "18-Dec"], {"date_format": "%y-%b"}, FIRST),
        (["-", "640", "710"], {"dash": "blank"}, None),
        (["-", "$0", "$7"], {"dash": "zero"}, 0),
        (["1.234", "5"], {"decimal": ","}, 1234),
        (["1,234", "5"], {"decimal": ","}, 1.234),
    ],
)
def test_what_is_ambiguous_names_its_setting(column, cells, setting, expected):
    with pytest.raises(
        CreditmlError, match=rf"(?s){cells[0]}.*data\.{next(iter(setting))}.*line 2"
    ):
        column(cells, ";")
    assert column(cells, ";", **setting)[0] == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["5%", "6%", "7"],
        ["$5", "$6", "€7"],
        ["1.5", "2.5", "3,5"],
        ["36 months", "60 months", "3 years"],
        ["13/01/2020", "14/01/2020", "01/15/2020"],
        ["13/01/2020", "14/01/2020", "2020-03-01"],
        ["2020-01-01", "2020-01-02", "2020-02-30"],
    ],
)
def test_one_format_holds_for_the_whole_column(column, cells):
    with pytest.raises(CreditmlError, match="line 4"):
        column(cells)


def test_a_damaged_column_that_is_not_needed_stays_as_it_was(save):
    reading = open_source(save("a,b\n1,5%\n2,6%\n3,oops\n")).load(["a", "b"])
    assert (reading.frame["b"].to_list(), list(reading.doubts)) == (["5%", "6%", "oops"], ["b"])


def _spell(number, draw, comma, style):
    digits = f"{abs(number):{draw.choice([',', ''])}.2f}"
    digits = digits.translate(str.maketrans(".,", ",.")) if comma else digits
    digits = {"money": f"${digits}", "percent": f"{digits}%", "plain": digits}[style]
    return digits if number >= 0 else draw.choice(["-{}", "({})"]).format(digits)


def _random_column(draw, rows, comma):
    """Values, and how they are written. The first is never blank, and settles the format."""
    kind = draw.choice(["plain", "money", "percent", "date", "text"])
    if kind == "date":
        form = draw.choice(["%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%y", "%Y%m%d", "%d %B %Y"])
        values = [LATE] + [FIRST + datetime.timedelta(draw.randrange(999)) for _ in range(rows - 1)]
        cells = [value.strftime(form) for value in values]
    elif kind == "text":
        cells = values = draw.choices(["Café", "a, b; c", 'say "no"', "two\nlines", "B2"], k=rows)
    else:
        cents = [draw.randrange(-(10**7), 10**7) for _ in range(rows)]
        values = [cent / (10_000 if kind == "percent" else 100) for cent in cents]
        cells = [_spell(cent / 100, draw, comma, kind) for cent in cents]
    for place in draw.sample(range(2, rows), (rows - 2) // 4):
        values[place] = None
        cells[place] = None if kind == "text" else draw.choice(["", "NA", "?", "#N/A", "NULL"])
    return values, cells


@pytest.mark.parametrize("seed", range(40))
def test_a_random_table_in_a_random_form_reads_back_equal(load, tmp_path, seed):
    draw = random.Random(seed)
    rows, separator = draw.choice([3, 8, 150]), draw.choice(",;\t|")
    comma = separator == ";" and draw.random() < 0.7
    columns = {"id": ([*range(rows)], [*map(str, range(rows))])}
    columns |= {f"Col {n}": _random_column(draw, rows, comma) for n in range(draw.randint(1, 6))}
    lines = [list(columns), *map(list, zip(*(cells for _, cells in columns.values()), strict=True))]
    if draw.random() < 0.5:
        lines.insert(draw.randint(2, rows), draw.choice([[], ["Loans of the north"]]))
    lines = draw.choice([[], [["Loan book"]], [["Loan book"], []]]) + lines
    lines += draw.choice([[], [[], ["Source: simulated"]], [["Total"] + [""] * (len(columns) - 1)]])
    path = tmp_path / draw.choice(["a.csv", "a.csv", "a.txt.gz", "a.xlsx"])
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for place, line in enumerate(lines):
                sheet.write_row(place, 0, line)
    else:
        text, quoting = io.StringIO(), draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        ends = draw.choice(["\n", "\r\n"])
        csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ends).writerows(lines)
        content = text.getvalue().encode(draw.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    expected = pl.DataFrame({name: values for name, (values, _) in columns.items()})
    assert load(path).frame.to_dicts() == expected.to_dicts()
