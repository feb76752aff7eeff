"""Gradient-boosted trees on byte bins."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.splitters import deal, hold_share
from creditml.kernels.arrays import Flags, Floats, Ints, frozen
from creditml.kernels.binning import BINS
from creditml.kernels.boosting import Outcomes
from creditml.kernels.grower import Rules
from creditml.kernels.losses import LogLoss
from creditml.kernels.predictor import BLOCK, COLUMN, MOST_LEAVES, NEW_LEAF, Trees, add_trees
from creditml.kernels.threads import parallel_map, spans
from creditml.models.base import Classifier, Label, Rows
from creditml.models.booster import Booster, bin_rows, find_edges, join_trees
from creditml.models.inputs import Bounds, count_levels
from creditml.models.kind import Kind, Parameters, Size

_BATCH = 10  # Trees between two looks at the validation loss.
_ROWS_TO_SAMPLE = 100_000


class GradientBoostingClassifier(Classifier):
    """Adds trees, grown best leaf first, that each take a Newton step on the log loss.

    NaN is a blank, and goes to the side of each split that fits it best. A column in
    `categorical_features` holds codes 0, 1, ..., which are split into two sets. `l2` is added to
    each leaf's summed Hessian. `min_samples_leaf` is judged from a side's share of that sum, so a
    leaf can hold fewer rows. `max_features` is the share of columns tried at a split.

    From 100,000 rows, `gradient_sampling` grows each tree on every row whose probability is off by
    0.25 or more, and on a reweighted sample of the rest. Sums stay unbiased, and for a calibrated
    model their variance grows by at most a quarter.

    With `early_stopping`, `n_estimators` is the most trees. Growth stops once `n_iter_no_change`
    trees have not lowered the loss on `validation_fraction` of the rows, and the best trees stay.

    Fitted attributes:
        n_estimators_: The number of trees kept.
        validation_loss_: The mean validation loss after each tree that was grown.
        feature_importances_: Each column's share of the gain.
    """

    bounds: ClassVar[Mapping[str, Bounds]] = {
        "n_estimators": Bounds(1, 100_000, whole=True),
        "learning_rate": Bounds(0, 1, above=True),
        "max_leaf_nodes": Bounds(2, MOST_LEAVES, whole=True),
        "max_depth": Bounds(1, whole=True, optional=True),
        "min_samples_leaf": Bounds(1, whole=True),
        "l2": Bounds(0),
        "max_features": Bounds(0, 1, above=True),
        "max_bins": Bounds(2, BINS - 1, whole=True),
        "validation_fraction": Bounds(0, 0.5, above=True),
        "n_iter_no_change": Bounds(1, whole=True),
        "random_state": Bounds(0, whole=True, optional=True),
    }
    stored = (
        "baseline_", "edges_", "moves_", "starts_", "leaf_values_", "leaf_covers_", "classes_",
        "feature_importances_",
    )  # fmt: skip
    takes_blanks = True
    rounds_parameter = "n_estimators"
    moves_: Ints
    starts_: Ints
    leaf_values_: Floats
    leaf_covers_: Floats
    validation_loss_: Floats
    _gains: Floats

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        max_leaf_nodes: int = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2: float = 1.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        gradient_sampling: bool = True,
        categorical_features: Sequence[int] | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 20,
        random_state: int | None = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.l2 = l2
        self.max_features = max_features
        self.max_bins = max_bins
        self.gradient_sampling = gradient_sampling
        self.categorical_features = categorical_features
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """Fit. `validation` is (X, y) or (X, y, weights), in place of `validation_fraction`.

        With `validation`, every tree that was grown stays, and the caller may `keep_rounds`.
        """
        features = self._training_matrix(X)
        parts = [Rows(features, *self._outcomes(y, sample_weight, len(features)))]
        levels = count_levels(features, self.categorical_features, blanks=True)
        random = np.random.default_rng(self.random_state)
        if validation is not None:
            parts.append(self._more_rows(*validation))
        elif self.early_stopping:
            parts = self._set_rows_aside(parts[0], int(random.integers(2**32)))
        self.edges_ = find_edges(parts[0], levels, self.max_bins)
        self._grow(self._prepare(parts, levels), parts, random)
        if self.early_stopping and validation is None:
            self.keep_rounds(int(self.validation_loss_.argmin()) + 1)
        return self

    @property
    def n_estimators_(self) -> int:
        return len(self.leaf_values_)

    def keep_rounds(self, count: int) -> None:
        """Drop the trees after the first `count`."""
        self.starts_ = self.starts_[: count + 1]
        self.moves_ = self.moves_[: self.starts_[-1]]
        self.leaf_values_, self.leaf_covers_ = self.leaf_values_[:count], self.leaf_covers_[:count]
        gains = self._gains[:count].sum(axis=0)
        self.feature_importances_ = gains / (gains.sum() or 1)

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class."""
        features = self._scoring_matrix(X)
        scores = np.full(len(features), self.baseline_)
        trees = Trees(self.moves_, self.starts_, self.leaf_values_, self.leaf_covers_)

        def add(span: tuple[int, int]) -> None:
            bins, leaves = np.empty((len(self.edges_), BLOCK), np.uint8), np.empty(BLOCK, np.uint8)
            add_trees(features, span, self.edges_, trees, bins, leaves, scores)

        parallel_map(add, spans(len(features), 4 * BLOCK))
        return scores

    def explain(self, labels: list[Label]) -> dict[str, dict[str, Any]]:
        names = [label.name for label in labels]
        return {"importances": {"feature": names, "gain_share": self.feature_importances_}}

    def _set_rows_aside(self, rows: Rows, seed: int) -> list[Rows]:
        split = hold_share(
            deal(len(rows.target), rows.target, None, seed), self.validation_fraction
        )
        parts = [Rows(*(frozen(array[side]) for array in rows)) for side in split]
        if any(len(np.unique(part.target[part.weight > 0])) < 2 for part in parts):
            raise CreditmlError(
                f"validation_fraction = {self.validation_fraction} leaves one class on a side. "
                "Raise it, or turn early_stopping off."
            )
        return parts

    def _prepare(self, parts: list[Rows], levels: Ints) -> Booster:
        loss, (_, target, weight) = LogLoss(), parts[0]
        events, total = np.sum(weight * target), weight.sum()
        self.baseline_ = float(np.log(events / (total - events)))
        targets, weights = (np.concatenate([part[i] for part in parts]) for i in (1, 2))
        sampled = self.gradient_sampling and len(target) >= _ROWS_TO_SAMPLE
        # The scales fill 32 bits, with room for every row's rounding.
        rules = Rules(
            most_depth=int(self.max_depth or MOST_LEAVES),
            least_rows=int(self.min_samples_leaf),
            l2=float(self.l2),
            learning_rate=float(self.learning_rate),
            sampling_slope=loss.largest_curvature if sampled else 0.0,
            gradient_scale=(2**31 - 2 - len(target)) / (total * loss.largest_slope),
            hessian_scale=(2**32 - 2 - len(target)) / (total * loss.largest_curvature),
        )
        outcomes = Outcomes(targets, weights, np.full(len(targets), self.baseline_))
        data = bin_rows(parts, self.edges_, levels)
        return Booster(loss, data, outcomes, rules, self.max_leaf_nodes)

    def _grow(self, booster: Booster, parts: list[Rows], random: np.random.Generator) -> None:
        batches, gains, losses = [], [], np.empty(0)
        for first, last in spans(self.n_estimators, _BATCH):
            salts = random.integers(2**63, size=last - first)
            trees, batch_gains, batch_losses = booster.grow(salts, self._sample(len(salts), random))
            batches.append(trees)
            gains.append(batch_gains)
            losses = np.append(losses, batch_losses)
            if self.early_stopping and last - 1 - losses.argmin() >= self.n_iter_no_change:
                break
        self.moves_, self.starts_, self.leaf_values_, self.leaf_covers_ = join_trees(batches)
        self.validation_loss_ = losses / parts[1].weight.sum() if len(parts) > 1 else np.empty(0)
        self._gains = np.concatenate(gains)
        self.keep_rounds(len(losses))

    def _sample(self, rounds: int, random: np.random.Generator) -> Flags:
        """The columns that each split of each round may try."""
        allowed = np.zeros((rounds, self.max_leaf_nodes, self.n_features_in_), bool)
        allowed[..., : int(np.ceil(self.max_features * self.n_features_in_))] = True
        return allowed if self.max_features == 1 else random.permuted(allowed, axis=2)

    def _is_sound(self) -> bool:
        moves, starts, values, edges = self.moves_, self.starts_, self.leaf_values_, self.edges_
        return bool(
            moves.dtype == starts.dtype == np.int64
            and values.dtype == edges.dtype == np.float64
            and edges.shape == (self.n_features_in_, BINS)
            and values.ndim == 2
            and values.size > 0
            and starts.shape == (len(values) + 1,)
            and moves.shape == (starts[-1], 5)
            and np.all(np.diff(starts, prepend=0) >= 0)
            and np.all(moves >= 0)
            and np.all(moves[:, COLUMN] < self.n_features_in_)
            and np.all(moves[:, NEW_LEAF] < values.shape[1])
        )


def _suited_settings(size: Size, given: Parameters) -> Parameters:
    """Few events call for small trees, short steps and strong shrinkage."""
    settings: Parameters = {
        "max_leaf_nodes": int(np.clip(np.sqrt(size.events) / 4, 3, 31)),
        "learning_rate": 0.05 if size.events < 10_000 else 0.1,
        "l2": 10.0,
        "max_features": 0.3,
    }
    if "n_estimators" not in given and given.get("early_stopping", True):
        settings |= {"early_stopping": True, "n_estimators": 2000}
    return settings


KIND = Kind({"binary": GradientBoostingClassifier}, settings=_suited_settings)
