"""Kernel support vector machines, for two classes and for a continuous target."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError, FitWarning
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.distances import as_panels
from creditml.kernels.threads import parallel_map, spans
from creditml.models.base import Estimator, Label, Regressor
from creditml.models.inputs import Bounds, Choices, group_codes
from creditml.models.kind import Kind, Parameters, Size
from creditml.models.linear.design import linear_scores, plain_layout, unusable_values
from creditml.models.nearest import center_and_spread, finite
from creditml.models.svm.dual import Solution, Stop, solve
from creditml.models.svm.margin import MarginClassifier
from creditml.models.svm.space import Points, Space

_ROWS_AT_ONCE = 4096
_LARGEST_TARGET = 1e15


@dataclass(kw_only=True, repr=False, eq=False)
class _Machine(Estimator):
    C: float = 1.0
    kernel: str = "rbf"
    gamma: float | str = "scale"
    gamma_factor: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    tol: float = 1e-3
    max_iter: int = -1
    max_samples: int | None = 50_000
    random_state: int | None = 0

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        "C": Bounds(0, above=True),
        "kernel": Choices(("rbf", "linear", "poly")),
        "gamma_factor": Bounds(0, above=True),
        "degree": Bounds(1, 20, whole=True),
        "coef0": Bounds(0),  # Below 0 the polynomial is no inner product.
        "tol": Bounds(1e-12),
        "max_iter": Bounds(-1, whole=True),
        "max_samples": Bounds(10, whole=True, optional=True),
        "random_state": Bounds(0, whole=True, optional=True),
    }
    stored: ClassVar[tuple[str, ...]] = (
        "support_", "support_vectors_", "dual_coef_", "intercept_", "center_", "root_gamma_",
        "rows_given_", "rows_used_", "converged_", "trace_",
    )  # fmt: skip

    def check_parameters(self) -> None:
        super().check_parameters()
        words = isinstance(self.gamma, str)
        (Choices(("scale", "auto")) if words else Bounds(0, above=True)).check("gamma", self.gamma)

    @property
    def coef_(self) -> Floats:
        """For the linear kernel, the weight of each column (1 x columns)."""
        if self.kernel != "linear":
            raise AttributeError("Only the linear kernel has coef_.")
        return np.einsum("ki,ij->kj", self.dual_coef_, self.support_vectors_ - self.center_)

    def explain(self, labels: list[Label]) -> dict[str, dict[str, Any]]:
        steps = np.arange(len(self.trace_))
        return {
            "traces": {"step": steps, "series": "dual objective", "value": self.trace_},
            "support": {"rows": [self.rows_used_], "support_vectors": [len(self.support_)]},
        }

    def concerns(self, labels: list[Label]) -> list[str]:
        concerns = []
        if self.rows_used_ < self.rows_given_:
            concerns.append(
                f"This SVM is an approximation, fitted on a sample of {self.rows_used_:,} of the "
                f"{self.rows_given_:,} rows. Raise max_samples to use more."
            )
        if not self.converged_:
            concerns.append(
                "The fit stopped short of tol. Scale the columns, lower C or raise max_iter."
            )
        return concerns

    def _sample(self, strata: Floats, weight: Floats) -> tuple[Ints, Floats]:
        """The rows to fit on, and weights for them that keep each 0/1 stratum's share."""
        rows, most = np.flatnonzero(weight), self.max_samples or len(weight)
        self.rows_given_, self.rows_used_ = len(rows), min(len(rows), most)
        if len(rows) <= most:
            return rows, weight[rows]
        random, kept = np.random.default_rng(self.random_state), np.zeros(len(weight))
        rarer, commoner = sorted((rows[strata[rows] == side] for side in (0, 1)), key=len)
        few = min(len(rarer), most // 2)
        for members, count in ((rarer, few), (commoner, most - few)):
            if count:
                drawn = random.choice(members, count, replace=False)
                share = weight[members].sum() / weight[drawn].sum() * most / len(rows)
                kept[drawn] = weight[drawn] * share
        return np.flatnonzero(kept), kept[kept > 0]

    def _place(self, features: Floats) -> Points:
        """Learn the kernel's centre and width."""
        center, spread = center_and_spread(features)
        self.center_ = np.zeros_like(center) if self.kernel == "poly" else center
        self.root_gamma_ = 1.0
        if self.kernel != "linear":
            self.root_gamma_ = self._root_gamma(features, spread) * math.sqrt(self.gamma_factor)
        return Points.of(self._space(features), features)

    def _root_gamma(self, features: Floats, spread: float) -> float:
        """The root, since gamma itself overflows for columns in extreme units."""
        if self.gamma != "scale":
            return math.sqrt(1 / features.shape[1] if self.gamma == "auto" else float(self.gamma))
        size = max(features.max(), -features.min()) or 1.0  # It keeps squares from overflowing.
        deviation = float(np.std(np.divide(features, size, order="C")) * size) or 1.0
        if 0 < spread < 1e-7 * deviation:  # The kernel could not tell ordinary rows apart.
            raise unusable_values(features)
        return 1 / deviation / math.sqrt(features.shape[1])

    def _space(self, rows: Floats) -> Space:
        if self.kernel == "rbf":
            return Space.radial(self.center_, self.root_gamma_, rows)
        offset, degree = (self.coef0, self.degree) if self.kernel == "poly" else (0.0, 1)
        return Space.polynomial(self.center_, self.root_gamma_, offset, degree)

    def _stop(self) -> Stop:
        usual = max(10_000_000, 1_000 * self.rows_used_)
        return Stop(float(self.tol), usual if self.max_iter < 0 else int(self.max_iter))

    def _adopt(self, features: Floats, rows: Ints, solution: Solution) -> None:
        support = np.flatnonzero(solution.estimate)
        self.support_ = rows[support]
        self.support_vectors_ = np.ascontiguousarray(features[self.support_])
        self.dual_coef_ = solution.estimate[None, support]
        self.intercept_ = np.array([solution.intercept])
        if self.kernel == "linear":
            self.intercept_ -= np.sum(self.coef_ * self.center_)
        self.converged_, self.trace_ = solution.converged, solution.trace
        self.n_iter_ = solution.steps
        for concern in self.concerns([]):
            warnings.warn(concern, FitWarning, stacklevel=3)

    def _values(self, X: Any) -> Floats:
        features = finite(self._scoring_matrix(X))
        if self.kernel == "linear":
            layout = plain_layout(np.zeros(self.n_features_in_, np.int64))
            return linear_scores(features, layout, np.append(self.intercept_, self.coef_))
        space, values = self._space(self.support_vectors_), np.empty(len(features))
        panels = as_panels(space.placed(self.support_vectors_, "right"))
        coefficients = self.dual_coef_[0].astype(float)

        def fill(span: tuple[int, int]) -> None:
            left = space.placed(features[slice(*span)], "left")
            values[slice(*span)] = space.expand(left, panels, coefficients)

        parallel_map(fill, spans(len(features), _ROWS_AT_ONCE))
        return values + self.intercept_[0]

    def _is_sound(self) -> bool:
        self.check_parameters()
        return (
            super()._is_sound()
            and self.support_vectors_.shape == (len(self.support_), self.n_features_in_)
            and self.dual_coef_.shape == (1, len(self.support_))
            and self.center_.shape == (self.n_features_in_,)
            and self.intercept_.shape == (1,)
        )


@dataclass(kw_only=True, repr=False, eq=False)
class SVC(_Machine, MarginClassifier):
    """Minimises `|w|^2 / 2 + C * sum(weight * max(0, 1 - side * margin))`, the side being -1 or 1.

    `kernel` is "rbf", `exp(-gamma |x - z|^2)`; "poly", `(gamma x'z + coef0)^degree`; or "linear".
    `gamma` is a number, "auto" (1 / columns) or "scale" (that, over the variance of X), and is
    multiplied by `gamma_factor`, which lets a search move around "scale". SMO runs until its gap is
    under `tol`, or for `max_iter` steps (-1: at least ten million). Above `max_samples` rows it
    fits on a sample, which favours the rarer class, and says so.

    `class_weight` is "balanced" or a factor for each class. It moves the margin, and leaves the
    probabilities at the true base rate. Those come from Platt's map of out-of-sample margins, and
    `decision_function` and `predict` follow them. `margins` gives the machine's own values, as does
    `decision_function` when `probability` is false.

    Fitted attributes:
        support_, support_vectors_, dual_coef_, intercept_: The rows of X that define the margin,
            their places in X, and the weights of their kernels (1 x support vectors).
        margin_, coef_: The width of the margin, and for the linear kernel its normal.
        platt_: The intercept and the slope that turn a margin into log-odds.
        converged_, n_iter_, trace_: How SMO went, and the dual objective along the way.
    """

    stored = (*_Machine.stored, *MarginClassifier.stored)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit. With `groups`, such as issuers, the folds for Platt's map keep each on one side."""
        features = finite(self._training_matrix(X))
        target, weight = self._outcomes(y, sample_weight, len(features))
        groups = None if groups is None else group_codes(groups, len(features))
        rows, weight = self._sample(target, weight)
        points, target = self._place(features[rows]), target[rows]
        side, cost = 2 * target - 1, self.C * weight * self._class_factors(target, weight)

        def fit_with(cost: Floats, start: Solution | None = None) -> Solution:
            box = cost * (target - 1), cost * target
            return solve(points, side, box, 0.0, self._stop(), start)

        held = self._held_out(target, weight, None if groups is None else groups[rows])
        fits = parallel_map(lambda fold: fit_with(cost * ~fold), held)
        fits.append(whole := fit_with(cost, fits[0] if fits else None))
        self._fit_platt(held, [fit.fitted + fit.intercept for fit in fits], target, weight)
        self.norm_ = math.sqrt(max(0.0, np.sum(whole.estimate * whole.fitted)))
        self._adopt(features, rows, whole)
        return self

    def margins(self, X: Any) -> Floats:
        return self._values(X)


@dataclass(kw_only=True, repr=False, eq=False)
class SVR(_Machine, Regressor):
    """Minimises `|w|^2 / 2 + C * sum(weight * max(0, |error| - epsilon))`.

    `C`, `epsilon` and `tol` are in the target's units. `SVC` explains the other parameters and the
    fitted attributes.
    """

    epsilon: float = 0.1

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {**_Machine.bounds, "epsilon": Bounds(0)}

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        features = finite(self._training_matrix(X))
        target, weight = self._outcomes(y, sample_weight, len(features))
        if (size := np.abs(target).max()) > _LARGEST_TARGET:
            raise CreditmlError(
                f"y reaches {size:g}, past the limit of {_LARGEST_TARGET:g}. Rescale it."
            )
        rows, weight = self._sample(np.zeros(len(target)), weight)
        points, box = self._place(features[rows]), (-self.C * weight, self.C * weight)
        self._adopt(
            features, rows, solve(points, target[rows], box, float(self.epsilon), self._stop())
        )
        return self

    def forecast(self, X: Any) -> Floats:
        return self._values(X)


def _is_continuous(size: Size) -> bool:
    return size.events == size.rows


def _settings(size: Size, given: Parameters) -> Parameters:
    if not _is_continuous(size):
        # Unweighted, the hinge loss gives up on a rare class and ranks little better than chance.
        return {"class_weight": "balanced", "max_samples": 20_000}
    unit = size.spread or 1.0
    if size.ordinal:  # Agencies differ by a notch or so themselves, so the tube can be wide.
        return {"C": unit / 2, "epsilon": unit / 4, "tol": unit / 300, "max_samples": 20_000}
    return {"C": unit, "epsilon": unit / 10, "tol": max(unit / 1000, 1e-12), "max_samples": 20_000}


def _search(size: Size) -> dict[str, list[Any]]:
    if _is_continuous(size):
        shares = (0.3, 0.6, 1.2) if size.ordinal else (0.01, 0.1, 1)
        return {"C": [float(f"{(size.spread or 1.0) * share:.2g}") for share in shares]}
    if size.rows > 10_000:
        return {"C": [0.3, 2.0]}
    return {"C": [0.5, 2.0], "gamma_factor": [0.3, 1.0, 3.0]}


KIND = Kind(
    {"binary": SVC, "continuous": SVR},
    transform="rank",
    settings=_settings,
    search=_search,
    calibration="logit",
    keeps_rows=True,
)
