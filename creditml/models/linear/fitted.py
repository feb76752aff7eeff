"""A linear model once it is fitted: its coefficients, their names and fates, and its scores."""

import warnings
from enum import IntEnum
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from creditml.errors import FitWarning, listing
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.models.attribution import Means, Method
from creditml.models.base import Estimator, Label
from creditml.models.inputs import MOST_CATEGORIES
from creditml.models.linear.design import Design, column_order, linear_scores, plain_layout
from creditml.models.summary import coefficient_tests
from creditml.optimize.newton import Solution


class Term(IntEnum):
    """What became of a coefficient."""

    ESTIMATED = 0
    REFERENCE = 1
    ALIASED = 2
    SEPARATED = 3
    DROPPED = 4


class FittedLinear(Estimator):
    """What a model file keeps of a `LinearModel`, which explains the attributes."""

    levels_: Ints  # Each column's number of codes, or 0 if it is numeric.
    standard_errors_: Floats | None
    freedom_: int | None
    stored: ClassVar[tuple[str, ...]] = (
        "coef_", "intercept_", "levels_", "standard_errors_", "freedom_", "fates_", "converged_",
        "trace_",
    )  # fmt: skip

    @property
    def terms_(self) -> list[str]:
        return self._name_terms(self._labels())

    @property
    def aliased_(self) -> list[str]:
        return self._terms_that_are(Term.ALIASED, self._labels())

    @property
    def separated_(self) -> list[str]:
        return self._terms_that_are(Term.SEPARATED, self._labels())

    def concerns(self, labels: list[Label]) -> list[str]:
        if separated := self._terms_that_are(Term.SEPARATED, labels):
            return [
                f"The classes are perfectly separated by {listing(separated, 5)}, so the estimates "
                "have no limit and some probabilities are 0 or 1. Set l2 above 0, or drop the "
                "columns."
            ]
        if not self.converged_:
            steps = len(self.trace_) - 1
            return [
                f"The fit stopped short of the optimum after {steps:,} steps. Raise max_iter or "
                "l2, or lower tol."
            ]
        return []

    def exact_method(self) -> Method:
        return Method("coefficient times distance from the training mean", self._parts)

    def _parts(self, features: Floats, means: Means) -> tuple[Floats, float]:
        self._scores(features)  # Refuses the values that scoring would.
        parts, baseline = np.empty(features.shape[::-1]), float(np.ravel(self.intercept_)[0])
        by_column = np.split(np.ravel(self.coef_), np.cumsum(np.maximum(self.levels_, 1))[:-1])
        for column, (slopes, mean) in enumerate(zip(by_column, means, strict=True)):
            values = features[:, column]
            if self.levels_[column]:
                effects = np.append(slopes, np.zeros(len(mean) + 1))  # An unseen code adds nothing.
                usual = np.sum(effects[: len(mean)] * mean)
                parts[column] = effects.take(values.astype(np.int64), mode="clip") - usual
            else:
                usual = slopes[0] * mean[0]
                parts[column] = slopes[0] * (values - mean[0])
            baseline += usual
        return parts, baseline

    def _scores(self, X: Any) -> Floats:
        features = self._scoring_matrix(X)
        parameters = np.empty(self.coef_.size + 1)
        parameters[column_order(self.levels_)] = np.append(self.intercept_, self.coef_)
        return linear_scores(features, plain_layout(self.levels_), parameters)

    def _set_estimate(self, estimate: Floats) -> None:
        self.intercept_: Any = estimate[0]
        self.coef_: Floats = estimate[1:]

    def _adopt(self, design: Design, solution: Solution, references: Flags, held: Flags) -> None:
        order, fates = column_order(self.levels_), np.zeros(design.size, np.int64)
        self._set_estimate(design.as_given(solution.estimate)[order])
        self.standard_errors_ = self.freedom_ = None
        fates[solution.runaway], fates[solution.held] = Term.SEPARATED, Term.ALIASED
        fates[held], fates[references] = Term.DROPPED, Term.REFERENCE
        self.fates_, self.converged_, self.n_iter_ = (
            fates[order],
            solution.converged,
            len(solution.trace),
        )
        with np.errstate(over="ignore"):
            self.trace_ = solution.trace * design.target_unit * design.target_unit
        if solution.runaway.any() or not solution.converged:
            for concern in self.concerns(self._labels()):
                warnings.warn(concern, FitWarning, stacklevel=4)

    def _coefficients(self, labels: list[Label]) -> dict[str, Any]:
        estimate = np.append(self.intercept_, self.coef_)
        errors = estimate * np.nan if self.standard_errors_ is None else self.standard_errors_
        notes = [Term(fate).name.lower() if fate else "" for fate in self.fates_]
        return coefficient_tests(self._name_terms(labels), estimate, errors, self.freedom_) | {
            "note": notes
        }

    def _labels(self) -> list[Label]:
        return [
            Label(name, [str(code) for code in range(levels)])
            for name, levels in zip(self._column_names(), self.levels_, strict=True)
        ]

    def _name_terms(self, labels: list[Label]) -> list[str]:
        terms = ["intercept"]
        for label, count in zip(labels, self.levels_, strict=True):
            terms += [f"{label.name} = {level}" for level in label.levels[:count]] or [label.name]
        return terms

    def _terms_that_are(self, fate: Term, labels: list[Label]) -> list[str]:
        return list(compress(self._name_terms(labels), self.fates_ == fate))

    def _is_sound(self) -> bool:
        levels = self.levels_
        return (
            levels.dtype == np.int64
            and levels.shape == (self.n_features_in_,)
            and bool(np.all((levels >= 0) & (levels <= MOST_CATEGORIES)))
            and self.coef_.size == np.maximum(levels, 1).sum()
            and np.size(self.intercept_) == 1
            and self.coef_.dtype == np.float64
            and bool(np.isfinite(self.coef_).all())
        )
