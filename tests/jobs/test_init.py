import datetime
import tomllib

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import creditml
from creditml import CreditmlError
from creditml.cli import main
from creditml.loans.simulation import AS_OF, simulate_loans
from creditml.scenario.loading import load_scenario
from tests.books import LOGIT

STATUSES = {"bad": ["Charged off"], "good": ["Repaid"], "open": ["Current"]}
TIMING = {"default_date": "defaulted", "horizon": "12mo"}
ODD = ['say "hi"', "back\\slash", "two\nlines", "# [x]", "a.*", "größe\x7f"]


@pytest.fixture(scope="module")
def loans():
    return simulate_loans(3000)


@pytest.fixture(scope="module")
def export(loans):
    random, rows = np.random.default_rng(0), len(loans)
    return loans.with_columns(
        pl.Series("customer_id", random.integers(2000, size=rows)),
        pl.Series("c7", random.choice(["Male", "Female"], rows)),
        pl.Series("MaritalStatus", random.integers(3, size=rows)),
        pl.Series("remarks", [f"needs it for job {row % 900}" for row in range(rows)]),
        pl.Series("url", [f"loans/{row}" for row in range(rows)]),
        pl.Series("product_code", random.integers(5, size=rows)),
        pl.Series("trades", np.maximum(random.integers(-3, 40, rows), 0)).replace(0, -9),
        pl.Series("tags", [[1]] * rows),
        pl.Series("^a$", random.random(rows)),
        *(pl.Series(name, random.random(rows)) for name in ODD),
        policy=1,
        unused=None,
        birth=pl.col("issued") - pl.duration(days=9000 + pl.col("amount")),
        matures=pl.col("issued").dt.offset_by(pl.format("{}mo", "term")),
    )


@pytest.fixture(scope="module")
def draft(export):
    return creditml.init(export, "status", **STATUSES, **TIMING)


def flags(values, name="y"):
    return pl.DataFrame({"x": np.random.default_rng(0).random(len(values)), name: values})


def test_every_column_has_a_role_or_a_reason(export, draft):
    data = draft.scenario["data"]
    assert (data["id"], data["group"], data["date"]) == ("loan_id", "customer_id", "issued")
    assert draft.by_reason() == {
        "suspected leak": ["received"],
        "constant": ["policy"],
        "date": ["birth", "matures"],
        "empty": ["unused"],
        "free text": ["remarks"],
        "identifier": ["url"],
        "protected attribute": ["c7", "MaritalStatus"],
        "unreadable": ["^a$", "tags"],
    }
    roles = ["loan_id", "customer_id", "issued", "status", "defaulted"]
    assert sorted([*roles, *draft.features, *draft.left_out]) == sorted(export.columns)
    assert all(f'#   "{name}": ' in draft.text() for name in draft.left_out)


def test_codes_are_proposed(draft):
    assert draft.scenario["data"]["categorical"] == ["product_code"]
    assert draft.special == {"trades": [-9]}
    uncommented = tomllib.loads(draft.text().replace("# special.", "special."))
    assert load_scenario(uncommented).data.special == {"trades": [-9]}


@pytest.mark.parametrize("timing", [TIMING, {"final_after": "term", "lag": "3mo"}])
def test_as_of_is_never_taken_from_a_planned_date(export, timing):
    hidden = export.rename({"matures": "c1"})
    as_of = creditml.init(hidden, "status", **STATUSES, **timing).scenario["target"]["as_of"]
    assert AS_OF - datetime.timedelta(62) <= as_of <= AS_OF


@pytest.mark.parametrize("column", ["defaulted", "issued"])
def test_as_of_is_not_moved_by_a_mistyped_year(loans, column):
    row = loans["defaulted"].arg_max()
    typed = loans[column].clone().scatter(row, AS_OF + datetime.timedelta(500))
    keys = STATUSES | (TIMING if column == "defaulted" else {"final_after": "term"})
    assert (
        creditml.init(loans.with_columns(typed), "status", **keys).scenario["target"]["as_of"]
        <= AS_OF
    )


@pytest.mark.parametrize("owner", [[], ["customer_id"]])
def test_repeated_loans_stay_together_and_are_counted(export, owner):
    book = export.select("status", "issued", "defaulted", "amount", *owner, ListingKey="loan_id")
    draft = creditml.init(pl.concat([book, book.head(7)]), "status", **STATUSES, **TIMING)
    assert draft.scenario["data"]["group"] == [*owner, "ListingKey"][0]
    assert "7 rows repeat an earlier 'ListingKey'" in draft.summary()


@pytest.mark.parametrize("spelling", ["{}", "C{}", "00{}"])
def test_a_blank_does_not_hide_the_borrower(spelling, tmp_path):
    owners = [None, *(spelling.format(row % 100) for row in range(299))]
    path = tmp_path / "book.csv"
    flags([0] * 210 + [1] * 90).with_columns(pl.Series("Customer ID", owners)).write_csv(path)
    scenario = tomllib.loads(creditml.init(path, "y").text())
    folds = creditml.run(scenario | {"models": [LOGIT]}, path).predictions.sort("row")
    assert (
        folds.group_by(pl.Series("owner", owners)).agg(pl.n_unique("period"))["period"].max() == 1
    )


def test_servicing_columns_and_european_names_are_left_out():
    random = np.random.default_rng(1)
    later = [
        "CurrentDebtDays",
        "WorseLateCategory",
        "Restructured",
        "PenaltyBalance",
        "ServiceFees",
    ]
    honest = ["PreviousRepaymentsBeforeLoan", "late_payments_2y", "debt_service_ratio"]
    frame = flags([0] * 210 + [1] * 90).with_columns(
        *(pl.Series(name, random.random(300)) for name in later + honest),
        Geschlecht=random.integers(2, size=300),
        Kundennummer=random.integers(200, size=300),
    )
    draft = creditml.init(frame, "y")
    assert draft.by_reason() == {"suspected leak": later, "protected attribute": ["Geschlecht"]}
    assert draft.scenario["data"]["group"] == "Kundennummer"


@pytest.mark.parametrize("address", ["dbname=risk password=s3cret", "DSN=risk;PWD=s3cret"])
def test_a_connection_string_with_a_password_is_not_quoted(address):
    with pytest.raises(CreditmlError, match="PGPASSWORD") as caught:
        creditml.init(address, "y", query="SELECT 1")
    assert "s3cret" not in str(caught.value)


def test_the_text_runs_as_it_is_whatever_the_names(export, draft):
    written = tomllib.loads(draft.text())
    assert set(ODD) < set(written["data"]["features"])
    result = creditml.run(written | {"models": [LOGIT]}, export)
    assert result.record["scenario"]["backtest"]["scheme"] == "walk_forward"
    assert set(result.leakage["verdict"]) == {"passed"}


def test_with_no_timing_it_writes_k_fold_and_says_what_is_missing(loans):
    closed = loans.filter(pl.col("status") != "Current")
    draft = creditml.init(closed, "status", bad=["Charged off"])
    assert tomllib.loads(draft.text())["backtest"] == {"scheme": "kfold"}
    assert "target.final_after" in draft.text()
    assert draft.left_out["defaulted"].kind == "suspected leak"


def test_too_little_history_gives_k_fold_and_says_why(loans):
    year = loans.filter(pl.col("issued").dt.year() == 2020)
    draft = creditml.init(year, "status", **STATUSES, **TIMING, as_of=AS_OF)
    assert draft.scenario["backtest"] == {"scheme": "kfold"}
    assert "too little history" in draft.text()


def test_an_unclear_date_is_asked_for(loans):
    both = loans.rename({"issued": "c1"}).with_columns(c2=pl.col("c1").dt.offset_by("-3y"))
    with pytest.raises(CreditmlError, match=r"It could be 'c1', 'c2'\. Pass --date"):
        creditml.init(both, "status", **STATUSES, **TIMING)


@pytest.mark.parametrize(
    ("frame", "shown"),
    [
        (flags(["Bad"] * 30 + ["Good"] * 70), "'Good': 70 rows"),
        (flags([2] * 30 + [1] * 70), "'2': 30 rows"),
        (flags([0] * 30 + [1] * 70), "'1': 70 rows"),
        (flags([0] * 70 + [1] * 30, "fully_paid"), "'1': 30 rows"),
    ],
)
def test_a_label_is_never_guessed(frame, shown):
    with pytest.raises(CreditmlError, match=f"(?s){shown}.*Pass --bad"):
        creditml.init(frame, frame.columns[1])


def test_a_flag_needs_no_option():
    assert creditml.init(flags([0] * 70 + [1] * 30), "y").scenario["target"]["bad"] == [1]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"bad": ["Charged off"]}, r"(?s)'Current': \d+ rows.*--good, --open"),
        (STATUSES | {"horizon": "12mo"}, "Give --default-date"),
        (STATUSES | {"id": "laon_id"}, "Did you mean 'loan_id'"),
        (STATUSES | {"horizn": "12mo"}, "Did you mean 'horizon'"),
        (STATUSES | TIMING | {"default_date": "COALESCE(gone, issued)"}, "no column 'gone'"),
    ],
)
def test_a_mistake_is_told_in_terms_of_options(loans, keys, message):
    with pytest.raises(CreditmlError, match=message):
        creditml.init(loans, "status", **keys)


def test_with_no_usable_column_it_says_why():
    with pytest.raises(CreditmlError, match=r"(?s)No column can be a feature.*constant: 'x'"):
        creditml.init(flags([0] * 70 + [1] * 30).with_columns(x=1), "y")


def test_the_command_writes_a_file_that_finds_its_data_and_is_not_overwritten(
    loans, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    loans.write_csv("my book.csv")
    line = (
        "init 'my book.csv' --target status --bad 'Charged off' --good Repaid --open Current "
        "--default-date 'COALESCE(defaulted, issued)' --horizon 12mo --as-of 2024-12-31 --out "
    )

    def invoke(rest):
        return CliRunner().invoke(main, line + rest)

    first, path = invoke("plans/book.toml"), tmp_path / "plans" / "book.toml"
    assert first.exit_code == 0
    assert "suspected leak (2): 'defaulted', 'received'" in first.stdout
    text = path.read_text()
    assert tomllib.loads(text)["data"]["path"] == "../my book.csv"
    path.write_text(text + '[[models]]\nkind = "logistic"\nl2 = 0.001\n')
    assert creditml.run(path).record["rows"]["read"] == len(loans)
    assert "--force" in invoke("plans/book.toml").stderr
    assert path.read_text() != text
    assert invoke("plans/book.toml --force").exit_code == 0
    assert path.read_text() == text
    assert "which is the data" in invoke("'my book.csv' --force").stderr


def test_a_messy_file_is_read_as_the_run_will_read_it(loans, tmp_path):
    messy = loans.select(
        "bureau_score",
        pl.col("status").alias("Loan Status"),
        pl.col("issued", "defaulted").dt.strftime("%d/%m/%Y"),
        dependants=pl.col("enquiries").clip(0, 3).cast(pl.String).replace("3", "3+"),
        damaged=pl.col("amount").cast(pl.String).replace("5000.0", "see note"),
        twice=1,
        again=2,
    )
    path, out = tmp_path / "book.csv", tmp_path / "book.toml"
    path.write_text(messy.write_csv(separator=";").replace("again", "twice"))
    with pytest.raises(CreditmlError, match="Set --date-format"):
        creditml.init(path, "loan_status", **STATUSES, **TIMING)
    draft = creditml.init(
        path, "loan_status", out=out, date_format="%d/%m/%Y", **STATUSES, **TIMING
    )
    assert draft.features == ["bureau_score", "dependants"]
    assert draft.by_reason() == {"unreadable": ["twice", "damaged"]}
    result = creditml.run(tomllib.loads(out.read_text()) | {"models": [LOGIT]}, path)
    assert result.record["column_types"] == {"bureau_score": "number", "dependants": "category"}
