import numpy as np
import pytest
from scipy.special import expit

from creditml.kernels.arrays import frozen
from creditml.kernels.losses import LogLoss
from creditml.models.linear.design import Design
from tests.models.simulated import simulated_book, with_codes


@pytest.mark.parametrize(
    ("rows", "numeric", "counts"),
    [(1, 2, ()), (257, 3, ()), (700, 6, (3, 5)), (300, 260, (4,)), (17_000, 2, (2,))],
)
def test_derivatives_agree_with_dense_algebra(rows, numeric, counts):
    random = np.random.default_rng(0)
    values, target = simulated_book(rows, numeric)
    features, weight = with_codes(values, *counts), random.random(rows)
    levels = np.array([*counts, *[0] * numeric])
    design = Design.standardised(frozen(features), frozen(target), frozen(weight), levels, True)
    dummies = [np.eye(count)[features[:, place].astype(int)] for place, count in enumerate(counts)]
    scaled = (values - design.layout.center) * design.layout.scale
    dense = np.column_stack([np.ones(rows), scaled, *dummies])
    parameters = random.normal(size=design.size) / 3
    score, share = dense @ parameters, weight / weight.sum()

    value, gradient, hessian = design.derivatives(LogLoss(), parameters)

    assert value == pytest.approx(share @ (np.logaddexp(0, score) - target * score))
    np.testing.assert_allclose(gradient, dense.T @ (share * (expit(score) - target)), atol=1e-13)
    curvature = share * expit(score) * expit(-score)
    np.testing.assert_allclose(hessian, dense.T * curvature @ dense, atol=1e-13)
