import numpy as np
import pytest
from scipy.special import expit
from sklearn import neural_network
from sklearn.metrics import log_loss, roc_auc_score

from creditml.errors import CreditmlError
from creditml.kernels.threads import use_threads
from creditml.models import LogisticRegression, Ridge
from creditml.models.base import Label
from creditml.models.kind import Size
from creditml.models.network.estimators import MLPClassifier, MLPRegressor
from creditml.models.network.kind import KIND
from tests.models.contract import Contract
from tests.models.simulated import simulated_book, with_codes

X, Y = simulated_book(1000)
QUICK = {"hidden_layer_sizes": (16,), "learning_rate_init": 0.01, "max_iter": 30}
EVERYTHING = {
    "batch_norm": True, "dropout": 0.1, "direct": True, "n_pieces": 4, "n_networks": 3,
    "average": True, "activation": "tanh",
}  # fmt: skip


def bent_book(rows, seed):
    """A simulated book whose log-odds no straight line explains."""
    random = np.random.default_rng(seed)
    features = random.normal(size=(rows, 4))
    score = 1.5 * features[:, 0] * features[:, 1] + np.abs(features[:, 2]) - 2
    return features, (random.random(rows) < expit(score)) * 1.0, score


class TestClassifier(Contract):
    model, grid = MLPClassifier(**QUICK, batch_size=20), {"l2": [0, 0.1]}
    threaded_rows = 10_000
    threaded = (
        {"max_iter": 2},
        EVERYTHING | {"max_iter": 2, "categorical_features": [0], "early_stopping": True},
    )
    failed_checks = {
        "check_sample_weight_equivalence_on_dense_data": "Repeated rows fall into other batches."
    }
    refused = {
        "blank column": "NaN or infinity, first in row 0 of column 4",
        "one value of 1e300": "Column 0 of X holds 1e.300",
        "one infinity": "NaN or infinity, first in row 0 of column 0",
    }


class TestRegressor(TestClassifier):
    model = MLPRegressor(**QUICK, batch_size=20, average=True)


class TestEveryOption(TestClassifier):
    model, threaded = MLPClassifier(**QUICK | EVERYTHING | {"max_iter": 20}), ({"max_iter": 1},)
    refused = {case: TestClassifier.refused[case] for case in ("blank column", "one infinity")}


def test_three_inputs_three_hidden_units_and_one_output_have_16_parameters():
    model = MLPClassifier(hidden_layer_sizes=(3,), max_iter=1).fit(X[:, :3], Y)
    assert model.n_parameters_ == 16
    assert [weights.shape for weights in model.coefs_] == [(3, 3), (3, 1)]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("activation", "solver", "rate"),
    [
        ("relu", "adam", 0.01),
        ("tanh", "adam", 0.01),
        ("logistic", "adam", 0.03),
        ("relu", "sgd", 0.05),
    ],
)
def test_it_is_as_accurate_as_scikit_learn(activation, solver, rate):
    (features, bad, score), (new, new_bad, new_score) = bent_book(4000, 0), bent_book(8000, 1)
    settings = {"activation": activation, "solver": solver, "learning_rate_init": rate}
    settings |= {"hidden_layer_sizes": (24, 12), "max_iter": 25, "random_state": 0}
    with use_threads(1):
        ours, theirs = (
            roc_auc_score(new_bad, kind(**settings).fit(features, bad).predict_proba(new)[:, 1])
            for kind in (MLPClassifier, neural_network.MLPClassifier)
        )
        assert ours > max(theirs - 0.005, roc_auc_score(new_bad, new_score) - 0.02)
        ours, theirs = (
            kind(**settings).fit(features, score).score(new, new_score)
            for kind in (MLPRegressor, neural_network.MLPRegressor)
        )
        assert ours > max(theirs - 0.01, 0.95)


@pytest.mark.parametrize(
    ("network", "linear"), [(MLPClassifier, LogisticRegression), (MLPRegressor, Ridge)]
)
def test_with_no_hidden_layer_it_is_the_penalised_linear_model(network, linear):
    features, weight = with_codes(X * [1, 10, 0.3, 1] + 2, 3), 1.0 + np.arange(1000) % 4
    shared = {"l2": 0.02, "categorical_features": [0]}
    exact = linear(**shared).fit(features, Y, weight)
    model = network(
        hidden_layer_sizes=(), solver="sgd", batch_size=1000, learning_rate_init=0.3, tol=None,
        max_iter=300, **shared,
    ).fit(features, Y, weight)  # fmt: skip
    np.testing.assert_allclose(model.coefs_[0][:, 0], np.roll(exact.coef_.ravel(), -3), atol=1e-4)
    np.testing.assert_allclose(model.forecast(features), exact.forecast(features), atol=1e-4)


@pytest.mark.parametrize("batch_norm", [False, True])
def test_the_coefficients_reproduce_the_forecast_from_the_columns_as_given(batch_norm):
    features = X * 50 + 7
    model = MLPRegressor(**QUICK, batch_norm=batch_norm, direct=True).fit(features, 9 * Y + 4)
    (first, output, direct), biases = model.coefs_, model.intercepts_
    by_hand = np.maximum(features @ first + biases[0], 0) @ output + features @ direct
    np.testing.assert_allclose(by_hand[:, 0] + biases[1] + biases[2], model.predict(features), 1e-4)


@pytest.mark.parametrize("n_pieces", [None, 3])
def test_in_one_batch_weights_are_repeats(n_pieces):
    counts = np.arange(1000) % 3
    model = MLPClassifier(**QUICK, batch_size=2000, n_pieces=n_pieces, activation="tanh")
    repeated = model.fit(X.repeat(counts, 0), Y.repeat(counts)).forecast(X)
    np.testing.assert_allclose(model.fit(X, Y, counts * 7.0).forecast(X), repeated, atol=1e-4)
    assert np.abs(model.fit(X, Y).forecast(X) - repeated).max() > 0.01


def test_early_stopping_keeps_the_best_epoch_and_both_curves():
    features, bad = simulated_book(600, 30)
    model = MLPClassifier(learning_rate_init=0.003, early_stopping=True, n_iter_no_change=4)
    model.set_params(validation_fraction=0.3).fit(features, bad)
    assert 1 < model.n_iter_ == model.validation_loss_.argmin() + 1
    assert len(model.loss_curve_) == len(model.validation_loss_) == model.n_iter_ + 5
    assert model.loss_curve_[-1] < model.loss_curve_[model.n_iter_ - 1]
    trace = model.explain([Label("x")] * 30)["traces"]
    assert list(dict.fromkeys(trace["series"])) == [
        "training loss", "validation loss", "gradient norm, layer 1", "gradient norm, output",
    ]  # fmt: skip
    assert len(trace["step"]) == len(trace["value"]) == 4 * len(model.loss_curve_)


def test_keeping_rounds_gives_the_fit_that_ran_that_many():
    held = (*simulated_book(300, seed=1), 1.0 + np.arange(300) % 2)
    model = MLPClassifier(**QUICK | EVERYTHING, early_stopping=True, decay="inverse")
    model.fit(X, Y, validation=held).keep_rounds(3)
    shorter = model.with_params(early_stopping=False, max_iter=3).fit(X, Y)
    np.testing.assert_array_equal(model.forecast(X), shorter.forecast(X))
    loss = log_loss(held[1], model.forecast(held[0]), sample_weight=held[2])
    assert model.validation_loss_[2] == pytest.approx(loss)
    with pytest.raises(CreditmlError, match="after epoch 1 were not kept"):
        shorter.keep_rounds(1)


def test_a_validation_share_with_one_class_is_refused():
    with pytest.raises(CreditmlError, match=r"validation_fraction = 0\.1 leaves"):
        MLPClassifier(early_stopping=True).fit(X[:20], np.arange(20) < 1)


def test_training_ends_when_the_objective_stalls_unless_tol_is_none():
    model = MLPClassifier(**QUICK, tol=0.01, n_iter_no_change=2)
    assert model.fit(X, Y).n_iter_ < 15
    assert model.set_params(tol=None).fit(X, Y).n_iter_ == 30


@pytest.mark.parametrize("decay", ["exponential", "inverse"])
def test_a_steep_decay_leaves_the_first_epochs_weights(decay):
    first = MLPClassifier(**QUICK | {"max_iter": 1}).fit(X, Y).forecast(X)
    model = MLPClassifier(**QUICK, decay=decay, decay_rate=1e6)
    np.testing.assert_allclose(model.fit(X, Y).forecast(X), first, atol=1e-5)
    assert np.abs(model.set_params(decay_rate=0.1).fit(X, Y).forecast(X) - first).max() > 0.1


@pytest.mark.parametrize("kind", [MLPClassifier, MLPRegressor])
@pytest.mark.parametrize("solver", ["sgd", "adam"])
def test_divergence_names_the_learning_rate(kind, solver):
    model = kind(solver=solver, learning_rate_init=1000, max_iter=5)
    with pytest.raises(CreditmlError, match=r"learning_rate_init = 1e\+03 is too high"):
        model.fit(X, Y)
    assert not hasattr(model, "weights_")


def test_gradients_vanish_in_a_deep_logistic_network_and_batch_norm_restores_them():
    deep = MLPClassifier(hidden_layer_sizes=(8,) * 6, activation="logistic", max_iter=1)
    plain = deep.fit(X, Y).gradient_norms_[0]
    normalised = deep.set_params(batch_norm=True).fit(X, Y).gradient_norms_[0]
    assert plain[0] < 1e-3 * plain[-1]
    assert normalised[0] > 100 * plain[0]


def test_an_unseen_code_adds_nothing_and_a_value_that_is_no_code_is_refused():
    model = MLPRegressor(hidden_layer_sizes=(), categorical_features=[0]).fit(with_codes(X, 3), Y)
    expected = X[0] @ model.coefs_[0][:4] + model.intercepts_[0]
    assert model.predict([[200, *X[0]]]) == pytest.approx(expected, abs=1e-6)
    with pytest.raises(CreditmlError, match="Column 0 is categorical and holds -1"):
        model.predict([[-1, *X[0]]])


@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_scoring_refuses_a_value_that_is_not_finite(value):
    with pytest.raises(CreditmlError, match="NaN or infinity, first in row 1000 of column 3"):
        MLPClassifier(max_iter=1).fit(X, Y).predict(np.vstack([X, [0, 0, 0, value]]))


@pytest.mark.parametrize("pieces", [None, 1, 3])
@pytest.mark.parametrize("columns", [2, 4, 7])
def test_scoring_refuses_a_blank_in_any_column_even_one_that_makes_no_input(columns, pieces):
    features = np.random.default_rng(0).normal(size=(60, columns))
    features[:, -1] = 1
    model = MLPRegressor(max_iter=1, n_pieces=pieces).fit(features, features[:, 0])
    for column in range(columns):
        blanked = features.copy()
        blanked[50, column] = np.nan
        with pytest.raises(CreditmlError, match=f"row 50 of column {column}"):
            model.predict(blanked)


def test_pieces_tell_apart_the_rare_values_of_a_count_that_is_mostly_zero():
    counts = np.append(np.zeros(2000), np.arange(1, 21).repeat(5))[:, None]
    target = np.minimum(counts[:, 0], 20 - counts[:, 0])  # No one straight piece can follow it.
    model = MLPRegressor(hidden_layer_sizes=(), n_pieces=10, learning_rate_init=0.1)
    assert model.fit(counts, target).score(counts, target) > 0.95


def test_pieces_are_flat_beyond_the_training_range():
    model = MLPClassifier(**QUICK, n_pieces=5).fit(X, Y)
    top, beyond, bottom = model.forecast([X.max(0), [1e300] * 4, X.min(0)])
    assert top == pytest.approx(beyond) != bottom


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("input_columns_", [0, 1, 2, 4]), ("input_columns_", [-1, 1, 2, 3]), ("layer_sizes_", [17]),
        ("levels_", [9, 0, 0, 0]), ("form_", [0, 0, 1]), ("form_", [7, 0, 0]),
    ],
)  # fmt: skip
def test_a_state_that_would_be_read_out_of_bounds_is_refused(name, value):
    state = MLPClassifier(**QUICK).fit(X, Y).state()
    with pytest.raises(CreditmlError, match="do not fit together"):
        MLPClassifier().restore(state | {name: np.array(value)})


def test_the_kinds_settings_learn_a_bent_book_and_are_calibrated():
    (features, bad, _), (new, new_bad, score) = bent_book(3000, 0), bent_book(20_000, 1)
    size = Size(3000, int(bad.sum()), 4, bad.std())
    forecast = MLPClassifier(**KIND.settings(size, {})).fit(features, bad).forecast(new)
    assert log_loss(new_bad, forecast) < log_loss(new_bad, expit(score)) + 0.02
    assert forecast.mean() == pytest.approx(new_bad.mean(), abs=0.02)
    fixed = MLPClassifier(**KIND.settings(size, {"max_iter": 40}) | {"max_iter": 40})
    assert fixed.fit(features, bad).n_iter_ == 40
