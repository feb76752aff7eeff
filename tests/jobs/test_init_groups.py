import tomllib

import numpy as np
import polars as pl
import pytest

import creditml
from creditml import CreditmlError
from tests.books import LOGIT


def book(borrowers=150, each=4, fixed=3, same_end=False):
    """Simulated loans. `fixed` of six columns belong to the borrower, who is column c9."""
    random = np.random.default_rng(0)
    owner = random.permutation(np.repeat(np.arange(borrowers), each))
    alone = np.arange(len(owner))
    columns = {
        f"x{place}": random.normal(size=len(owner))[owner if place < fixed else alone]
        + random.normal(0, 0.2, len(owner))
        for place in range(6)
    }
    bad = (random.random(len(owner)) < 0.3)[owner if same_end else alone]
    return pl.DataFrame(columns | {"c9": owner + 5000, "y": bad.astype(int)})


def group_of(frame):
    return creditml.init(frame, "y").scenario["data"].get("group")


@pytest.mark.parametrize(
    "spelling", [pl.col("c9"), pl.format("Ms {} Doe", "c9"), pl.col("c9") * 1.0]
)
@pytest.mark.parametrize("shape", [{}, {"fixed": 0, "same_end": True}, {"borrowers": 9000}])
def test_a_borrower_is_found_under_any_name(spelling, shape):
    draft = creditml.init(book(**shape).with_columns(c9=spelling), "y")
    assert draft.scenario["data"]["group"] == "c9" and "c9" not in draft.features


def test_a_borrower_is_found_behind_a_named_account():
    loans = book().with_row_index("account_id")
    assert group_of(pl.concat([loans, loans])) == "c9"
    moved = loans.with_columns(c9=pl.col("c9") + 1000)
    assert group_of(pl.concat([loans, loans, moved[:5]])) == "account_id"


def test_a_borrower_that_is_sometimes_blank_parts_no_account():
    row = pl.int_range(pl.len())
    loans = book(fixed=0).with_columns(
        account_id=row // 4, customer_id=pl.when(row % 19 > 0).then(row // 8)
    )
    assert group_of(loans) == "account_id"


def test_a_state_with_figures_of_its_own_stays_a_feature():
    loans = book(50, 20).with_columns(addr_state=pl.format("S{}", "c9")).drop("c9")
    draft = creditml.init(loans, "y")
    assert "group" not in draft.scenario["data"] and "addr_state" in draft.features


def test_a_measurement_is_no_borrower():
    loans = book(1500, fixed=0).with_columns(c9=(100 * pl.col("x0")).round().cast(pl.Int64))
    loans = loans.with_columns(x1=pl.col("c9") * 2, x2=pl.col("c9") ** 3)
    noise = np.random.default_rng(1).normal(0, 150, len(loans))
    assert group_of(loans.with_columns(y=(pl.col("c9") + noise > 60).cast(pl.Int64))) is None


@pytest.mark.parametrize(
    ("name", "blank", "more"), [("c9", None, []), ("customer_id", "NA", ["loan_id"])]
)
def test_many_blanks_hide_no_borrower_and_fill_no_fold(name, blank, more):
    loans = book().with_row_index("loan_id").select(pl.exclude("loan_id"), *more)
    known = loans["c9"] % 5 < 2
    owners = pl.when(known).then(pl.format("B{}", "c9")).otherwise(pl.lit(blank))
    loans = loans.with_columns(c9=owners).rename({"c9": name})
    scenario = tomllib.loads(creditml.init(loans, "y").text())
    folds = creditml.run(scenario | {"models": [LOGIT]}, loans).predictions.sort("row")
    shared = folds.filter(known).group_by(loans[name].filter(known)).agg(pl.n_unique("period"))
    assert shared["period"].max() == 1
    assert folds["period"].value_counts()["count"].max() < 0.3 * len(loans)


def test_an_issuer_is_found_under_any_name():
    issuers = book(60, 5, same_end=True).with_columns(
        pl.format("K{}", "c9").alias("c9"), y=pl.col("y").replace_strict({0: "A", 1: "BB"})
    )
    assert creditml.init(issuers, "y", task="ratings").scenario["data"]["group"] == "c9"
    gapped = issuers.with_columns(c9=pl.when(pl.col("x5") > -0.5).then("c9"))
    with pytest.raises(CreditmlError, match="'c9' seems to name the issuer"):
        creditml.init(gapped, "y", task="ratings")
