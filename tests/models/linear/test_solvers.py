import numpy as np
import polars as pl
import pytest

from creditml.errors import CreditmlError, FitWarning
from creditml.models import ElasticNet, LinearRegression, LogisticRegression, ProbitRegression
from tests.models.simulated import simulated_book, with_codes

NUMBERS, Y = simulated_book(4000)
X = with_codes(NUMBERS, 3) * [1, 1, 1000, 0.01, 1] + [0, 0, 5000, 0, -3]
MODELS = [
    LogisticRegression(categorical_features=[0]),
    LogisticRegression(l1=0.01, l2=0.01),
    ProbitRegression(),
    LinearRegression(categorical_features=[0]),
    ElasticNet(l1=0.02),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize(
    ("settings", "gap"),
    [
        ({"solver": "gd"}, 1e-5),
        ({"solver": "gd", "momentum": 0.8}, 1e-5),
        ({"solver": "sgd"}, 0.01),
        ({"solver": "sgd", "momentum": 0.5, "decay": "exponential"}, 0.01),
        ({"solver": "minibatch", "batch_size": 50}, 0.01),
        ({"solver": "hill_climb"}, 1e-4),
        ({"solver": "genetic", "tol": 1e-6}, 0.01),
    ],
    ids=str,
)
def test_every_solver_reaches_the_exact_fit(model, settings, gap):
    weight = 1.0 + np.arange(len(Y)) % 2
    exact = model.with_params().fit(X, Y, weight)
    found = model.with_params(**settings).fit(X, Y, weight)
    assert found.converged_ and len(found.trace_) > 3
    assert found.trace_[0] > found.trace_[-1] == pytest.approx(exact.trace_[-1], rel=gap)
    assert np.abs(found.forecast(X) - exact.forecast(X)).mean() < gap
    if settings["solver"] == "gd":
        np.testing.assert_array_equal(found.coef_ == 0, exact.coef_ == 0)
    if not model.l1:
        np.testing.assert_allclose(found.standard_errors_, exact.standard_errors_, rtol=0.05)


@pytest.mark.parametrize("solver", ["gd", "sgd", "minibatch"])
@pytest.mark.parametrize("model", MODELS[:4], ids=repr)
@pytest.mark.parametrize("rate", [300, 1e300])
def test_divergence_names_the_learning_rate(model, solver, rate):
    with pytest.raises(CreditmlError, match=r"diverged.*learning_rate = (300|1e\+300) is too high"):
        model.with_params(solver=solver, learning_rate=rate, max_iter=20).fit(X, Y)


def test_running_out_of_epochs_is_reported():
    with pytest.warns(FitWarning, match="stopped short of the optimum after 2 steps"):
        assert not LogisticRegression(solver="sgd", max_iter=2).fit(X, Y).converged_


@pytest.mark.parametrize("model", [MODELS[0], MODELS[3]], ids=repr)
def test_mini_batches_stream_from_a_file(model, tmp_path):
    pl.DataFrame(X).with_columns(y=Y + 5).write_parquet(tmp_path / "rows.parquet")

    def batches():
        for rows in pl.scan_parquet(tmp_path / "rows.parquet").collect_batches(chunk_size=700):
            yield rows.drop("y"), rows["y"]

    streamed = model.with_params(solver="minibatch").fit_batches(batches)
    exact = model.with_params().fit(X, Y + 5)
    assert np.abs(streamed.forecast(X) - exact.forecast(X)).mean() < 0.01
    assert "rows: 4,000" in str(streamed.summary())


def test_a_bad_code_anywhere_in_a_stream_is_refused():
    spoiled = X[:1].copy()
    spoiled[0, 0] = -7
    model = MODELS[0].with_params(solver="minibatch")
    with pytest.raises(CreditmlError, match="Column 0 is categorical and holds -7"):
        model.fit_batches(lambda: [(X, Y)] * 25 + [(spoiled, Y[:1])])


def test_a_stream_that_can_be_read_only_once_is_refused():
    once = iter([(X, Y)])
    with pytest.raises(CreditmlError, match="afresh"):
        LogisticRegression(solver="sgd").fit_batches(lambda: once)


@pytest.mark.parametrize("solver", ["sgd", "minibatch", "hill_climb"])
def test_no_solver_passes_over_separation(solver):
    x = np.r_[-50:0, 1:51]
    with pytest.warns(FitWarning, match=r"separated|stopped short"):
        LogisticRegression(solver=solver).fit(np.column_stack([x, NUMBERS[:100, 0]]), x > 0)


def test_near_twins_are_not_called_separated(recwarn):
    twins = np.column_stack([NUMBERS, NUMBERS[:, 0] + 1e-6 * np.roll(NUMBERS[:, 3], 1)])
    assert LogisticRegression().fit(twins[:2000], Y[:2000]).separated_ == []
