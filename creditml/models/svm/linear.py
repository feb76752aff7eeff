"""The linear support vector machine, by Newton's method on its primal problem."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import FitWarning
from creditml.kernels.arrays import Floats, frozen
from creditml.kernels.losses import SquaredHinge
from creditml.models.base import Label
from creditml.models.inputs import Bounds, Choices, group_codes
from creditml.models.linear.design import Design, linear_scores, plain_layout
from creditml.models.svm.margin import MarginClassifier
from creditml.optimize.newton import Solution, minimise


@dataclass(kw_only=True, repr=False, eq=False)
class LinearSVC(MarginClassifier):
    """Minimises `|w|^2 / 2 + C * sum(weight * max(0, 1 - side * margin)^2)`, on any number of rows.

    The intercept is free, and `penalty = "l1"` puts `sum(|w|)` for the first term. For the hinge
    loss unsquared, use `SVC(kernel="linear")`, which also explains class weights and probabilities.

    Fitted attributes:
        coef_, intercept_, margin_: The margin's normal (1 x columns), offset and width.
        platt_: The intercept and the slope that turn a margin into log-odds.
        converged_, n_iter_: How Newton's method went.
    """

    C: float = 1.0
    penalty: str = "l2"
    fit_intercept: bool = True
    tol: float = 1e-6
    max_iter: int = 1000

    stored = (*MarginClassifier.stored, "coef_", "intercept_", "converged_")
    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        **MarginClassifier.bounds,
        "C": Bounds(0, above=True),
        "penalty": Choices(("l2", "l1")),
        "tol": Bounds(0, above=True),
        "max_iter": Bounds(1, whole=True),
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit. With `groups`, such as issuers, the folds for Platt's map keep each on one side."""
        features = self._training_matrix(X)
        target, weight = self._outcomes(y, sample_weight, len(features))
        groups = None if groups is None else group_codes(groups, len(features))
        held = self._held_out(target, weight, groups)
        cost, numeric = frozen(weight * self._class_factors(target, weight)), self._levels()
        side = frozen(2 * target - 1)
        design = Design.standardised(features, side, cost, numeric, self.fit_intercept)
        solution = self._solve(design, np.zeros(design.size))
        without = (replace(design, weight=frozen(cost * ~fold)) for fold in held)
        points = [self._solve(rest, solution.estimate).estimate for rest in without]
        if self.probability and not held:
            points = [solution.estimate]
        margins = [linear_scores(features, design.layout, point) for point in points]
        self._fit_platt(held, margins, target, weight)
        estimate = design.as_given(solution.estimate)
        self.intercept_, self.coef_ = estimate[:1], estimate[None, 1:]
        self.norm_ = math.hypot(*estimate[1:])
        self.converged_, self.n_iter_ = solution.converged, len(solution.trace)
        for concern in self.concerns([]):
            warnings.warn(concern, FitWarning, stacklevel=2)
        return self

    def margins(self, X: Any) -> Floats:
        features, layout = self._scoring_matrix(X), plain_layout(self._levels())
        return linear_scores(features, layout, np.append(self.intercept_, self.coef_))

    def concerns(self, labels: list[Label]) -> list[str]:
        return (
            [] if self.converged_ else ["The fit stopped short of tol. Raise max_iter or lower C."]
        )

    def _levels(self) -> np.ndarray:
        return np.zeros(self.n_features_in_, np.int64)

    def _solve(self, design: Design, start: Floats) -> Solution:
        strength = 1 / (self.C * design.weight.sum())  # Against the mean loss.
        l1, l2 = (strength, 0.0) if self.penalty == "l1" else (0.0, strength / 2)
        held = np.arange(design.size) < (not self.fit_intercept)
        newton = partial(
            minimise, partial(design.derivatives, SquaredHinge()), design.penalty(l1, l2),
            held=held, tolerance=self.tol, most_steps=self.max_iter,
        )  # fmt: skip
        solution = newton(start)
        # With few rows inside its margin, a warm start can take sound columns for aliased.
        doubtful = start.any() and (solution.held != held).any()
        return newton(0 * start) if doubtful else solution

    def _is_sound(self) -> bool:
        shapes = self.coef_.shape, self.intercept_.shape
        return super()._is_sound() and shapes == ((1, self.n_features_in_), (1,))
