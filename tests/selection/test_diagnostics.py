import numpy as np
import pytest

from creditml.models import LinearRegression, LogisticRegression, Ridge
from creditml.selection import Study, bias_variance, complexity_curve, learning_curve
from tests.models.simulated import simulated_book

POINTS = np.linspace(-1, 1, 201)


def quadratic(seed):
    return 1 + POINTS + 3 * POINTS**2 + np.random.default_rng(seed).normal(size=201)


def at_degree(degree, seed=0):
    return Study.of(
        LinearRegression(), POINTS[:, None] ** np.arange(1, degree + 1), quadratic(seed)
    )


def test_on_a_noisy_quadratic_training_error_falls_and_test_error_is_lowest_at_two():
    curves = [
        [complexity_curve(at_degree(degree, seed), {}).row(0)[1:] for degree in (1, 2, 9)]
        for seed in range(10)
    ]
    training, validation = np.transpose(curves)
    assert (np.diff(training, axis=0) < 0).all()
    assert validation.mean(axis=1).argmin() == 1


def test_the_decomposition_finds_the_bias_of_a_line_and_the_variance_of_a_high_degree():
    line, right, wild = (
        bias_variance(at_degree(degree), 300).row(0, named=True) for degree in (1, 2, 9)
    )
    assert line["bias_and_noise"] - right["bias_and_noise"] == pytest.approx(
        np.var(3 * POINTS**2), rel=0.3
    )
    assert right["variance"] == pytest.approx(3 / 201, rel=0.25)  # Parameters x noise / rows.
    assert wild["variance"] > 3 * right["variance"]
    study = at_degree(2)
    assert right["squared_error"] == pytest.approx(
        study.validate(study.bootstrap(300)).loss, rel=0.02
    )


def test_a_stronger_penalty_raises_the_training_loss():
    X, y = simulated_book(300)
    study = Study.of(Ridge(), X, y)
    curve = complexity_curve(study, {"l2": [0, 0.3, 3]})
    assert curve["train_loss"].diff().drop_nulls().min() > 0
    assert curve["validation_loss"][1] == pytest.approx(study.validate(l2=0.3).loss)


def test_the_learning_curves_gap_closes():
    study = Study.of(LogisticRegression(l2=0.001), *simulated_book(1000, 12))
    curve = learning_curve(study, [0.01, 0.1, 0.4, 1])
    assert curve["rows"].to_list() == [80, 320, 800]  # The first share holds too few defaults.
    assert (curve["validation_loss"] - curve["train_loss"]).diff().drop_nulls().max() < 0
    assert curve["validation_loss"][-1] == pytest.approx(study.validate().loss)
