"""The tables of a run, recomputed from its predictions and its input."""

import datetime

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics as reference

import creditml
from creditml.errors import CreditmlError
from tests import books

# An uncalibrated column's inner predictions are the column, so a test can set its Z itself.
GIVEN = {"kind": "column", "name": "given", "column": "pd", "calibration": "none"}
VALUES = {"fixed": 0.25, "approval_rate": 0.7, "bad_rate": 0.12}
RULES = ["profit", "break_even", *VALUES]
BOOK = books.loans(1500).with_row_index("row")
BOOK = BOOK.with_columns(
    pl.col("row").cast(pl.Int64),
    pd=(1 / (1 + (1.5 - pl.col("signal")).exp())).round(2),  # With ties, some of them at 0.25.
    known=pl.col("date").dt.offset_by("6mo").dt.offset_by("2mo"),
    bad=(pl.col("defaulted") <= pl.col("date").dt.offset_by("6mo")).fill_null(False),
).with_columns(
    profit=pl.col("amount") * pl.when("bad").then(-pl.col("lgd")).otherwise("rate"),
    closed_cash=pl.when(pl.col("status") != "open").then("cash").otherwise(0),
)
MATURE = BOOK.filter(pl.col("known") <= books.AS_OF)
MONEY = {"profit": "profit", "cash": "closed_cash"}


@pytest.fixture(scope="module")
def run():
    scenario = books.scenario(
        data={"weight": "weight", "where": "amount > 500"},
        costs={"realised": "cash"},
        threshold={"compare": VALUES},
        models=[books.INCUMBENT, books.LOGIT, GIVEN],
    )
    return creditml.run(scenario, BOOK)


def forecasts(run, model, period="all"):
    rows = run.predictions.filter(model=model).join(BOOK, on="row", suffix="_input")
    return rows if period == "all" else rows.filter(period=period)


def trained(period):
    rows = MATURE.filter(pl.col("amount") > 500)
    final = period == "all"
    return rows if final else rows.filter(pl.col("known") <= datetime.date.fromisoformat(period))


def total(rows, column=None):
    return rows["weight"].sum() if column is None else (rows["weight"] * rows[column]).sum()


def every_cut(rows, score):
    """Each set of loans that a Z can approve, the loosest first."""
    return [
        rows.filter(pl.col(score) < z) for z in [2, *rows[score].unique().sort(descending=True)]
    ]


def naive_approvals(rows, rule, money="profit"):
    cuts = every_cut(rows, "pd")
    if rule == "profit":
        return max(cuts, key=lambda cut: total(cut, money))
    if rule == "approval_rate":
        return min(cuts, key=lambda cut: abs(total(cut) / total(rows) - VALUES[rule]))
    return next(cut for cut in cuts if total(cut, "bad") <= VALUES[rule] * total(cut))


@pytest.mark.parametrize("rule", ["profit", "approval_rate", "bad_rate"])
def test_z_is_the_best_cut_of_the_training_rows(run, rule):
    booked = run.decisions.filter(pl.col("period") != "all", model="given", rule=rule)
    assert len(booked) == 2
    for period, z in booked.select("period", "z").rows():
        rows = trained(period)
        expected = naive_approvals(rows, rule)
        assert 0 < len(expected) < len(rows)
        assert rows.filter(pl.col("pd") < z).equals(expected)


def test_the_final_z_comes_from_all_rows(run):
    rows, z = trained("all"), run.record["cutoffs"]["given"]["z"]
    assert rows.filter(pl.col("pd") < z).equals(naive_approvals(rows, "profit"))


def test_cash_sets_z_when_the_run_is_not_point_in_time():
    scenario = books.scenario(
        backtest=books.scheme("holdout", test="id % 3 = 0"),
        data={"weight": "weight"},
        costs={"realised": "cash", "lgd": 0.2},
        models=[GIVEN],
    )
    (z,) = creditml.run(scenario, BOOK).predictions["z"].unique()
    rows = MATURE.filter(pl.col("id") % 3 != 0)
    assert rows.filter(pl.col("pd") < z).equals(naive_approvals(rows, "profit", "closed_cash"))
    assumed = rows.with_columns(
        profit=pl.col("amount") * pl.when("bad").then(-0.2).otherwise("rate")
    )
    assert (rows["pd"] < z).sum() < len(naive_approvals(assumed, "profit"))


def approved_under(run, model, rule, period):
    rows = forecasts(run, model, period)
    fixed = {"approve_all": 2, "half": 0.5, "fixed": VALUES["fixed"]}
    if rule == "break_even":
        z = pl.col("rate") / (pl.col("rate") + pl.col("lgd"))
    elif rule in fixed:
        z = fixed[rule]
    else:
        booked = run.decisions.filter(model=model, rule=rule)
        z = pl.col("period").replace_strict(booked["period"], booked["z"])
    return rows.filter(pl.col("prediction") < z)


def test_every_rule_is_booked_on_the_test_rows(run):
    baselines = ["approve_all", "half", "hindsight_profit", "hindsight_cash"]
    assert set(run.decisions["rule"]) == {*RULES, *baselines}
    for line in run.decisions.filter(pl.col("model").is_in(["given", "selected"])).to_dicts():
        rows = forecasts(run, line["model"], line["period"])
        taken = approved_under(run, line["model"], line["rule"], line["period"])
        expected = {
            "loans": total(rows),
            "approved": total(taken),
            "approved_bad": total(taken, "bad"),
            "approved_bad_later": total(taken.filter(status="bad", bad=False)),
            "approval_rate": total(taken) / total(rows),
            "bad_rate": total(taken, "bad") / total(taken),
        }
        for basis, money in MONEY.items():
            expected[basis] = total(taken, money)
            expected[f"{basis}_gain"] = total(taken, money) - total(rows, money)
            assert line[f"{basis}_low"] < line[basis] < line[f"{basis}_high"]
        assert {name: line[name] for name in expected} == approx(expected, abs=1e-6)


@pytest.mark.parametrize("basis", MONEY)
def test_no_z_beats_hindsight(run, basis):
    best = max(total(cut, MONEY[basis]) for cut in every_cut(forecasts(run, "given"), "prediction"))
    booked = run.decisions.filter(model="given", period="all", rule=f"hindsight_{basis}")
    assert booked[basis].item() == approx(best)


def test_the_profit_band_has_the_width_of_the_standard_error(run):
    rows = forecasts(run, "given")
    line = run.decisions.filter(model="given", period="all", rule="approve_all").to_dicts()[0]
    error = (rows["weight"] * rows["profit"]).std() * len(rows) ** 0.5
    assert line["profit_high"] - line["profit_low"] == approx(2 * 1.96 * error, rel=0.1)


@pytest.mark.parametrize("rule", RULES)
def test_the_named_rule_decides(rule):
    threshold = {"rule": rule, "value": VALUES.get(rule)}
    result = creditml.run(books.scenario(threshold=threshold, models=[GIVEN]), BOOK)
    rows = forecasts(result, "given")
    approved = rows.filter(decision="approve")
    assert approved.equals(approved_under(result, "given", rule, "all"))
    assert (rows["prediction"] >= rows["z"]).equals(rows["decision"] == "decline")
    profit = result.metrics.filter(period="all", metric="profit")["value"].item()
    assert profit == approx(approved["profit"].sum())
    assert result.record["cutoffs"]["given"]["rule"] == rule


@pytest.mark.parametrize(
    ("lgd", "margin", "z"), [(0.6, 0.1, 1 / 7), (0.95, 0.05, 0.05), (1, 1, 0.5)]
)
def test_break_even_on_constant_costs(lgd, margin, z):
    scenario = books.scenario(
        costs={"lgd": lgd, "margin": margin}, threshold={"rule": "break_even"}, models=[GIVEN]
    )
    assert creditml.run(scenario, BOOK).predictions["z"].unique().to_list() == approx([z])


def test_without_costs_nothing_is_decided():
    result = creditml.run(books.scenario(costs=None, models=[GIVEN]), BOOK)
    assert not {"z", "decision"} & set(result.predictions.columns)
    assert "decisions" not in result.tables and "profit" not in result.metrics["metric"]
    rows = forecasts(result, "given")
    for ratio, z, approval_rate in result.cost_ratios.select(pl.nth(1, 2, 3)).rows():
        assert (z, approval_rate) == approx((1 / (1 + ratio), (rows["pd"] < z).mean()))


def test_the_profit_curve(run):
    rows, curve = forecasts(run, "given"), run.profit_curve.filter(model="given")
    assert curve["approval_rate"].gather([0, -1]).to_list() == approx([0, 1])
    for point in curve.to_dicts():
        taken = rows.filter(pl.col("prediction") < point["z"])
        assert point["approval_rate"] == approx(total(taken) / total(rows))
        for basis, money in MONEY.items():
            assert point[basis] == approx(total(taken, money))


def naive_metrics(rows, score):
    bad, score, weight = (rows[name].to_numpy() for name in ("bad", score, "weight"))
    return {
        "auc": reference.roc_auc_score(bad, score, sample_weight=weight),
        "log_loss": reference.log_loss(bad, score, sample_weight=weight),
        "brier": reference.brier_score_loss(bad, score, sample_weight=weight),
        "mean_pd": np.average(score, weights=weight),
        "default_rate": np.average(bad, weights=weight),
    }


def test_metrics_match_scikit_learn(run):
    for (model, period, side), table in run.metrics.group_by("model", "period", "sample"):
        found = dict(table.select("metric", "value").rows())
        if side == "test":
            rows = forecasts(run, model, period)
            taken = rows.filter(decision="approve")
            expected = naive_metrics(rows, "prediction") | {
                "approval_rate": total(taken) / total(rows),
                "bad_rate": total(taken, "bad") / total(taken),
                **{basis: total(taken, money) for basis, money in MONEY.items()},
            }
            if period == "all":
                given, weight = (
                    (rows["actual"], rows["prediction"]),
                    {"sample_weight": rows["weight"]},
                )
                alarms, caught, _ = reference.roc_curve(*given, **weight)
                bad_rate = expected["default_rate"]
                expected |= {
                    "gini": 2 * expected["auc"] - 1,
                    "ks": np.abs(caught - alarms).max(),
                    "average_precision": reference.average_precision_score(*given, **weight),
                    "lift": 10
                    * np.interp(0.1, bad_rate * caught + (1 - bad_rate) * alarms, caught),
                }
            assert found == approx(expected)
        elif model == "given":
            assert found == approx(naive_metrics(trained(period), "pd"))


def test_comparisons_are_differences_of_pooled_metrics(run):
    pooled = run.metrics.filter(period="all", sample="test")
    assert len(run.comparisons) == 4 * 3 * 2
    for model, against, metric, difference, low, high, p_value, holm_p in run.comparisons.rows():
        assert p_value <= holm_p <= 6 * p_value and (p_value < 0.05) == (low > 0 or high < 0)
        own, other = (
            pooled.filter(model=m, metric=metric)["value"].item() for m in (model, against)
        )
        assert difference == approx(own - other) and low <= difference <= high


def test_grades_and_calibration_bands(run):
    for (model, period), table in run.grades.group_by("model", "period"):
        rows = forecasts(run, model, period)
        assert table["loans"].sum() == len(rows)
        weight, good = pl.col("weight"), pl.col("actual") == 0
        usual = (weight**2 * good).sum() / (weight * good).sum()
        cell = np.searchsorted(table["pd_from"], rows["prediction"], side="right")
        bad = rows.with_columns(cell=cell).with_columns(k=weight / usual.over("cell"))
        bad = bad.filter(~good, pl.col("k").is_finite())
        relative = np.average(bad["k"], weights=bad["weight"]) if len(bad) else 1
        for grade in table.to_dicts():
            inside = rows.filter(
                pl.col("prediction").is_between(grade["pd_from"], grade["pd_to"], "left")
            )
            assert (grade["loans"], grade["defaults"]) == (len(inside), inside["bad"].sum())
            assert grade["mean_pd"] == approx(total(inside, "prediction") / total(inside))
            assert grade["default_rate"] == approx(total(inside, "bad") / total(inside))
            rate, excess = grade["default_rate"], relative - 1
            kish = total(inside) ** 2 / total(inside, "weight")
            assert grade["effective_loans"] == approx(
                kish * (1 + excess * rate) / (1 + excess * (1 - rate))
            )
    rows, start = forecasts(run, "logistic").sort("prediction"), 0
    for band in run.calibration.filter(model="logistic").to_dicts():
        inside, start = rows.slice(start, band["loans"]), start + band["loans"]
        assert total(inside) / total(rows) == approx(0.1, abs=0.01)
        assert band["default_rate"] == approx(total(inside, "bad") / total(inside))
    assert start == len(rows)


def test_unweighted_grades_have_the_plain_jeffreys_test():
    grades = creditml.run(books.scenario(), BOOK).grades
    loans, defaults = grades["loans"].to_numpy(), grades["defaults"].to_numpy()
    expected = stats.beta.cdf(grades["mean_pd"], defaults + 0.5, loans - defaults + 0.5)
    assert grades["jeffreys_p"].to_numpy() == approx(expected)


def test_every_input_row_is_accounted_for(run):
    rows = forecasts(run, "given")
    assert rows["id"].equals(rows["id_input"]) and rows["weight"].equals(rows["weight_input"])
    assert rows["actual"].to_list() == rows["bad"].to_list()
    fate = (
        pl.when(pl.col("amount") <= 500)
        .then(pl.lit("outside data.where"))
        .when(pl.col("known") > books.AS_OF)
        .then(pl.lit("outcome not yet known on as_of"))
        .when(pl.col("date") < datetime.date(2020, 1, 1))
        .then(pl.lit("trained on only"))
        .otherwise(pl.lit("tested"))
    )
    fates = BOOK.select("row", reason=fate)
    assert dict(run.account.select("fate", "rows").rows()) == dict(
        fates["reason"].value_counts().rows()
    )
    assert run.exclusions.equals(fates.filter(pl.col("reason").str.starts_with("out")))
    assert rows["row"].sort().equals(fates.filter(reason="tested")["row"])
    assert run.record["rows"]["tested_with_cash"] == (rows["status"] != "open").sum()


def test_the_champion_has_the_lowest_pooled_log_loss(run):
    losses = {name: naive_metrics(forecasts(run, name), "prediction") for name in run.pipelines}
    assert run.champion == min(losses, key=lambda name: losses[name]["log_loss"]) != "incumbent"
    named = books.scenario(champion="incumbent", models=[books.LOGIT, books.INCUMBENT])
    assert creditml.run(named, BOOK).champion == "incumbent"


def test_selected_follows_the_inner_loss_and_not_the_test_loss():
    # The column is almost perfect until 2019, and then says the opposite.
    agrees = pl.col("bad") == (pl.col("date") < datetime.date(2019, 6, 1))
    frame = BOOK.with_columns(pd=pl.when(agrees).then(0.95).otherwise(0.05))
    result = creditml.run(books.scenario(models=[books.LOGIT, GIVEN]), frame)
    assert result.periods["selected"].to_list() == ["given", "logistic"]
    assert result.champion == "logistic"
    for period, name in result.periods.select("period", "selected").rows():
        assert result.tuning.filter(period=period).sort("inner_loss")["model"][0] == name
        chosen, own = (
            forecasts(result, model, period).drop("model") for model in ("selected", name)
        )
        assert chosen.equals(own)


def test_weights_bring_a_sample_back_to_the_whole_book():
    whole = books.loans(40_000, intercept=-3.2).filter(pl.col("status") != "open")
    keep = (pl.col("status") == "bad") | (pl.col("id") % 10 == 0)
    sample = whole.filter(keep).with_columns(weight=pl.when(status="bad").then(1).otherwise(10))

    def figures(frame, weight):
        scenario = books.scenario(
            "final_after",
            data={"weight": weight},
            backtest=books.scheme("holdout", inner=2),
            costs={"exposure": 1, "lgd": 0.8, "margin": 0.1},
            threshold={"compare": {"approval_rate": 0.8}},
            models=[books.LOGIT | {"calibration": "platt"}, books.INCUMBENT, {"kind": "boosting"}],
        )
        result = creditml.run(scenario, frame)
        booked = result.decisions.filter(period="all")
        return (
            result.metrics.filter(period="all", sample="test", metric="mean_pd")[
                "value"
            ].to_numpy(),
            booked.filter(rule="approval_rate")["z"].to_numpy(),
            booked.filter(rule="profit")["z"].to_numpy(),
            booked.filter(rule="profit")["approval_rate"].to_numpy(),
        )

    expected, found = figures(whole, None), figures(sample, "weight")
    for wanted, got, tolerance in zip(expected, found, (0.1, 0.1, 0.25, 0.1), strict=True):
        assert got == approx(wanted, rel=tolerance)
    assert (figures(sample, None)[0] > 4 * expected[0]).all()


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("rate", 13.5, r"'13.5'.*costs\.margin is a share"),
        ("lgd", None, r"blank.*costs\.lgd"),
        ("amount", -1, r"costs\.exposure must be 0 or more"),
        ("cash", None, "net cash of every closed loan"),
        ("weight", -1, "weight must be 0 or more"),
    ],
)
def test_an_impossible_amount_is_refused(column, value, message):
    scenario = books.scenario(data={"weight": "weight"}, costs={"realised": "cash"})
    with pytest.raises(CreditmlError, match=message):
        creditml.run(scenario, BOOK.with_columns(pl.lit(value, pl.Float64).alias(column)))
