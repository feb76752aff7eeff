"""The covariance of free-form parameters, and which of them have none."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Flags, Floats
from creditml.optimize.damped import Surface
from creditml.optimize.likelihood import Likelihood
from creditml.optimize.quadratic import Cholesky


class Information(NamedTuple):
    """Sums over the rows, at the estimate."""

    hessian: Floats  # Of the loss.
    products: Floats | None  # The outer products of the rows' gradients.


def on_limits(surface: Surface, point: Floats, hessian: Floats) -> Flags:
    """The parameters within a thousandth of a standard error of a limit."""
    gap = np.minimum(point - surface.low, surface.high - point)
    curvature = np.abs(hessian.diagonal())
    with np.errstate(all="ignore"):
        return (gap == 0) | ((gap**2 * curvature < 1e-6) & (curvature > 0))


def covariance_of(information: Information, form: str, held: Flags) -> Floats:
    """With NaN for the parameters that are held, and for those that the data do not identify."""
    hessian, products = information
    if products is not None:
        held = Cholesky.of(products, held).held  # Far less blurred than second differences.
    curvature = Cholesky.of(products if form == "opg" and products is not None else hessian, held)
    root = curvature.root_of_inverse
    covariance = root @ root.T
    if form == "robust":
        assert products is not None
        covariance = covariance @ products @ covariance
    covariance[curvature.held] = covariance[:, curvature.held] = np.nan
    return covariance


@np.errstate(all="ignore")
def on_level_ground(surface: Likelihood, point: Floats, covariance: Floats) -> Flags:
    """The parameters along which the likelihood does not fall, as under perfect separation.

    At a true maximum, a move of one standard error costs about 1/2, and a move costs about as
    much as its opposite.
    """

    def cost(move: Floats) -> float:
        end = point + move
        inside = ((surface.low <= end) & (end <= surface.high)).all()
        return float((surface.output - surface.rows(end)).sum()) if inside else np.nan

    errors, level = np.sqrt(covariance.diagonal()), np.zeros(len(point), np.bool_)
    vague = errors > 3 * np.abs(point)
    if vague.any() and cost(point * vague) < 1e-3 and cost(-point * vague) > 0.5:
        return vague
    for index in np.flatnonzero(vague):
        move = np.nan_to_num(covariance[index] / errors[index])
        level[index] = cost(move) < 1e-3 or cost(-move) < 1e-3
    return level
