"""Gradient-boosted trees on byte bins."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Flags, Floats
from creditml.kernels.boosting import Outcomes
from creditml.kernels.grower import Rules
from creditml.kernels.losses import LogLoss, Loss, SquaredLoss
from creditml.kernels.predictor import MOST_LEAVES, Trees
from creditml.kernels.threads import spans
from creditml.models.attribution import Means, Scale
from creditml.models.base import Classifier, Regressor, Rows
from creditml.models.inputs import Bounds, Choices
from creditml.models.kind import Kind, Parameters, Size
from creditml.models.odds import logistic
from creditml.models.stopping import set_rows_aside
from creditml.models.trees.base import ROUNDS, ROWS_FOR_ONE_SETTING, TreeModel, unit_of
from creditml.models.trees.booster import Booster
from creditml.models.trees.flat import join_trees
from creditml.models.trees.monotone import Constraints, check_constraints, directions_of

_BATCH = 10  # Trees between two looks at the validation loss.
_ROWS_TO_SAMPLE = 250_000  # On fewer, sampling costs about 0.001 of AUC.
_SAMPLED_SHARE = 0.4  # Of the commoner class, at first. A thinner sample costs accuracy.
_STEEPEST_SAMPLED = 0.5
_LEAST_HESSIAN = 1e-3  # In any leaf, so that its step is bounded even with no `l2`.
_AMPLE_HESSIAN = 1.0
_HEADROOM = 4  # How far residuals may grow before their sums overflow.


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoosting(TreeModel):
    """Adds trees, grown best leaf first, that each take a Newton step on the loss.

    `l2` is added to each leaf's summed Hessian. `max_features` is the share of columns tried at a
    split, and `subsample` each row's chance of taking part in a tree. `monotonic_cst` has 1 for a
    column that may only raise the forecast, -1 for one that may only lower it, and 0 otherwise: as
    a list, or by a frame's column names. Blanks are not constrained.

    With `early_stopping`, `n_estimators` is the most trees. Growth stops once `n_iter_no_change`
    trees have not lowered the loss on `validation_fraction` of the rows, and the best trees stay.

    Fitted attributes:
        n_estimators_: The number of trees kept.
        validation_loss_: The mean validation loss after each tree that was grown.
    """

    n_estimators: int = 100
    learning_rate: float = 0.1
    max_leaf_nodes: int = 31
    min_samples_leaf: int = 20
    l2: float = 1.0
    max_features: float = 1.0
    subsample: float = 1.0
    monotonic_cst: Constraints = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 20

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        **TreeModel.bounds,
        "n_estimators": ROUNDS,
        "learning_rate": Bounds(0, 1, above=True),
        "max_leaf_nodes": Bounds(2, MOST_LEAVES, whole=True),
        "l2": Bounds(0),
        "max_features": Bounds(0, 1, above=True),
        "subsample": Bounds(0, 1, above=True),
        "validation_fraction": Bounds(0, 0.5, above=True),
        "n_iter_no_change": Bounds(1, whole=True),
    }
    stored: ClassVar[tuple[str, ...]] = (*TreeModel.stored, "baseline_")
    rounds_parameter = "n_estimators"
    _loss: ClassVar[Loss]

    def check_parameters(self) -> None:
        super().check_parameters()
        check_constraints(self.monotonic_cst)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """Fit. `validation` is (X, y) or (X, y, weights), in place of `validation_fraction`.

        With `validation`, every tree that was grown stays, and the caller may `keep_rounds`.
        """
        parts = [self.training_rows(X, y, sample_weight)]
        random = np.random.default_rng(self.random_state)
        if validation is not None:
            parts.append(self._more_rows(*validation))
        elif self.early_stopping:
            binary, seed = isinstance(self, Classifier), int(random.integers(2**32))
            parts = [*set_rows_aside(parts[0], self.validation_fraction, binary, seed)]
        self._grow(parts, random)
        if self.early_stopping and validation is None:
            self.keep_rounds(int(self.validation_loss_.argmin()) + 1)
        return self

    @property
    def n_estimators_(self) -> int:
        return len(self.leaf_values_)

    def keep_rounds(self, count: int) -> None:
        """Drop the trees after the first `count`."""
        moves, starts, values, covers = self._trees
        starts = starts[: count + 1]
        trees = Trees(moves[: starts[-1]], starts, values[:count], covers[:count])
        self._keep(trees, self._gains[:count].sum(axis=0))

    def _parts(self, features: Floats, means: Means) -> tuple[Floats, float]:
        parts, expected = super()._parts(features, means)
        return parts, expected + self.baseline_

    def _is_sound(self) -> bool:
        return super()._is_sound() and isinstance(self.baseline_, float)

    def _grow(self, parts: list[Rows], random: np.random.Generator) -> None:
        data, count = self._bin(parts), len(parts[0].target)
        unit = unit_of(parts[0].target)
        targets = np.concatenate([part.target for part in parts]) / unit
        weights = np.concatenate([part.weight for part in parts])
        start = self._best_constant(targets[:count], weights[:count])
        outcomes = Outcomes(targets, weights, np.full(len(targets), start))
        booster = Booster(self._loss, data, outcomes, self.max_leaf_nodes)
        training = Outcomes(*(array[:count] for array in outcomes))
        rules = self._first_rules(training)
        batches, gains, losses = [], [], np.empty(0)
        for first, last in spans(self.n_estimators, _BATCH):
            salts = random.integers(2**63, size=last - first)
            trees, batch_gains, batch_losses = booster.grow(
                rules, salts, self._sample(len(salts), random)
            )
            batches.append(trees._replace(values=trees.values * unit))
            step = rules.hessian_scale / rules.gradient_scale  # A scale's square could underflow.
            gains.append(batch_gains * step / rules.gradient_scale)
            losses = np.append(losses, batch_losses)
            rules = self._next_rules(rules, training)
            if self.early_stopping and last - 1 - losses.argmin() >= self.n_iter_no_change:
                break
        self.baseline_: float = start * unit
        self.validation_loss_: Floats = np.empty(0)
        if len(parts) > 1:
            self.validation_loss_ = losses / parts[1].weight.sum() * unit * unit
        self._gains: Floats = np.concatenate(gains)
        self._keep(join_trees(batches), self._gains.sum(axis=0))

    def _rules(
        self, training: Outcomes, mean_slope: float, dispersion: float, sampling_slope: float
    ) -> Rules:
        """`mean_slope` bounds the mean size of the rows' slopes."""
        names, rows, total = self._column_names(), len(training.weight), training.weight.sum()
        directions = directions_of(self.monotonic_cst, names, self.categorical_features)
        curvature = max(self._loss.largest_curvature, sampling_slope)  # Of a reweighted row.
        # The scales fill 32 bits, with room for every row's rounding.
        return Rules(
            most_depth=int(self.max_depth or MOST_LEAVES),
            least_rows=int(self.min_samples_leaf),
            least_hessian=_LEAST_HESSIAN,
            l2=float(self.l2),
            learning_rate=float(self.learning_rate),
            directions=np.array(directions, np.float64),
            random_cuts=self.splitter == "random",
            subsample=float(self.subsample),
            dispersion=dispersion,
            sampling_slope=sampling_slope,
            gradient_scale=(2**31 - 2 - rows) / (total * mean_slope),
            hessian_scale=(2**32 - 2 - rows) / (total * curvature),
        )

    def _sample(self, rounds: int, random: np.random.Generator) -> Flags:
        """The columns that each split of each round may try."""
        allowed = np.zeros((rounds, self.max_leaf_nodes, self.n_features_in_), bool)
        allowed[..., : int(np.ceil(self.max_features * self.n_features_in_))] = True
        return allowed if self.max_features == 1 else random.permuted(allowed, axis=2)

    def _best_constant(self, target: Floats, weight: Floats) -> float:
        raise NotImplementedError

    def _first_rules(self, training: Outcomes) -> Rules:
        raise NotImplementedError

    def _next_rules(self, rules: Rules, training: Outcomes) -> Rules:
        return rules


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingClassifier(GradientBoosting, Classifier):
    """Boosting on the log loss. GradientBoosting and TreeModel describe the parameters.

    A leaf needs a Hessian of 1, or that of `min_samples_leaf` average rows before the first tree
    if that is less. So late trees do not split off rows that are already fitted, and a small group
    can still be split off where events are rare.

    From 250,000 rows, `gradient_sampling` grows each tree on every row whose probability is off by
    t or more, and on a reweighted sample of the rest. t is 2.5 times the rarer class's share, and
    at most 0.5. Sums stay unbiased, and for a calibrated model their variance grows by at most t.
    """

    gradient_sampling: bool = True

    stored = (*GradientBoosting.stored, "classes_")
    _loss = LogLoss()

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class."""
        return self._summed(X) + self.baseline_

    def score_scale(self) -> Scale:
        return Scale("log-odds", self.decision_function, logistic)

    def _best_constant(self, target: Floats, weight: Floats) -> float:
        return float(np.log(np.sum(weight * target) / np.sum(weight * (1 - target))))

    def _first_rules(self, training: Outcomes) -> Rules:
        sampled = self.gradient_sampling and len(training.target) >= _ROWS_TO_SAMPLE
        rate = float(np.average(training.target, weights=training.weight))
        slope = min(_STEEPEST_SAMPLED, min(rate, 1 - rate) / _SAMPLED_SHARE)
        sampling_slope = slope if sampled else 0.0
        rules = self._rules(training, self._loss.largest_slope, 1.0, sampling_slope)
        row_weight = training.weight.sum() / np.count_nonzero(training.weight)
        least = (self.min_samples_leaf - 0.5) * rate * (1 - rate) * row_weight
        return rules._replace(least_hessian=float(np.clip(least, _LEAST_HESSIAN, _AMPLE_HESSIAN)))


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingRegressor(GradientBoosting, Regressor):
    """Boosting on squared error, where `l2` is added to each leaf's weight.

    GradientBoosting and TreeModel describe the parameters.
    """

    _loss = SquaredLoss()

    def forecast(self, X: Any) -> Floats:
        return self._summed(X) + self.baseline_

    def _best_constant(self, target: Floats, weight: Floats) -> float:
        return float(np.average(target, weights=weight))

    def _first_rules(self, training: Outcomes) -> Rules:
        """Slopes have no bound, so their scale follows the residuals that are left."""
        squares = np.average((training.scores - training.target) ** 2, weights=training.weight)
        variance = max(float(squares), 1e-30)
        rules = self._rules(training, _HEADROOM * 2 * variance**0.5, 2 * variance, 0.0)
        return rules._replace(l2=rules.l2 * self._loss.largest_curvature)

    def _next_rules(self, rules: Rules, training: Outcomes) -> Rules:
        following = self._first_rules(training)
        if not following.dispersion < _HEADROOM**2 * rules.dispersion:
            raise CreditmlError(
                f"Boosting diverged with learning_rate = {self.learning_rate} and subsample = "
                f"{self.subsample}. Lower the first, or raise the second."
            )
        return following


def _few_leaves(size: Size) -> int:
    return int(np.clip(round(0.7 * size.events ** (1 / 3)), 3, 31))


def _suited_settings(size: Size, given: Parameters) -> Parameters:
    """Few events call for small trees, short steps and strong shrinkage."""
    leaves, large = _few_leaves(size), size.rows >= ROWS_FOR_ONE_SETTING
    settings: Parameters = {
        "max_leaf_nodes": leaves,
        "learning_rate": 0.05 if size.events < 10_000 else 0.1,
        "l2": 10.0,
        "max_features": 0.3,
    }
    if "n_estimators" in given or not given.get("early_stopping", True):
        return settings
    settings |= {"early_stopping": True, "n_estimators": 2000}
    if large:
        return settings
    settings["n_iter_no_change"] = 30
    if given.get("max_leaf_nodes", leaves) > 2 * leaves:  # These win only where outcomes are sharp.
        return settings | {"l2": 1.0}
    if given.get("splitter") == "random":  # The cuts vary enough.
        settings["max_features"] = 1.0
    return settings | {"subsample": 0.6}


def _search(size: Size) -> dict[str, list[Any]]:
    """Size cannot tell whether outcomes are noisy or sharp, nor whether effects are smooth."""
    if size.rows >= ROWS_FOR_ONE_SETTING:
        return {}
    leaves = _few_leaves(size)
    return {"max_leaf_nodes": [leaves, max(31, 3 * leaves)], "splitter": ["best", "random"]}


KIND = Kind(
    {"binary": GradientBoostingClassifier, "continuous": GradientBoostingRegressor},
    settings=_suited_settings,
    search=_search,
    opacity=3,
)
