import numpy as np
import pytest
from scipy.special import expit

from creditml.kernels.arrays import frozen
from creditml.kernels.blocks import BLOCK
from creditml.kernels.losses import LogLoss
from creditml.models.linear.design import Design, linear_scores
from tests.models.simulated import simulated_book, with_codes


def simulated_design(rows, numeric, counts, order="C"):
    """A design whose categories lie among its numbers, its terms written out, and parameters."""
    random = np.random.default_rng(0)
    values, target = simulated_book(rows, numeric)
    coded, weight = with_codes(values, *counts), random.random(rows)
    codes = coded[:, : len(counts)].astype(int)
    features = np.array(np.insert(values, [1] * len(counts), codes, axis=1), order=order)
    levels = np.insert(np.zeros(numeric, int), 1, counts)
    design = Design.standardised(frozen(features), frozen(target), frozen(weight), levels, True)
    dummies = [np.eye(count)[codes[:, place]] for place, count in enumerate(counts)]
    scaled = (values - design.layout.center) * design.layout.scale
    dense = np.column_stack([np.ones(rows), scaled, *dummies])
    return design, dense, random.normal(size=design.size) / 3


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("rows", "numeric", "counts"),
    [(1, 2, ()), (257, 3, ()), (703, 7, (3, 5)), (302, 260, (4,)), (70_001, 2, (2,))],
)
def test_passes_agree_with_dense_algebra(rows, numeric, counts, order):
    design, dense, parameters = simulated_design(rows, numeric, counts, order)
    score, share, target = dense @ parameters, design.weight / design.weight.sum(), design.target

    value, gradient, hessian = design.derivatives(LogLoss(), parameters)

    assert value == pytest.approx(share @ (np.logaddexp(0, score) - target * score))
    np.testing.assert_allclose(gradient, dense.T @ (share * (expit(score) - target)), atol=1e-13)
    curvature = share * expit(score) * expit(-score)
    np.testing.assert_allclose(hessian, dense.T * curvature @ dense, atol=1e-13)
    np.testing.assert_allclose(linear_scores(design.features, design.layout, parameters), score)
    root = np.triu(hessian)
    np.testing.assert_allclose(design.squared_lengths(root), np.sum((dense @ root) ** 2, axis=1))


def test_a_sampled_hessian_comes_with_the_exact_gradient():
    design, _, parameters = simulated_design(3000, 5, (3,))
    sampled = design.subset(np.flatnonzero(np.arange(3000) // BLOCK % 3 == 0))
    value, gradient, hessian = design.derivatives(LogLoss(), parameters, hessian_every=3)
    np.testing.assert_allclose(gradient, design.derivatives(LogLoss(), parameters).gradient)
    assert value == pytest.approx(sampled.derivatives(LogLoss(), parameters).value)
    np.testing.assert_allclose(hessian, sampled.derivatives(LogLoss(), parameters).hessian)


def test_a_terms_reach_is_its_size_where_it_curves_the_loss():
    design, dense, parameters = simulated_design(703, 7, (3,))
    score, squares, reach = dense @ parameters, dense[:, 1:8] ** 2, np.empty(7)
    curvature = design.weight * expit(score) * expit(-score)
    design.derivatives(LogLoss(), parameters, reach=reach)
    np.testing.assert_allclose(reach**2, curvature @ squares**2 / (curvature @ squares))
