"""A metric is one function and one line of a table, and then it is in metrics.parquet."""

import polars as pl
from pytest import approx

import creditml
from creditml.evaluation import binary
from creditml.ratings import measures as rating_measures
from creditml.returns import measures as return_measures
from tests import books
from tests.ratings import test_runs as ratings
from tests.returns import helpers as returns

MISS = (pl.col("actual") - pl.col("prediction")).abs().mean()


def absolute_error(rows):
    return rows.share(abs(rows.target - rows.predictions))


def saved(folder, metric):
    return pl.read_parquet(folder / "metrics.parquet").filter(metric=metric, sample="test")


def test_for_loans(monkeypatch, tmp_path):
    monkeypatch.setitem(binary.METRICS, "absolute_error", absolute_error)
    scenario = {
        "data": {"features": books.FEATURES},
        "target": {"column": "bad"},
        "backtest": {"folds": 2, "inner": 2},
        "models": [books.LOGIT],
    }
    loans = books.loans().with_columns(bad=pl.col("status") == "bad")
    tested = creditml.run(scenario, loans, out=tmp_path).predictions
    expected = dict(tested.group_by("period").agg(MISS).rows()) | {
        "all": tested.select(MISS).item()
    }
    found = saved(tmp_path, "absolute_error")
    assert dict(found.select("period", "value").rows()) == approx(expected)
    assert ((found["low"] < found["value"]) & (found["value"] < found["high"])).all()


def test_for_returns(monkeypatch, tmp_path):
    def mae(rows):
        return rows.mean(abs(rows.actual - rows.forecast))

    monkeypatch.setitem(return_measures.METRICS, "mae", mae)
    tested = creditml.run(returns.scenario("ab"), returns.series(60), out=tmp_path).predictions
    assert saved(tmp_path, "mae")["value"].item() == approx(tested.select(MISS).item())


def test_for_ratings(monkeypatch, tmp_path):
    def exact_notch(rows):
        return rows.share(rows.notches == rows.implied)

    monkeypatch.setitem(rating_measures.METRICS, "exact_notch", exact_notch)
    monkeypatch.setitem(binary.METRICS, "absolute_error", absolute_error)
    tested = ratings.run(out=tmp_path).predictions.filter(model="svm")
    exact = (pl.col("rating") == pl.col("implied_rating")).mean()
    for metric, figure in (("exact_notch", exact), ("absolute_error", MISS)):
        found = saved(tmp_path, metric).filter(model="svm", period="all")
        assert found["value"].item() == approx(tested.select(figure).item())
