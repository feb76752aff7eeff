"""Maximum likelihood, for any log-likelihood."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats, frozen
from creditml.models.inputs import Bounds, Choices, as_weights
from creditml.models.parametric.base import LIKELIHOOD_BOUNDS
from creditml.models.parametric.covariance import (
    Information,
    covariance_of,
    on_level_ground,
    on_limits,
)
from creditml.models.parametric.function import FunctionModel, Setup, require_function
from creditml.models.summary import information_criteria
from creditml.optimize.likelihood import Likelihood


@dataclass(kw_only=True, repr=False, eq=False)
class MaximumLikelihood(FunctionModel):
    """Maximises the weighted sum of `log_likelihood(parameters, X, y)`, which gives one term a row.

    Fitted without y, it calls `log_likelihood(parameters, X)`. X may be a single series.
    `covariance` may also be "opg", the outer product of gradients. The trace is the mean negative
    log-likelihood. See `FunctionModel` for the rest.
    """

    log_likelihood: Callable[..., Any] | None = None
    solver: str = "newton"

    title = "Maximum likelihood"
    bounds: ClassVar[Mapping[str, Bounds | Choices]] = LIKELIHOOD_BOUNDS

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self._forget()
        require_function("log_likelihood", self.log_likelihood, "parameters, X, y")
        data = _arrays(X, y)
        self.n_features_in_ = data[0][0].size
        weight = None if sample_weight is None else as_weights(sample_weight, len(data[0]))
        setup = self._set_up(data, weight)
        surface, start = self._surface(setup), setup.start
        rows = len(surface.output)
        if rows <= len(start):
            raise CreditmlError(
                f"log_likelihood gave {rows} term(s), but {len(start)} parameters need more rows "
                "than that."
            )
        found = self._optimum(surface, setup)
        with np.errstate(all="ignore"):
            likelihood = -surface.value(found.estimate) * rows
            hessian = surface.hessian(found.estimate) * rows
        held = on_limits(surface, found.estimate, hessian)
        form = self._covariance_form(setup.weight)
        information = Information(hessian, surface.products * rows)
        classical = covariance_of(information, "classical", held)
        lost = on_level_ground(surface, found.estimate, classical)
        covariance = covariance_of(information, form, held | lost)
        criteria = information_criteria(likelihood, int((setup.low < setup.high).sum()), rows)
        statistics = {"rows": rows, "covariance": form} | criteria
        self._keep(found, setup.terms, held, covariance, statistics)
        return self

    def score_samples(self, X: Any, y: Any = None) -> Floats:
        """The log-likelihood of each row."""
        self._require_fit()
        return self._terms(_arrays(X, y), self.params_.copy())

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood."""
        return float(np.average(self.score_samples(X, y), weights=sample_weight))

    def _surface(self, setup: Setup) -> Likelihood:
        terms, weight = partial(self._terms, list(map(frozen, setup.data))), setup.weight
        weighted = terms if weight is None else lambda point: terms(point) * weight
        return Likelihood(weighted, setup.start, setup.low, setup.high)

    def _terms(self, data: list[Floats], point: Floats) -> Floats:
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


def _arrays(X: Any, y: Any) -> list[Floats]:
    try:
        data = [frozen(array) for array in ([X] if y is None else [X, y])]
    except (TypeError, ValueError) as error:
        raise CreditmlError(f"X and y must hold numbers: {error}") from None
    shapes = [array.shape for array in data]
    if not all(shape and shape[0] == shapes[0][0] > 0 for shape in shapes):
        raise CreditmlError(f"The data have the shapes {shapes}, but need the same rows, and some.")
    return data
