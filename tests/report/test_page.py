import re
from html import unescape
from xml.etree import ElementTree

import polars as pl
import pytest

import creditml
from creditml.loans.simulation import simulate_loans
from creditml.report import formats
from creditml.report.page import render_report
from tests.jobs import small_book
from tests.jobs.small_book import LOGIT, loans, scenario

UNDATED = {"start": None, "step": None}


def render(result):
    return render_report(result.tables, result.record)


def text_of(html):
    return " ".join(
        unescape(
            re.sub(r"<style>.*</style>|<script>.*</script>|<[^>]*>", " ", html, flags=re.S)
        ).split()
    )


def without_defaults(since, until):
    """The book, with no default among the loans of these years."""
    calm = pl.col("issued").dt.year().is_between(since, until)
    return loans().with_columns(status=pl.when(calm).then(pl.lit("Repaid")).otherwise("status"))


@pytest.mark.parametrize(
    ("change", "book", "said"),
    [
        ({}, loans, "Walk-forward from 2021-01-01"),
        ({"costs": None}, loans, "Z across cost ratios"),
        ({"costs": None, "threshold": {"rule": "fixed", "value": 0.055}}, loans, "Z = 0.055"),
        ({"models": LOGIT}, loans, "logistic is the only model"),
        ({"champion": "bureau"}, loans, "bureau, as the scenario names it"),
        ({"threshold": {"rule": "break_even"}}, loans, "its own break-even PD"),
        ({"threshold": {"rule": "fixed", "value": 0}}, loans, "approved 0.0%"),
        ({"threshold": {"rule": "approval_rate", "value": 1}}, loans, "approves every loan"),
        ({"backtest": UNDATED | {"scheme": "kfold", "folds": 2}}, loans, "not point in time"),
        ({"backtest": UNDATED | {"scheme": "holdout"}, "costs": {"lgd": None, "margin": None}},
         loans, "Most cash in training"),
        ({"backtest": UNDATED | {"scheme": "holdout", "test": "loan_id = 100001"}},
         loans, "1 loan tested"),
        ({"backtest": {"window": "36mo"}, "data": {"group": "bureau_score", "weight": "term"}},
         loans, "rolling 36mo"),
        ({"data": {"group": "year"}, "derive": {"year": "LEAST(loan_id, 101000)"}},
         loans, "Walk-forward"),
        ({"backtest": {"start": "2016-01-01"}}, loans, "Period 2016-01-01 was skipped"),
        ({}, lambda: without_defaults(2022, 2022), "n/a one class"),
        ({}, lambda: without_defaults(2021, 2024), "There is no AUC"),
    ],
)  # fmt: skip
def test_every_shape_of_scenario_renders(change, book, said):
    html = render(creditml.run(scenario(**change), book()))
    assert said in text_of(html)
    assert not re.search(r"\b(nan|inf|None)\b|interval [,)]", html)
    charts = re.findall(r"<svg.*?</svg>", html, re.S)
    assert len([ElementTree.fromstring(chart) for chart in charts]) > 5


def test_the_verdict_quotes_the_tables():
    result = small_book.result()
    verdict = text_of(re.search(r'<section class="verdict">.*?</section>', render(result), re.S)[0])
    pooled = result.metrics.filter(period="all", sample="test")
    auc = pooled.filter(model="selected", metric="auc").row(0, named=True)
    losses = pooled.filter(pl.col("model") != "selected", metric="log_loss")
    champion = losses.sort("value")["model"][0]
    booked = result.decisions.filter(model="selected", period="all", rule="profit").to_dicts()[0]
    tested = result.predictions.filter(model="selected")
    approved = tested.filter(decision="approve")
    for words in [
        f"The champion is {champion},",
        f"AUC of {auc['value']:.3f} (95% interval {auc['low']:.3f} to {auc['high']:.3f})",
        f"{len(tested):,} tested loans",
        f"Z = {result.pipelines[champion].cutoff.z:.4g},",
        f"approved {len(approved) / len(tested):.1%}",
        f"bad rate of {approved['actual'].mean():.2%} against {tested['actual'].mean():.2%}",
        *(
            f"{basis} that made {formats.money(booked[basis])}, "
            f"{formats.money(abs(gain))} {'more' if gain > 0 else 'less'}"
            for basis in ("cash", "profit")
            for gain in [booked[f"{basis}_gain"]]
        ),
    ]:
        assert words in verdict
    row = f"selected what to expect {auc['value']:.3f} {auc['low']:.3f} to {auc['high']:.3f}"
    assert row in text_of(render(result))


def test_markup_shows_as_text():
    title, column, status = "</title><script>1</script>", "<img src=x>", "</pre><b>{{ 7 }}"
    book = loans().rename({"home": column})
    book = book.with_columns(
        pl.col("status").replace("Repaid", status), pl.col(column).replace("rent", "<iframe>")
    )
    settings = scenario(title=title, data={"features": [column]}, target={"good": [status]})
    html = render(creditml.run(settings, book))
    assert not re.search("<(img|b|iframe)[ >]", html) and html.count("<script") == 1
    assert all(words in text_of(html) for words in (title, column, status))


def test_the_report_holds_no_borrower_no_path_and_nothing_to_fetch():
    book = simulate_loans(12_000).with_columns(loan_id="LOAN-" + pl.col("loan_id").cast(pl.String))
    html = render(creditml.run(scenario(data={"path": "/home/ann/loans.csv"}), book))
    assert not re.search(r"LOAN-|/home/ann|https?:|src=|href=.[^#]|url\(", html)
    assert len(html) < 1.3 * len(render(small_book.result()))


@pytest.mark.parametrize(
    ("show", "value", "expected"),
    [
        (formats.money, 999_600, "1M"),
        (formats.money, -12_345, "\N{MINUS SIGN}12.3k"),
        (formats.gain, 2.5e9, "+2.5bn"),
        (formats.gain, 0, "0"),
        (formats.percent, 0.0453, "4.53%"),
        (formats.percent, 0.99999, ">99.99%"),
        (formats.decimal, -1e-9, "0.000"),
        (formats.decimal, None, "n/a"),
    ],
)
def test_formats(show, value, expected):
    assert show(value) == expected
