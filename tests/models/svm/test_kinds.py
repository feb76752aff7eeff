"""The kinds that keep training rows, `svm` and `knn`, as a scenario runs them."""

import numpy as np
import polars as pl
import pytest

import creditml
from creditml.models.kind import Size
from creditml.models.kinds import KINDS
from tests.models.simulated import simulated_book

BOTH = {name: KINDS[name] for name in ("svm", "knn")}


def run(folder, table, models):
    table.write_parquet(folder / "book.parquet")
    features = [name for name in table.columns if name != "bad"]
    (folder / "book.toml").write_text(
        f'task = "loans"\nmodels = [{models}]\n[target]\ncolumn = "bad"\n'
        f'[data]\npath = "book.parquet"\nfeatures = {features}\n'
    )
    result = creditml.run(folder / "book.toml", out=folder / "run")
    pooled = result.metrics.filter(period="all", sample="test", metric="auc")
    return result, dict(pooled.select("model", "value").rows())


def test_they_run_and_their_model_files_score(tmp_path):
    X, bad = simulated_book(400)
    table = pl.DataFrame(X).with_columns(bad=bad)
    models = '{kind = "knn"}, {kind = "svm", class_weight = {1 = 3}}'
    result, auc = run(tmp_path, table, models)
    assert min(auc.values()) > 0.65
    assert result.predictions["prediction"].is_between(0, 1, closed="none").all()
    for name in BOTH:
        scores = creditml.load_model(tmp_path / "run" / "models" / f"{name}.cml").score(table)
        assert scores["pd"].mean() == pytest.approx(bad.mean(), abs=0.03)


@pytest.mark.parametrize("kind", BOTH.values(), ids=BOTH)
def test_a_continuous_target_may_be_in_any_unit(kind):
    X = simulated_book(300, 37)[0]
    forecasts = []
    for unit in (1, 1e-4):
        target = (X[:, 0] + X[:, 1] ** 2) * unit
        size = Size(300, 300, 37, target.std())
        last = {name: values[-1] for name, values in kind.search(size).items()}
        model = kind.estimators["continuous"](**kind.settings(size, last) | last).fit(X, target)
        together = model.forecast(X)
        assert [model.forecast(X[[row]])[0] for row in range(20)] == together[:20].tolist()
        forecasts.append(together / unit)
    assert np.corrcoef(forecasts[0], target)[0, 1] > 0.4
    np.testing.assert_allclose(*forecasts, atol=0.02)
