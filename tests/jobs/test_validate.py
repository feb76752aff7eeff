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
    ],
)
def test_pds_outside_0_to_1_are_refused_with_the_likely_cause(pd, cause):
    with pytest.raises(CreditmlError, match=cause):
        validate(BOOK.with_columns(pd=pd), "bad", "pd")


def test_a_message_names_the_option():
    with pytest.raises(CreditmlError, match="--grade names"):
        validate(BOOK, "bad", "pd", grade="grade")
