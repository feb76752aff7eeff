import datetime

import polars as pl
import pytest
from pytest import approx

import creditml
from creditml.jobs.monitor import monitor
from creditml.jobs.score import score
from creditml.jobs.validate import validate
from tests.jobs import small_book
from tests.ratings import test_runs as ratings
from tests.report.browser import chromium
from tests.returns import helpers as returns

FIGURES = """Object.fromEntries([...document.querySelectorAll("output")].map(
    (output) => [output.dataset.figure, Number(output.dataset.value)]))"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as running:
        yield running


def loans_report(folder):
    small_book.result().save(folder)


def validation_report(folder):
    scored = small_book.result().predictions.filter(model="logistic")
    validate(scored, "actual", "prediction", out=folder)


def returns_report(folder):
    creditml.run(returns.scenario("ab", group="stock"), returns.panel(count=48), out=folder)


def ratings_report(folder):
    ratings.run(models=[ratings.LOGIT], out=folder)


def monitor_report(folder):
    home, book, today = folder.parent, small_book.loans(), datetime.date(2024, 12, 31)
    loans_report(home / "models")
    book.write_parquet(home / "loans.parquet")
    model = home / "models/models/logistic.cml"
    score(model, [home / "loans.parquet"], home / "scores.parquet", today, reasons="none")
    monitor(model, [home / "scores.parquet"], folder, book, today)


@pytest.mark.parametrize(
    "write", [loans_report, validation_report, returns_report, ratings_report, monitor_report]
)
def test_a_report_fetches_nothing_raises_nothing_and_fits_a_phone(browser, write, tmp_path):
    write(tmp_path / "run")
    for width in (1280, 390):
        browser.open(tmp_path / "run/report.html", width)
        assert browser.evaluate("document.querySelectorAll('figure').length") > 0
        assert browser.problems() == []


def test_paper_shows_the_parts_that_the_screen_folds(browser, tmp_path):
    loans_report(tmp_path)
    browser.open(tmp_path / "report.html")
    hidden = """[...document.querySelectorAll("details table, details figure, details pre")]
        .filter((part) => !part.checkVisibility()).length"""
    assert browser.evaluate(hidden) > 3
    browser.call("Emulation.setEmulatedMedia", media="print")
    on_paper = browser.evaluate(hidden)
    browser.call("Emulation.setEmulatedMedia", media="")
    assert on_paper == 0


def test_a_request_and_an_error_would_be_noticed(browser, tmp_path):
    (tmp_path / "page.html").write_text('<img src="absent.png"><script>absent()</script>')
    browser.open(tmp_path / "page.html")
    problems = browser.problems()
    assert (tmp_path / "absent.png").as_uri() in problems
    assert "ReferenceError" in str(problems)


def test_the_slider_gives_the_numbers_that_python_gives(browser, tmp_path):
    result = small_book.result()
    loans_report(tmp_path / "run")
    browser.open(tmp_path / "run/report.html")
    assert browser.evaluate(FIGURES)["z"] == result.pipelines[result.champion].cutoff.z
    rows = result.predictions.filter(model=result.champion)
    rows = rows.join(small_book.loans(), left_on="id", right_on="loan_id")
    for step, lgd, margin in [(20, "", ""), (60, 45, ""), (45, 100, 3.5)]:
        browser.evaluate(f"""{{
            const form = document.forms.explorer;
            [form.step.value, form.lgd.value, form.margin.value] = {[step, lgd, margin]};
            form.step.dispatchEvent(new Event("input", {{bubbles: true}}));
        }}""")
        shown = browser.evaluate(FIGURES)
        earned = (
            pl.when(pl.col("actual") == 1)
            .then(-(lgd or 70) / 100)
            .otherwise(margin / 100 if margin else "rate")
        )
        booked = rows.with_columns(
            profit=pl.col("amount") * earned,
            cash=(pl.col("received") - pl.col("amount")) * (pl.col("status") != "Current"),
        )
        z = result.z_steps["z"][step]
        taken, left = (
            booked.filter(pl.col("prediction") < z),
            booked.filter(pl.col("prediction") >= z),
        )
        expected = {
            "z": z,
            "approval_rate": len(taken) / len(rows),
            "bad_rate": taken["actual"].mean(),
        }
        for money in ("profit", "cash"):
            expected |= {money: taken[money].sum(), f"{money}_gain": -left[money].sum()}
        for name, part in (("approved", taken), ("declined", left)):
            expected |= {
                f"{name}_bad": part["actual"].sum(),
                f"{name}_good": (1 - part["actual"]).sum(),
            }
        assert shown == approx(expected)
    assert browser.problems() == []


def test_markup_shows_as_text(browser, tmp_path):
    title, column, home = "</title><script>a()</script>", "<img src=x>", "'\"><iframe src=y>"
    book = (
        small_book.loans()
        .with_columns(pl.col("home").replace("rent", home))
        .rename({"home": column})
    )
    settings = small_book.scenario(
        title=title,
        data={"features": [column]},
        models=[{"kind": "tree", "max_depth": 2}],
        validation={"segments": [column]},
    )
    creditml.run(settings, book, out=tmp_path / "run")
    browser.open(tmp_path / "run/report.html")
    text = browser.evaluate("document.body.innerText")
    assert title in text and column in text and home in text
    assert column in browser.evaluate("document.querySelector('.tree').textContent")
    assert browser.evaluate("document.querySelectorAll('img, iframe, script').length") == 1
    assert browser.problems() == []
