"""Nothing that is learned may depend on the future, on test rows, on threads or on row order."""

import datetime
import importlib
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import creditml
from creditml.models.kinds import KINDS
from tests import books

REFITS = [datetime.date(2020, 1, 1), datetime.date(2020, 8, 1), datetime.date(2021, 3, 1)]
WEIGHTED_GROUPS = {"weight": "weight", "group": "borrower"}


def models(kinds=("logistic", "boosting", "column"), **keys):
    return [
        {"kind": name, **keys} | ({"column": "score"} if KINDS[name].reads_one_column else {})
        for name in kinds
    ]


CASES = {
    "default_date, every kind": books.scenario(
        "default_date",
        data=WEIGHTED_GROUPS,
        backtest={"inner": 2},
        models=models([name for name, kind in KINDS.items() if "binary" in kind.estimators]),
    ),
    "default_date": books.scenario("default_date", data={"id": None}, models=models()),
    "default_date, rolling, isotonic": books.scenario(
        "default_date",
        data=WEIGHTED_GROUPS,
        backtest={"window": "22mo", "inner": 2},
        costs={"realised": "cash"},
        models=models(calibration="isotonic"),
    ),
    "final_after, platt": books.scenario(
        "final_after",
        data=WEIGHTED_GROUPS,
        backtest={"inner": 0.3},
        threshold={"rule": "bad_rate", "value": 0.15},
        models=models(calibration="platt"),
    ),
    "panel, rolling": books.scenario(
        "panel",
        data=WEIGHTED_GROUPS,
        backtest={"window": "22mo", "inner": 2},
        threshold={"rule": "approval_rate", "value": 0.7},
        models=[*models(), books.LOGIT | {"name": "woe", "transform": "woe"}],
    ),
}


def form_of(case):
    return case.partition(",")[0]


@cache
def original(case):
    frame = books.book(form_of(case))
    return frame, creditml.run(CASES[case], frame, threads=1)


def replaced(frame, where, other):
    """The frame, with the other's columns at the rows where `where` holds."""
    return frame.with_columns(column.zip_with(where, frame[column.name]) for column in other)


def with_new_attributes(frame, where, random):
    fresh = books.attributes(random, len(frame)).with_columns(
        pl.col("signal", "score", "amount", "weight") * 50,
        purpose=random.choice(["aardvark", "boat", "car", "zoo"], len(frame)),
    )
    return replaced(frame, where, fresh)


def with_new_outcomes(frame, where, random):
    statuses = random.choice(["bad", "paid", "open"], len(frame), p=[0.3, 0.69, 0.01])
    fresh = frame.select(
        status=statuses,
        defaulted=pl.col("date")
        + pl.duration(days=pl.Series(random.integers(250, size=len(frame)))),
        cash=random.normal(0, 1e5, len(frame)),
    )
    return replaced(frame, where, fresh.select(name for name in fresh.columns if name in frame))


def unknown_on(refit, frame, form):
    """The rows whose status was not yet known."""
    wait = {"default_date": "6mo", "panel": "0d", "final_after": pl.format("{}mo", "term")}[form]
    known = pl.col("date").dt.offset_by(wait).dt.offset_by("2mo")
    return frame.select(known > refit).to_series()


def assert_same_forecasts(before, after, period):
    """Outcomes decide which rows can be judged, so compare those that both runs tested."""
    both = before.predictions.filter(period=period).join(
        after.predictions, on=["row", "model", "period"]
    )
    assert set(both["model"]) == {*before.pipelines, "selected"}
    assert both["row"].n_unique() > 10
    assert both["prediction"].n_unique() > 10 and both["decision"].n_unique() == 2
    for name in ("prediction", "z", "decision"):
        assert both[name].to_list() == both[f"{name}_right"].to_list()
    assert_frame_equal(
        *(run.tuning.filter(period=period) for run in (before, after)), check_exact=True
    )
    learned = (pl.col("period") == period) & ~pl.col("rule").str.starts_with("hindsight")
    assert_frame_equal(
        *(run.decisions.filter(learned).select("model", "rule", "z") for run in (before, after)),
        check_exact=True,
    )


@pytest.mark.parametrize("case", CASES)
@settings(max_examples=3, phases=[Phase.generate])  # A seed has no simpler form to shrink to.
@given(period=st.sampled_from([0, 1]), seed=st.integers(0, 2**32))
def test_the_future_changes_no_prediction_and_no_cutoff(case, period, seed):
    frame, before = original(case)
    random, (refit, following) = np.random.default_rng(seed), REFITS[period : period + 2]
    unknown, later = unknown_on(refit, frame, form_of(case)), frame["date"] >= following
    changed = with_new_outcomes(frame, unknown, random)
    changed = with_new_attributes(changed, later, random)
    changed = with_new_attributes(changed, unknown & (frame["date"] < refit), random)
    if form_of(case) != "panel":
        moved = frame.select(
            pl.col("date").dt.offset_by("9d"),
            borrower=random.integers(-500, 500, len(frame)),
            defaulted=pl.col("date").dt.offset_by("40d"),
        )
        changed = replaced(changed, later, moved)
    newcomers = changed.filter(later).with_columns(pl.col("id", "borrower") - 10_000)
    after = creditml.run(CASES[case], pl.concat([changed, newcomers]))
    assert_same_forecasts(before, after, refit.isoformat())
    assert not before.metrics.equals(after.metrics)


@pytest.mark.parametrize("case", CASES)
def test_one_known_outcome_changes_every_model(case):
    frame, before = original(case)
    known = ~unknown_on(REFITS[0], frame, form_of(case))
    usable = frame.with_row_index().filter(
        known,
        pl.col("date").is_between(datetime.date(2018, 9, 1), datetime.date(2019, 3, 1)),
        status="open" if form_of(case) == "panel" else "paid",
    )
    row = usable["index"].filter(~usable["index"].is_in(before.exclusions["row"].to_list()))[0]
    default = frame.select(status=pl.repeat("bad", len(frame)), defaulted="date")
    changed = replaced(
        frame,
        pl.Series(np.arange(len(frame)) == row),
        default.select(name for name in default.columns if name in frame),
    )
    after = creditml.run(CASES[case], changed)
    both = before.predictions.filter(period="2020-01-01").join(
        after.predictions, on=["row", "model"]
    )
    moved = both.filter(pl.col("prediction") != pl.col("prediction_right"))
    assert set(moved["model"]) == set(both["model"])


@pytest.mark.parametrize("case", CASES)
def test_threads_and_row_order_change_no_table(case):
    frame, before = original(case)
    order = np.arange(len(frame))
    if "id" in CASES[case]["data"]:
        order = np.random.default_rng(1).permutation(order)
    after = creditml.run(CASES[case], frame[order], threads=3)
    for name, table in after.tables.items():
        if "row" in table:
            table = table.with_columns(row=order[table["row"]])
        ordered = table.sort("row") if name == "exclusions" else table
        assert_frame_equal(ordered, before.tables[name], check_exact=True)
    assert after.record["cutoffs"] == before.record["cutoffs"]


@pytest.mark.parametrize(
    ("backtest", "period"),
    [
        (books.scheme("kfold", folds=2, inner=2), "2"),
        (books.scheme("holdout", inner=2), "holdout"),
        (books.scheme("holdout", inner=2, test="id % 3 = 0"), "holdout"),
    ],
)
def test_test_rows_stay_out_of_everything_learned(backtest, period, monkeypatch):
    # Stratified splits read the outcomes, so the second run is given the splits of the first.
    job, plans = importlib.import_module("creditml.jobs.run"), []
    plan_periods = job.plan_periods

    def first_plan(*arguments):
        plans.append(plan_periods(*arguments))
        return plans[0]

    monkeypatch.setattr(job, "plan_periods", first_plan)
    scenario = books.scenario(
        data=WEIGHTED_GROUPS,
        backtest=backtest,
        costs={"realised": "cash"},
        models=models(calibration="platt"),
    )
    frame, random = books.loans(), np.random.default_rng(0)
    before = creditml.run(scenario, frame)
    tested = before.predictions.filter(period=period)["row"].to_numpy()
    tested = pl.Series(np.isin(np.arange(len(frame)), tested))
    changed = with_new_outcomes(frame, tested, random)
    assert_same_forecasts(before, creditml.run(scenario, changed), period)

    others = tested & (frame["id"] % 2 == 0)
    after = creditml.run(scenario, with_new_attributes(frame, others, random))
    after.tables["predictions"] = after.predictions.filter(pl.col("id") % 2 == 1)
    assert_same_forecasts(before, after, period)


@pytest.mark.parametrize("key", ["id", "borrower"])
def test_later_ids_of_another_form_reorder_no_earlier_row(key):
    scenario = books.scenario(data=WEIGHTED_GROUPS, models=[books.LOGIT, books.INCUMBENT])
    frame = books.loans().cast({key: pl.String})
    lettered = replaced(
        frame, frame["date"] >= REFITS[1], frame.select(("A" + frame[key]).alias(key))
    )
    before, after = (creditml.run(scenario, book) for book in (frame, lettered))
    assert_same_forecasts(before, after, REFITS[0].isoformat())
