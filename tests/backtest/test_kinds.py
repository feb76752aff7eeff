"""Every kind, and every key that shapes its columns, from a scenario."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import creditml
from creditml.models.kinds import KINDS
from tests import books

BOOK = books.loans()
HOLDOUT = books.scheme("holdout", inner=2)
_SCORE = """
import sys, pathlib, creditml, polars
run = pathlib.Path(sys.argv[1])
scores = {
    path.stem: creditml.load_model(path).score(run.parent / "loans.parquet")["pd"]
    for path in run.glob("models/*.cml")
}
polars.DataFrame(scores).write_parquet(run.parent / "scores.parquet")
"""


def run(*models, book=BOOK, **changes):
    return creditml.run(books.scenario(models=list(models), backtest=HOLDOUT, **changes), book)


def scored(result, name, book):
    pipeline, rows = result.pipelines[name], np.arange(len(book))
    columns = {name: pipeline.schema.column(book[name], rows) for name in pipeline.schema.features}
    return pipeline.predict(columns, rows)


@pytest.fixture(scope="module")
def everything():
    shaped = {"polynomial": 2, "interactions": True, "categories": "one_hot", "components": 0.9}
    return run(
        *({"kind": name} for name, kind in KINDS.items() if not kind.reads_one_column),
        books.INCUMBENT,
        {"kind": "probit", "name": "shaped", "calibration": "isotonic"} | shaped,
        {"kind": "logistic", "name": "stepwise", "stepwise": "forward"},
    )


def test_every_kind_ranks_and_keeps_the_bad_rate(everything):
    pooled = everything.metrics.filter(period="all", sample="test").pivot(
        "metric", index="model", values="value"
    )
    assert len(pooled) == len(KINDS) + 3
    assert pooled["auc"].min() > 0.62
    np.testing.assert_allclose(pooled["mean_pd"], pooled["default_rate"], atol=0.03)


def test_every_saved_model_scores_the_same_in_a_new_process(everything, tmp_path):
    everything.save(tmp_path / "run")
    BOOK.write_parquet(tmp_path / "loans.parquet")
    subprocess.run([sys.executable, "-c", _SCORE, tmp_path / "run"], check=True)
    scores = pl.read_parquet(tmp_path / "scores.parquet")
    assert set(scores.columns) == set(everything.pipelines)
    for name in scores.columns:
        np.testing.assert_array_equal(scores[name], scored(everything, name, BOOK))


def test_the_run_says_which_files_hold_training_rows(everything):
    keeping = [
        note.split()[1] for note in everything.record["notes"] if "keeps training rows" in note
    ]
    assert keeping == ["knn", "svm", "blend"]


def test_a_blend_is_the_weighted_mean_of_its_members(everything):
    weights = dict(everything.blend["member", "weight"].rows())
    assert weights.keys() == everything.pipelines.keys() - {"blend", "incumbent"}
    mixed = sum(weight * scored(everything, name, BOOK) for name, weight in weights.items())
    np.testing.assert_allclose(scored(everything, "blend", BOOK), mixed)


@pytest.mark.parametrize("kind", ["logistic", "scorecard", "boosting"])
def test_a_special_code_is_no_quantity(kind):
    book = books.loans(3000)
    coded = (pl.col("id") % 3 == 0) & ((pl.col("status") == "bad") | (pl.col("id") % 5 == 0))
    book = book.with_columns(signal=pl.when(coded).then(-9.0).otherwise("signal"))
    result = run({"kind": kind}, book=book, data={"special": [-9], "features": ["signal"]})
    special, low, high = scored(result, kind, pl.DataFrame({"signal": [-9.0, -2, 1]}))
    assert special > 3 * low < high


def test_monotone_constraints_and_orders_go_by_name():
    grid = pl.DataFrame({"signal": np.linspace(-3, 3, 50), "patchy": 0.0, "purpose": "car"})
    result = run(
        {"kind": "boosting", "monotonic_cst": {"signal": 1}, "n_estimators": 60},
        books.LOGIT,
        data={"ordered": {"purpose": ["boat", "car", "home", "shop"]}},
    )
    steps = np.diff(scored(result, "boosting", grid))
    assert steps.min() >= 0 < steps.max()
    assert "purpose" in result.coefficients["term"]


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        ([books.LOGIT, {"kind": "blend"}], "needs two other models"),
        (
            [books.LOGIT, {"kind": "ols"}, {"kind": "blend", "members": ["ols", "logit"]}],
            "Did you mean 'logistic'",
        ),
        ([{"kind": "blend", "transform": "rank"}], "takes no transform"),
        ([books.LOGIT | {"members": ["a"]}], "takes no members"),
    ],
)
def test_a_wrong_blend_is_named(models, cause):
    with pytest.raises(creditml.CreditmlError, match=cause):
        run(*models)
