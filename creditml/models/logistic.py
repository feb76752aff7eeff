"""Logistic regression by maximum likelihood."""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError, FitWarning, listing
from creditml.evaluation.quantiles import sample_rows
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.kernels.losses import LogLoss
from creditml.models.base import Classifier, Label
from creditml.models.design import Design, column_order, linear_scores
from creditml.models.inputs import MOST_CATEGORIES, Bounds, count_levels
from creditml.models.kind import Kind, Size
from creditml.optimize.newton import Solution, invert, minimise
from creditml.optimize.penalty import Penalty

_PILOT_SHARE = 32  # A fit on one row in this many starts the fit on all.


class LogisticRegression(Classifier):
    """Minimises `weighted mean negative log-likelihood + l1 * sum(|b|) + l2 * sum(b^2)`.

    The intercept is free. A column in `categorical_features` holds codes 0, 1, ..., and gets a
    coefficient for each, with code 0 as the reference when there is no penalty.

    Fitted attributes:
        coef_: 1 x terms, in log-odds per unit. `intercept_` has one element.
        terms_: The names of the intercept and the coefficients.
        standard_errors_: One for each term, NaN for a term that was not estimated. None with an L1
            penalty, which has no honest ones. With L2 they describe the shrunken estimate.
        aliased_: Terms that earlier ones explain. Their coefficients are 0.
        separated_: Terms that split the classes perfectly, whose estimates have no limit.
        converged_, n_iter_, trace_: How Newton's method went.
    """

    bounds: ClassVar[Mapping[str, Bounds]] = {
        "l1": Bounds(0),
        "l2": Bounds(0),
        "tol": Bounds(0, above=True),
        "max_iter": Bounds(1, whole=True),
    }
    stored = ("coef_", "intercept_", "levels_", "classes_", "standard_errors_")
    takes_groups = True

    def __init__(
        self,
        *,
        l1: float = 0.0,
        l2: float = 0.0,
        tol: float = 1e-6,
        max_iter: int = 100,
        categorical_features: Sequence[int] | None = None,
        standard_errors: bool = True,
    ) -> None:
        self.l1 = l1
        self.l2 = l2
        self.tol = tol
        self.max_iter = max_iter
        self.categorical_features = categorical_features
        self.standard_errors = standard_errors

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit. With unequal weights or with `groups`, standard errors are the sandwich ones.

        Weights are inverse sampling probabilities, so their sum is never taken for the sample size.
        """
        features = self._training_matrix(X)
        target, weight = self._outcomes(y, sample_weight, len(features))
        if groups is not None and np.shape(groups) != target.shape:
            raise CreditmlError(
                f"groups has shape {np.shape(groups)}, but X has {len(target)} rows."
            )
        self.levels_ = count_levels(features, self.categorical_features, blanks=False)
        design = Design.standardised(features, target, weight, self.levels_)
        reference = np.zeros(design.size, bool)
        reference[design.layout.first_level[:-1]] = self.l1 == self.l2 == 0
        solution = self._solve(design, reference)

        order = column_order(self.levels_)
        estimate = (design.uncenter(solution.estimate) * design.units)[order]
        self.intercept_, self.coef_ = estimate[:1], estimate[None, 1:]
        self.converged_, self.trace_ = solution.converged, solution.trace
        self.n_iter_ = len(solution.trace)
        self._aliased, self._separated = (
            (solution.held & ~reference)[order],
            solution.runaway[order],
        )
        labels = [
            Label(name, [str(code) for code in range(levels)])
            for name, levels in zip(self._column_names(), self.levels_, strict=True)
        ]
        self.terms_ = self._name_terms(labels)
        self.aliased_ = list(compress(self.terms_, self._aliased))
        self.separated_ = list(compress(self.terms_, self._separated))
        self.standard_errors_: Floats | None = None
        if self.standard_errors and self.l1 == 0:
            self.standard_errors_ = self._errors(design, solution, groups)[order]
        for concern in self.concerns(labels):
            warnings.warn(concern, FitWarning, stacklevel=2)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class."""
        features = self._scoring_matrix(X)
        parameters = np.empty(self.coef_.size + 1)
        parameters[column_order(self.levels_)] = np.append(self.intercept_, self.coef_)
        return linear_scores(features, self.levels_, parameters)

    def explain(self, labels: list[Label]) -> dict[str, dict[str, Any]]:
        estimate = np.append(self.intercept_, self.coef_)
        unknown = np.full(len(estimate), np.nan)
        table = {
            "term": self._name_terms(labels),
            "coefficient": estimate,
            "standard_error": unknown if self.standard_errors_ is None else self.standard_errors_,
            "aliased": self._aliased,
            "separated": self._separated,
        }
        return {"coefficients": table}

    def concerns(self, labels: list[Label]) -> list[str]:
        if self._separated.any():
            terms = listing(compress(self._name_terms(labels), self._separated), 5)
            return [
                f"The classes are perfectly separated by {terms}, so the estimates have no limit "
                "and some probabilities are 0 or 1. Set l2 above 0, or drop the columns."
            ]
        if not self.converged_:
            return [
                f"The fit stopped short of tol after {self.n_iter_} passes. Raise max_iter or l2."
            ]
        return []

    def _penalty(self, design: Design) -> Penalty:
        units = np.append(0, design.units[1:])
        with np.errstate(over="ignore"):
            return Penalty(self.l1 * units, np.minimum(self.l2 * units * units, 1e300))

    def _solve(self, design: Design, reference: Flags) -> Solution:
        solve = partial(
            minimise, partial(design.derivatives, LogLoss()), self._penalty(design),
            held=reference, tolerance=self.tol, most_steps=self.max_iter,
        )  # fmt: skip
        events = np.sum(design.weight * design.target)
        others = design.weight.sum() - events
        start = np.zeros(design.size)
        start[0] = np.log(events / others)
        guess = self._pilot(design, start, reference)
        if guess is not None:
            # Outliers that the pilot missed can get scores so large that they have no curvature.
            # The fit then stalls, or takes their columns for aliased, and must start afresh.
            solution = solve(guess)
            loss_at_start = np.logaddexp(0, start[0]) - start[0] * events / (events + others)
            settled = solution.converged and solution.trace[-1] <= loss_at_start
            if settled and np.array_equal(solution.held, reference):
                return solution
        return solve(start)

    def _pilot(self, design: Design, start: Floats, reference: Flags) -> Floats | None:
        """The estimate from a sample of the rows, where there are enough."""
        rows = len(design.target) // _PILOT_SHARE
        if rows < 10 * design.size:
            return None
        pilot = design.subset(sample_rows(len(design.target), rows))
        if not 20 <= np.count_nonzero(pilot.target * pilot.weight) <= rows - 20:
            return None
        try:
            return minimise(
                partial(pilot.derivatives, LogLoss()), self._penalty(design), start, reference,
                tolerance=1e-2, most_steps=20, anchor=0.1 / rows,
            ).estimate  # fmt: skip
        except CreditmlError:  # The full fit names a bad value by its true row.
            return None

    def _errors(self, design: Design, solution: Solution, groups: Any) -> Floats:
        weight = design.weight
        bread = invert(solution.hessian, solution.held)
        if groups is None and weight.min() == weight.max():
            products = (solution.hessian - np.diag(2 * self._penalty(design).l2)) / len(weight)
        else:
            slopes = weight * (self.forecast(design.features) - design.target) / weight.sum()
            codes: Ints | None = (
                None if groups is None else np.unique(groups, return_inverse=True)[1]
            )
            if codes is not None and np.ptp(codes[weight > 0]) == 0:
                return np.full(design.size, np.nan)  # One group's gradient is zero by construction.
            products = design.score_products(slopes, codes)
        influence = design.uncenter(bread)
        variance = np.einsum("ij,ij->i", influence @ products, influence)
        errors = np.sqrt(np.maximum(variance, 0)) * design.units
        return np.where(solution.held | solution.runaway, np.nan, errors)

    def _name_terms(self, labels: list[Label]) -> list[str]:
        terms = ["intercept"]
        for label, count in zip(labels, self.levels_, strict=True):
            terms += [f"{label.name} = {level}" for level in label.levels[:count]] or [label.name]
        return terms

    def _is_sound(self) -> bool:
        levels = self.levels_
        return (
            levels.dtype == np.int64
            and levels.shape == (self.n_features_in_,)
            and bool(np.all((levels >= 0) & (levels <= MOST_CATEGORIES)))
            and self.coef_.shape == (1, np.maximum(levels, 1).sum())
            and self.intercept_.shape == (1,)
        )


def _default_search(size: Size) -> dict[str, list[Any]]:
    """A penalty of k / rows is a normal prior on each coefficient with variance 1 / (2k)."""
    return {"l2": [float(f"{strength / size.rows:.2g}") for strength in (30, 10, 2, 0.2)]}


KIND = Kind({"binary": LogisticRegression}, transform="rank", search=_default_search)
