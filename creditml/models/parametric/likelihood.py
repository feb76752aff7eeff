"""Maximum likelihood, for any log-likelihood."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Flags, Floats, frozen
from creditml.models.inputs import Bounds, Choices, as_weights
from creditml.models.parametric.base import (
    Information,
    ParametricModel,
    Start,
    covariance_of,
    named_start,
    on_limits,
    require_function,
)
from creditml.models.summary import information_criteria
from creditml.optimize.checks import Limits, start_and_limits
from creditml.optimize.likelihood import Likelihood

LIKELIHOOD_BOUNDS: Mapping[str, Bounds | Choices] = {
    **ParametricModel.bounds,
    "solver": Choices(("newton", "hill_climb", "genetic")),
    "covariance": Choices(("auto", "classical", "robust", "opg")),
}


@dataclass(kw_only=True, repr=False, eq=False)
class MaximumLikelihood(ParametricModel):
    """Maximises the weighted sum of `log_likelihood(parameters, X, y)`, which gives one term a row.

    Fitted without y, it calls `log_likelihood(parameters, X)`. X may be a single series. `start` is
    a sequence, a mapping from names to values, or a function of the data that gives either.
    `limits` is a (low, high) pair for each parameter, with None for no limit. `covariance` may also
    be "opg", the outer product of gradients. The maximum is a local one, and the trace is the mean
    negative log-likelihood. See `ParametricModel` for the rest.
    """

    log_likelihood: Callable[..., Any] | None = None
    start: Start | None = None
    limits: Limits | None = None
    solver: str = "newton"

    title = "Maximum likelihood"
    bounds: ClassVar[Mapping[str, Bounds | Choices]] = LIKELIHOOD_BOUNDS

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self._forget()
        require_function("log_likelihood", self.log_likelihood, "parameters, X, y")
        data = _arrays(X, y)
        self.n_features_in_ = data[0][0].size
        weight = None
        if sample_weight is not None:
            given = as_weights(sample_weight, len(data[0]))
            data, given = [array[given > 0] for array in data], given[given > 0]
            weight = given / given.mean() if np.ptp(given) else None
        values, terms = named_start(self.start, *data)
        start, low, high = start_and_limits(values, self.limits)

        def surface_of(part: slice) -> Likelihood:
            arrays = [frozen(array[part]) for array in data]

            def row_terms(point: Floats) -> Floats:
                found = self._terms(point, arrays)
                return found if weight is None else found * weight[part]

            return Likelihood(row_terms, start, low, high)

        surface = surface_of(slice(None))
        rows = len(surface.output)
        if rows <= len(start):
            raise CreditmlError(
                f"log_likelihood gave {rows} term(s), but {len(start)} parameters need more rows "
                "than that."
            )
        found = self._solve(surface, start, rows, surface_of)
        with np.errstate(all="ignore"):
            likelihood = -surface.value(found.estimate) * rows
            if not (found.converged and self.solver == "newton"):
                surface.slopes(found.estimate, careful=True)
            hessian = surface.hessian(found.estimate) * rows
        held, form = on_limits(surface, found.estimate, hessian), self._covariance_form(weight)
        information = Information(hessian, surface.products * rows)
        lost = _level(surface, found.estimate, covariance_of(information, "classical", held))
        covariance = covariance_of(information, form, held | lost)
        criteria = information_criteria(likelihood, int((low < high).sum()), rows)
        self._keep(found, terms, held, covariance, {"rows": rows, "covariance": form} | criteria)
        return self

    def score_samples(self, X: Any, y: Any = None) -> Floats:
        """The log-likelihood of each row."""
        self._require_fit()
        return self._terms(self.params_.copy(), _arrays(X, y))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood."""
        return float(np.average(self.score_samples(X, y), weights=sample_weight))

    def _terms(self, point: Floats, data: list[Floats]) -> Floats:
        assert self.log_likelihood
        terms = np.asarray(self.log_likelihood(point, *data))
        if terms.size > len(data[0]):
            raise CreditmlError(
                f"log_likelihood gave the shape {terms.shape}, but it must give one number for "
                f"each of the {len(data[0])} rows."
            )
        return terms[:, 0] if terms.shape[1:] == (1,) else terms

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type="density_estimator", target_tags=TargetTags(required=False))


@np.errstate(all="ignore")
def _level(surface: Likelihood, point: Floats, covariance: Floats) -> Flags:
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


def _arrays(X: Any, y: Any) -> list[Floats]:
    try:
        data = [frozen(array) for array in ([X] if y is None else [X, y])]
    except (TypeError, ValueError) as error:
        raise CreditmlError(f"X and y must hold numbers: {error}") from None
    shapes = [array.shape for array in data]
    if not all(shape and shape[0] == shapes[0][0] > 0 for shape in shapes):
        raise CreditmlError(f"The data have the shapes {shapes}, but need the same rows, and some.")
    return data
