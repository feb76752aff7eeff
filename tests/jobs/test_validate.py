import datetime

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from pytest import approx

from creditml.cli import main
from creditml.errors import CreditmlError
from creditml.jobs.validate import validate

BOOK = pl.DataFrame(
    {"rating": rating, "pd": pd, "bad": int(loan < bad)}
    for rating, size, pd, bad in [
        ("C", 200, 0.1, 27),
        ("AA", 500, 0.03, 18),
        ("AAA", 1000, 0.01, 15),
    ]
    for loan in range(size)
)


def test_every_pd_is_tested_as_it_is(tmp_path):
    BOOK.write_csv(tmp_path / "book.csv")
    options = [
        "--target",
        "bad",
        "--pd",
        "pd",
        "--grade",
        "rating",
        "--lgd",
        "0.6",
        "--margin",
        "0.1",
        "--z",
        "0.05",
    ]
    done = CliRunner().invoke(
        main, ["validate", str(tmp_path / "book.csv"), *options, "--out", str(tmp_path / "out")]
    )
    assert done.exit_code == 0, done.output
    grades, tests, predictions = (
        pl.read_parquet(tmp_path / f"out/{name}.parquet")
        for name in ("grades", "pd_tests", "predictions")
    )
    assert predictions.sort("row")["prediction"].to_list() == BOOK["pd"].to_list()
    assert (predictions["decision"] == "decline").sum() == 200
    assert grades["grade"].to_list() == ["AAA", "AA", "C"]
    assert grades["jeffreys_p"][0] == approx(0.0632284)
    assert tests.filter(test="hosmer_lemeshow")["statistic"].item() == approx(5.866031)
    assert tests.filter(test="spiegelhalter")["light"].item() == "amber"
    assert "no development sample" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("defaults", [0, 1, 3])
def test_a_book_with_few_defaults(defaults, tmp_path):
    book = pl.DataFrame({"pd": 0.01, "bad": [int(loan < defaults) for loan in range(100)]})
    (grade,) = validate(book, "bad", "pd", out=tmp_path / "out").grades.to_dicts()
    assert (grade["loans"], grade["defaults"]) == (100, defaults)
    assert defaults or grade["jeffreys_p"] == approx(0.8442593)


@pytest.mark.parametrize(
    ("pd", "cause"),
    [
        (pl.col("pd") * 100, "percentages"),
        (800 - 1000 * pl.col("pd"), "credit scores"),
        (pl.col("pd").log(), "log-odds"),
        (pl.col("pd").replace(0.1, 99), "Only 99 lies outside"),
    ],
)
def test_pds_outside_0_to_1_are_refused_with_the_likely_cause(pd, cause):
    with pytest.raises(CreditmlError, match=cause):
        validate(BOOK.with_columns(pd=pd), "bad", "pd")


def test_sampling_the_good_loans_keeps_the_power_of_the_tests():
    place = pl.int_range(pl.len()).over("rating", "bad")
    book = pl.concat([BOOK] * 10)
    kept = book.filter((pl.col("bad") == 1) | (place % 10 == 0))
    whole, sampled = (
        validate(rows, "bad", "pd", **keys)
        for rows, keys in [
            (book, {}),
            (kept.with_columns(w=10 - 9 * pl.col("bad")), {"weight": "w"}),
        ]
    )
    z = [one.pd_tests.filter(test="spiegelhalter")["statistic"].item() for one in (whole, sampled)]
    assert 0.7 * z[0] < z[1] < z[0]
    # From all the bad loans and a tenth of the good, a rate r has 1 + 9r times the variance.
    expected = whole.grades["loans"] / (1 + 9 * whole.grades["default_rate"])
    assert sampled.grades["effective_loans"].to_list() == approx(expected.to_list())


def test_a_grade_with_no_default_is_not_called_too_low():
    book = pl.DataFrame({"pd": [1e-6] * 20, "bad": 0, "branch": "north"})
    result = validate(book, "bad", "pd", segments=["branch"])
    assert result.grades["jeffreys_p"].item() < 0.01
    for table in (result.grades, result.segments, result.pd_tests.filter(test="jeffreys")):
        assert table["light"].item() == "green"


def test_the_first_screen_tells_of_a_failure_in_the_latest_period(tmp_path):
    years = [BOOK.with_columns(date=datetime.date(year, 1, 1)) for year in (2020, 2021, 2022)]
    shuffled = np.random.default_rng(0).permutation(BOOK["bad"].to_numpy())
    book = pl.concat([*years[:2], years[2].with_columns(bad=shuffled)])
    validate(book, "bad", "pd", date="date", z=0.05, out=tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text()
    assert "AUC of grades" in page.partition("In the latest period, 2022,")[2].partition("<")[0]
    assert "AUC of grades by period" in page and "AUC by fold" not in page
    assert "Refitted on all loans" not in page and "backwards" not in page


def test_chances_of_repayment_are_called_backwards(tmp_path):
    validate(BOOK.with_columns(pd=1 - pl.col("pd")), "bad", "pd", out=tmp_path / "out")
    assert "rank backwards" in (tmp_path / "out/report.html").read_text()


def test_a_message_names_the_option():
    with pytest.raises(CreditmlError, match="--grade names"):
        validate(BOOK, "bad", "pd", grade="grade")
