"""AdaBoost: each small tree gives more weight to the rows that the last one got wrong."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from creditml.kernels.arrays import Bytes, Floats
from creditml.kernels.predictor import Trees
from creditml.models.attribution import Scale
from creditml.models.base import Classifier, Regressor
from creditml.models.inputs import Bounds, Choices
from creditml.models.kind import Kind, Parameters, Size
from creditml.models.odds import logistic
from creditml.models.trees.base import ROUNDS, TreeModel
from creditml.models.trees.cart import Cart
from creditml.models.trees.flat import join_trees, leaf_values, score_rows

_LOSSES: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda misses: misses,
    "square": np.square,
    "exponential": lambda misses: -np.expm1(-misses),
}
_LEAST_ERROR = 1e-10  # A tree with no error has a finite say.


class _Round(NamedTuple):
    tree: Trees
    gains: Floats  # Each column's share.
    error: float
    say: float


@dataclass(kw_only=True, eq=False, repr=False)
class AdaBoost(Cart):
    """A tree with weighted error e has the say `learning_rate * ln((1 - e) / e)`.

    Each row's weight is then multiplied by exp(say x its loss). The rounds end early at a tree
    with no error, or one no better than chance. The parameters of Cart describe each tree.

    Fitted attributes:
        estimator_errors_, estimator_weights_: Each tree's error and say.
    """

    n_estimators: int = 50
    learning_rate: float = 1.0

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        **Cart.bounds,
        "n_estimators": ROUNDS,
        "learning_rate": Bounds(0, 2, above=True),
    }
    stored: ClassVar[tuple[str, ...]] = (*TreeModel.stored, "estimator_weights_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows = self.training_rows(X, y, sample_weight)
        data, random = self._bin([rows]), np.random.default_rng(self.random_state)
        grower = self._grower(data, rows.target)
        weight = rows.weight / rows.weight.sum()
        rounds: list[_Round] = []
        for _ in range(self.n_estimators):
            tree, (gains,) = grower.grow(self._drawn(weight, random), random.integers(2**63)).flat()
            tree = self._voting(tree)
            losses = self._losses(leaf_values(tree, data.by_column), rows.target, weight)
            error = float(np.sum(weight * losses))
            if rounds and error >= 0.5 - _LEAST_ERROR:
                break
            say = self.learning_rate * max(np.log((1 - error) / max(error, _LEAST_ERROR)), 0)
            rounds.append(_Round(tree, gains / (gains.sum() or 1), error, say))
            if error <= _LEAST_ERROR:
                break
            weight = weight * np.exp(say * losses)
            weight /= weight.sum()
        trees, shares, errors, says = zip(*rounds, strict=True)
        self.estimator_errors_: Floats = np.array(errors)
        self.estimator_weights_: Floats = np.array(says)
        self._keep(self._weighed(join_trees(trees)), np.dot(says, shares))
        return self

    def _drawn(self, weight: Floats, random: np.random.Generator) -> Floats:
        """The weights that a tree is grown on."""
        return weight

    def _voting(self, tree: Trees) -> Trees:
        """The tree, with its vote in each leaf."""
        return tree

    def _weighed(self, trees: Trees) -> Trees:
        """The trees as they are kept."""
        return trees

    def _losses(self, votes: Floats, target: Floats, weight: Floats) -> Floats:
        """Each row's loss, from 0 to 1."""
        raise NotImplementedError

    def _is_sound(self) -> bool:
        return super()._is_sound() and self.estimator_weights_.shape == (len(self.leaf_values_),)


@dataclass(kw_only=True, eq=False, repr=False)
class AdaBoostClassifier(AdaBoost, Classifier):
    """Discrete AdaBoost. AdaBoost, Cart and TreeModel describe the parameters."""

    max_depth: int | None = 1

    stored = (*AdaBoost.stored, "classes_")

    def decision_function(self, X: Any) -> Floats:
        """The says for the second class less those against it.

        That estimates the log-odds, since the rounds descend the exponential loss of half of it.
        """
        return self._summed(X)

    def score_scale(self) -> Scale:
        return Scale("log-odds", self.decision_function, logistic)

    def _voting(self, tree: Trees) -> Trees:
        return tree._replace(values=np.where(tree.values > 0.5, 1.0, -1.0))

    def _weighed(self, trees: Trees) -> Trees:
        return trees._replace(values=trees.values * self.estimator_weights_[:, None])

    def _losses(self, votes: Floats, target: Floats, weight: Floats) -> Floats:
        return ((votes > 0) != (target > 0)).astype(np.float64)


@dataclass(kw_only=True, eq=False, repr=False)
class AdaBoostRegressor(AdaBoost, Regressor):
    """AdaBoost.R2, which forecasts the trees' median, weighted by their says.

    `loss` is "linear", "square" or "exponential", in a row's miss over the largest miss. With
    `bootstrap`, a tree is grown on rows drawn by their weights, and otherwise on the weights.
    AdaBoost, Cart and TreeModel describe the other parameters.
    """

    criterion: str = "squared_error"
    max_depth: int | None = 3
    loss: str = "linear"
    bootstrap: bool = True

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        **AdaBoost.bounds,
        "loss": Choices(tuple(_LOSSES)),
    }

    def exact_method(self) -> None:
        """A median of trees is no sum of them."""

    def forecast(self, X: Any) -> Floats:
        features, values = self._scoring_matrix(X), self.leaf_values_
        # With each leaf's rank in place of its value, one sort orders both votes and says.
        order = np.argsort(values, axis=None, kind="stable")
        places = np.argsort(order).astype(np.float64)
        ranked = self._trees._replace(values=places.reshape(values.shape))
        says, votes = self.estimator_weights_[order // values.shape[1]], values.ravel()[order]

        def medians(trees: Trees, bins: Bytes) -> Floats:
            ranks = np.empty((bins.shape[1], len(values)), np.int32)
            for tree in range(len(values)):
                ranks[:, tree] = leaf_values(trees, bins, tree)
            ranks.sort(axis=1)
            running = np.cumsum(says[ranks], axis=1)
            middle = np.argmax(running >= running[:, -1:] / 2, axis=1)
            return votes[ranks[np.arange(len(ranks)), middle]]

        return score_rows(medians, ranked, self.edges_, features)

    def _drawn(self, weight: Floats, random: np.random.Generator) -> Floats:
        if not self.bootstrap:
            return weight
        return random.multinomial(len(weight), weight).astype(np.float64)

    def _losses(self, votes: Floats, target: Floats, weight: Floats) -> Floats:
        misses = np.abs(votes - target) * (weight > 0)
        return _LOSSES[self.loss](misses / (misses.max() or 1))


def _suited_settings(size: Size, given: Parameters) -> Parameters:
    binary = size.events < size.rows
    return {"min_samples_leaf": 20, "learning_rate": 0.5 if binary else 0.05}


KIND = Kind(
    {"binary": AdaBoostClassifier, "continuous": AdaBoostRegressor},
    settings=_suited_settings,
    search=lambda size: {"n_estimators": [40, 160]},
    calibration="platt",
    opacity=3,
)
