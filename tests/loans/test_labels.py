"""Labels against an oracle that reads one row at a time."""

import datetime
from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import creditml
from creditml.backtest.table import prepare_table
from creditml.errors import CreditmlError
from creditml.loans.labels import label_loans
from creditml.scenario.loading import load_scenario
from tests import books
from tests.books import AS_OF, add_months

IMMATURE = "outcome not yet known on as_of"
STOPS = "history stops inside the horizon"
UNTIMED = {"data": {"features": ["signal"]}}


def labelled(scenario, frame):
    """For each row, the reason that it is left out, or else its label and when that was known."""
    scenario = load_scenario(scenario)
    table = prepare_table(scenario, frame)
    target, known = label_loans(scenario, table).labels
    reasons = dict(table.exclusions.table().rows())
    dates = [None] * len(frame) if known is None else pl.Series(known).cast(pl.Date)
    return [reasons.get(row, (target[row], dates[row])) for row in range(len(frame))]


def few(**columns):
    return pl.DataFrame(columns).with_columns(signal=0.0, patchy=0.0, purpose=0.0)


def naive_default_date(loan, _):
    end = add_months(loan["date"], 6)
    if add_months(end, 2) > AS_OF:
        return IMMATURE
    return loan["status"] == "bad" and loan["defaulted"] <= end, add_months(end, 2)


def naive_final_after(loan, _):
    known = add_months(add_months(loan["date"], loan["term"]), 2)
    if known > AS_OF:
        return IMMATURE
    return "still open" if loan["status"] == "open" else (loan["status"] == "bad", known)


def naive_panel(row, rows):
    if row["status"] == "bad":
        return "already in default"
    end = add_months(row["date"].replace(day=1), 7) - datetime.timedelta(1)
    history = [one for one in rows if one["borrower"] == row["borrower"]]
    history = sorted((one["date"], one["status"]) for one in history if one["date"] >= row["date"])
    inside = [(day, status) for day, status in history if day <= end]
    defaults = [day for day, status in inside if status == "bad"]
    deciding, stops = inside[-1][0], False
    if defaults:
        deciding = defaults[0]
    elif inside[-1][1] == "open" and deciding < end:
        stops = len(inside) == len(history)
        deciding = deciding if stops else history[len(inside)][0]
    known = add_months(max(deciding, add_months(row["date"], 6)), 2)
    return IMMATURE if known > AS_OF else STOPS if stops else (bool(defaults), known)


@pytest.mark.parametrize(
    ("form", "oracle"),
    [
        ("default_date", naive_default_date),
        ("final_after", naive_final_after),
        ("panel", naive_panel),
    ],
)
@settings(max_examples=5)
@given(seed=st.integers(0, 1000))
def test_labels_match_the_oracle(form, oracle, seed):
    frame = books.panel(60, seed) if form == "panel" else books.loans(600, seed)
    rows = frame.to_dicts()
    expected = [oracle(row, rows) for row in rows]
    assert {one if isinstance(one, str) else one[0] for one in expected} >= {IMMATURE, True, False}
    assert labelled(books.scenario(form), frame) == expected


def test_the_horizon_and_as_of_include_their_last_day():
    cases = [
        (date(2020, 1, 15), "bad", date(2020, 1, 15), (1, date(2020, 9, 15))),
        (date(2020, 1, 15), "bad", date(2020, 7, 15), (1, date(2020, 9, 15))),
        (date(2020, 1, 15), "bad", date(2020, 7, 16), (0, date(2020, 9, 15))),
        (date(2019, 8, 31), "bad", date(2020, 2, 29), (1, date(2020, 4, 29))),
        (date(2019, 8, 31), "bad", date(2020, 3, 1), (0, date(2020, 4, 29))),
        (date(2020, 1, 15), "paid", date(1999, 1, 1), (0, date(2020, 9, 15))),
        (date(2021, 1, 30), "open", None, (0, AS_OF)),
        (date(2021, 2, 1), "bad", date(2021, 2, 2), IMMATURE),
        (date(2021, 2, 1), None, None, IMMATURE),
    ]
    dates, statuses, defaults, expected = zip(*cases, strict=True)
    frame = few(date=dates, status=statuses, defaulted=defaults)
    assert labelled(books.scenario(), frame) == list(expected)


@pytest.mark.parametrize("form", books.TARGETS)
def test_an_ignored_row_needs_nothing_but_its_status(form):
    frame, scenario = books.book(form), books.scenario(form, target={"ignore": ["cancelled"]})
    cancelled = frame.head(1).select("borrower", status=pl.lit("cancelled"))
    found = labelled(scenario, pl.concat([frame, cancelled], how="diagonal"))
    assert found == [*labelled(scenario, frame), "status in target.ignore"]
    with pytest.raises(CreditmlError, match=r"No row is left.*target\.ignore"):
        creditml.run(scenario, frame.with_columns(status=pl.lit("cancelled")))


@pytest.mark.parametrize(
    ("statuses", "target"),
    [
        ([0, 1], {}),
        ([0.0, 1.0], {}),
        ([False, True], {}),
        (["FALSE", "TRUE"], {}),
        ([1, 0], {"bad": [0]}),
        (["fine", " lost "], {"bad": ["lost"]}),
    ],
)
def test_a_two_valued_column_needs_no_list_of_good_statuses(statuses, target):
    scenario = UNTIMED | {"target": {"column": "status", **target}}
    assert labelled(scenario, few(status=statuses)) == [(0, None), (1, None)]


def test_final_after_may_be_a_duration():
    scenario = books.scenario("final_after", target={"final_after": "30d", "lag": None})
    frame = few(date=[date(2021, 8, 31), date(2021, 9, 1)], status=["bad", "bad"])
    assert labelled(scenario, frame) == [(1, AS_OF), IMMATURE]


def test_more_than_five_per_cent_of_mature_loans_open_is_an_error():
    target = {"column": "status", "bad": ["bad"], "good": ["paid"], "open": ["open"]}
    scenario = UNTIMED | {"target": target}
    assert labelled(scenario, few(status=["open"] + ["paid"] * 19))[0] == "still open"
    with pytest.raises(CreditmlError, match=r"1 of the 19 mature loans.*still open"):
        labelled(scenario, few(status=["open"] + ["paid"] * 18))


def snapshots(**histories):
    """One letter a month from January 2020: open, bad, paid, or a space for no row."""
    words = {"o": "open", "b": "bad", "p": "paid"}
    rows = [
        (account, add_months(date(2020, 1, 1), month), words[letter])
        for account, history in histories.items()
        for month, letter in enumerate(history)
        if letter != " "
    ]
    return few(**dict(zip(("borrower", "date", "status"), zip(*rows, strict=True), strict=True)))


@pytest.mark.parametrize("horizon", ["2mo", "60d"])
@pytest.mark.parametrize(
    ("history", "first_row"),
    [
        ("oob", (1, date(2020, 3, 1))),
        ("obo", (1, date(2020, 3, 1))),
        ("ooob", (0, date(2020, 3, 1))),
        ("op", (0, date(2020, 3, 1))),
        ("oo", STOPS),
        ("oo  o", (0, date(2020, 5, 1))),
        ("bo", "already in default"),
    ],
)
def test_a_snapshot_is_labelled_by_its_own_account(history, first_row, horizon):
    scenario = books.scenario("panel", target={"horizon": horizon, "lag": None})
    assert labelled(scenario, snapshots(a=history, b="bbbbbb"))[0] == first_row


def test_where_hides_no_default_from_an_earlier_snapshot():
    scenario = books.scenario("panel", data={"where": "status = 'open'"}, target={"horizon": "2mo"})
    assert labelled(scenario, snapshots(a="oob"))[0] == (1, date(2020, 5, 1))


@pytest.mark.parametrize("lists", [{}, {"open": None, "good": ["open", "paid"]}])
def test_a_late_as_of_admits_no_cohort_that_the_panel_cuts_short(lists):
    scenario = books.scenario("panel", target={"horizon": "3mo", "lag": None, **lists})
    found = labelled(scenario, snapshots(a="ooob", b="oooo"))
    short, known = "horizon ends after the last snapshot", date(2020, 4, 1)
    assert found == [(1, known), short, short, "already in default", (0, known), *[short] * 3]


def spoiled(form, **columns):
    """The book, with new values in its third data row."""
    frame = books.book(form)
    third = pl.int_range(len(frame)) == 2
    return frame.with_columns(
        pl.when(third).then(pl.lit(value)).otherwise(name).alias(name)
        for name, value in ({"date": date(2019, 1, 31)} | columns).items()
    )


@pytest.mark.parametrize(
    ("form", "columns", "message"),
    [
        ("default_date", {"status": "Late"}, r"(?s)in no list.*'Late': 1 rows"),
        ("panel", {"status": "Late"}, r"(?s)in no list.*'Late': 1 rows"),
        ("default_date", {"status": None}, "'status' is blank in data row 3"),
        ("panel", {"status": None}, "'status' is blank in data row 3"),
        ("default_date", {"date": None}, "'date' is blank in data row 3"),
        (
            "default_date",
            {"status": "bad", "defaulted": None},
            "'defaulted' is blank in data row 3",
        ),
        (
            "default_date",
            {"status": "bad", "defaulted": date(2019, 1, 30)},
            "2019-01-30.*row 3.*cannot default before",
        ),
        ("final_after", {"term": 2.5}, "'2.5' in data row 3.*whole months"),
        ("final_after", {"term": None}, "blank in data row 3.*whole months"),
    ],
)
def test_a_bad_row_is_named(form, columns, message):
    with pytest.raises(CreditmlError, match=message):
        creditml.run(books.scenario(form), spoiled(form, **columns))


def test_a_panel_has_one_row_a_month():
    frame = few(borrower=[7, 7], date=[date(2020, 1, 1), date(2020, 1, 9)], status=["open"] * 2)
    with pytest.raises(CreditmlError, match=r"data row 2.*one row for each account and month"):
        labelled(books.scenario("panel"), frame)


@pytest.mark.parametrize(
    ("form", "changes", "message"),
    [
        ("default_date", {"default_date": None}, r"(?s)bare status.*default_date.*final_after"),
        ("default_date", {"as_of": None}, "default_date needs as_of"),
        ("default_date", {"horizon": None}, "needs a horizon"),
        (
            "final_after",
            {"final_after": None, "lag": None},
            r"(?s)walk-forward.*default_date.*final_after",
        ),
        ("final_after", {"as_of": None}, r"open needs target\.as_of"),
        ("final_after", {"bad": None}, r"target\.bad must say"),
        ("final_after", {"good": ["paid", "bad"]}, "'bad' is in both"),
    ],
)
def test_an_incomplete_target_is_refused(form, changes, message):
    with pytest.raises(CreditmlError, match=message):
        creditml.run(books.scenario(form, target=changes), books.loans(100))
