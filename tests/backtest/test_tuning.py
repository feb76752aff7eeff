"""Searches, solvers, resampling and diagnostics, from a scenario."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import creditml
from creditml.models import Ridge
from tests import books

BOOK = books.loans()
HOLDOUT = books.scheme("holdout", inner=2)


def run(*models, book=BOOK, backtest=HOLDOUT, **changes):
    return creditml.run(books.scenario(models=list(models), backtest=backtest, **changes), book)


def final_trials(result):
    trials = result.tuning.filter(period="final")
    return [json.loads(text) for text in trials["parameters"]], trials


@pytest.mark.parametrize(("method", "count"), [("grid", 36), ("random", 10), ("genetic", 10)])
def test_each_search_chooses_its_lowest_inner_loss(method, count):
    ranges = {
        "l1": {"first": 1e-4, "last": 10.0, "count": 6, "scale": "power"},
        "l2": {"first": 0.0, "last": 1.0, "count": 6},
    }
    budget = {} if method == "grid" else {"search_budget": count}
    result = run({"kind": "elastic_net", "search": ranges, "search_method": method} | budget)
    settings, trials = final_trials(result)
    assert len(settings) == count
    assert {one["l1"] for one in settings} <= {1e-4, 1e-3, 0.01, 0.1, 1, 10}
    best = trials["inner_loss"].arg_min()
    assert trials["chosen"].arg_true().to_list() == [best]
    assert result.pipelines["elastic_net"].estimator.l1 == settings[best]["l1"]


def test_a_feature_search_drops_noise_and_the_model_no_longer_needs_it():
    noise = {f"noise{n}": np.random.default_rng(n + 50).normal(size=len(BOOK)) for n in range(4)}
    result = run(
        books.LOGIT | {"search_features": True, "search_budget": 25},
        book=BOOK.with_columns(**noise), data={"features": ["signal", *noise]},
    )  # fmt: skip
    kept = result.pipelines["logistic"].schema.features
    assert "signal" in kept and len(kept) < 4


def test_leave_one_out_in_closed_form_gives_the_refits_loss():
    result = run(
        {"kind": "ridge", "transform": "none", "l2": 0.5},
        backtest=HOLDOUT | {"inner": "leave_one_out"},
        data={"features": ["signal"]},
    )
    rows = BOOK.with_row_index().filter(~pl.col("index").is_in(result.exclusions["row"].to_list()))
    bad = ((rows["defaulted"] <= rows["date"].dt.offset_by("6mo")).fill_null(False)).to_numpy()
    forecasts = Ridge(l2=0.5, clip=True).leave_one_out(rows.select("signal"), bad)
    expected = -np.log(np.maximum(np.where(bad, forecasts, 1 - forecasts), 1e-15)).mean()
    assert final_trials(result)[1]["inner_loss"][0] == pytest.approx(expected)


def test_every_inner_scheme_estimates_about_the_same_loss():
    losses = [
        run(
            books.LOGIT,
            book=BOOK[:200],
            backtest=HOLDOUT | {"inner": inner},
            data={"features": ["signal"]},
        ).tuning["inner_loss"][-1]
        for inner in (5, "bootstrap", "leave_one_out")
    ]
    assert len(set(losses)) == 3 and np.ptp(losses) < 0.03


def test_leave_one_out_refuses_early_stopping():
    with pytest.raises(creditml.CreditmlError, match="Set n_estimators"):
        run({"kind": "boosting"}, backtest=HOLDOUT | {"inner": "leave_one_out"})


def test_a_bootstrap_backtest_counts_each_loan_once():
    drawn, folded = (
        run(books.LOGIT, backtest=books.scheme(name, inner=2)) for name in ("bootstrap", "kfold")
    )
    rows = drawn.record["rows"]
    assert rows["tested"] == drawn.predictions["row"].n_unique() <= rows["labelled"]
    assert drawn.account["rows"].sum() == len(BOOK)
    assert len(drawn.predictions) / 20 / rows["labelled"] == pytest.approx(0.368, abs=0.01)
    auc, other = (
        one.metrics.filter(period="all", sample="test", metric="auc").row(0, named=True)
        for one in (drawn, folded)
    )
    assert auc["value"] == pytest.approx(roc_auc_score(*drawn.predictions["actual", "prediction"]))
    assert auc["high"] - auc["low"] == pytest.approx(other["high"] - other["low"], rel=0.2)
    booked, other = (
        one.decisions.filter(period="all", rule="approve_all").row(0, named=True)
        for one in (drawn, folded)
    )
    assert booked["loans"] == pytest.approx(rows["tested"])
    assert booked["profit_low"] < other["profit"] < booked["profit_high"]


@pytest.mark.parametrize("imbalance", ["weights", "smote"])
def test_imbalance_keeps_the_true_bad_rate(imbalance):
    kinds = [books.LOGIT, {"kind": "boosting", "n_iter_no_change": 5}]
    result = run(
        *(kind | {"imbalance": imbalance} for kind in kinds), book=books.loans(5000, intercept=-4.4)
    )
    pooled = result.metrics.filter(period="all", sample="test").pivot(
        "metric", index="model", values="value"
    )
    assert 0.012 < pooled["default_rate"][0] < 0.03
    np.testing.assert_allclose(pooled["mean_pd"], pooled["default_rate"], rtol=0.2)


def test_a_straight_line_has_its_pds_clipped_and_counted():
    result = run({"kind": "ols"})
    at_ends = result.predictions.filter(~pl.col("prediction").is_between(0, 1, closed="none"))
    assert len(at_ends) > 0 and set(at_ends["prediction"]) <= {0, 1}
    assert any(
        f"{len(at_ends)} of its" in note and "clipped" in note for note in result.record["notes"]
    )


def test_the_report_plots_convergence_and_diagnostics(tmp_path):
    result = run(
        books.LOGIT | {"name": "sgd", "solver": "sgd"}, {"kind": "logistic", "diagnostics": True}
    )
    assert (
        set(result.traces["model"]) == {"sgd"}
        and result.traces["value"][-1] < result.traces["value"][0]
    )
    assert len(result.complexity) == 4 and len(result.learning_curve) > 3
    brier = result.metrics.filter(model="logistic", period="all", sample="train", metric="brier")[
        "value"
    ][0]
    assert brier < result.bias_variance["squared_error"][0] < 1.1 * brier
    result.save(tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text()
    for heading in (
        "Convergence",
        "Learning curve",
        "Loss by setting",
        "Squared error out of bootstrap",
    ):
        assert f"<h3>{heading}</h3>" in page


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"search": {"l2": {"first": 1, "lst": 2}}}, "Did you mean 'last'"),
        ({"search": {"l2": {"first": 0, "last": 2, "scale": "power"}}}, "both ends above 0"),
        ({"search_budget": 5}, "needs search_method"),
        ({"imbalance": "smote", "calibration": "none"}, "true bad rate"),
        ({"solver": "sdg"}, "Did you mean 'sgd'"),
        ({"solver": "sgd", "learning_rate": 1e6}, "Model 'logistic'.*learning_rate"),
    ],
)
def test_a_wrong_entry_is_named(keys, cause):
    with pytest.raises(creditml.CreditmlError, match=cause):
        run({"kind": "logistic"} | keys)
