import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from creditml.data.sources import open_source


@pytest.mark.parametrize(
    ("name", "shape", "first"),
    [
        ("loans/german.data", (1000, 21), ("A11", 6)),
        ("loans/hmeq.csv", (5960, 13), (1, 1100)),
        ("markets/DGS10.csv", None, (datetime.date(1962, 1, 2), 4.06)),
        ("markets/F-F_Research_Data_Factors.CSV", (1182, 5), (datetime.date(1926, 7, 1), 2.96)),
        ("markets/PredictorData2018.xlsx", (1776, 18), (datetime.date(1871, 1, 1), 4.44)),
        ("markets/keystats.csv", (8682, 48), (datetime.date(2007, 7, 11), 1184104768)),
        ("ratings/corporate_rating.csv", (2029, 31), ("A", "Whirlpool Corporation")),
    ],
)
def test_public_files_read_as_they_are(real_data, load, name, shape, first):
    frame = load(real_data / name).frame
    assert frame.row(0)[:2] == first
    assert shape in (None, frame.shape)


def test_the_taiwan_workbook_is_its_csv(real_data, load):
    table = load(real_data / "loans/UCI_Credit_Card.csv").frame
    workbook = open_source(real_data / "loans/taiwan_two_row_header.xlsx")
    assert_frame_equal(workbook.read(table.columns), table, check_exact=True, check_dtypes=False)


def test_the_lending_club_download_is_its_parquet(real_data):
    names = [
        "term",
        "int_rate",
        "revol_util",
        "annual_inc",
        "issue_d",
        "last_pymnt_d",
        "loan_status",
    ]
    download = open_source(real_data / "loans/lending_club_download_layout.csv.gz").read(names)
    clean = pl.read_parquet(real_data / "loans/lending_club.parquet", columns=names)
    assert_frame_equal(download.sort(names), clean.sort(names), check_dtypes=False)
