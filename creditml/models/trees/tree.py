"""One decision tree (CART), which a person can read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.kernels.arrays import Floats
from creditml.kernels.cart import PARENT, RISK, ROWS, VALUE, WEIGHT
from creditml.models.base import Label
from creditml.models.kind import Kind, Parameters, Size
from creditml.models.trees.cart import Cart, MeanClassifier, MeanRegressor
from creditml.models.trees.drawing import tree_svg
from creditml.models.trees.grown import Grown, weakest_links
from creditml.models.trees.rules import NODE_FIELDS, Table, node_table, tree_text


class PruningPath(NamedTuple):
    ccp_alphas: Floats  # From each of these on, pruning leaves a smaller tree.
    impurities: Floats  # That tree's mean impurity.


@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTree(Cart):
    """One tree, with its rules as a table, as text and as a drawing."""

    stored: ClassVar[tuple[str, ...]] = (*Cart.stored, "nodes_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        grown = self._grow(X, y, sample_weight)
        numbers, measures = grown.numbers, grown.measures
        with np.errstate(over="ignore"):
            impurity = measures[:, RISK] / measures[:, WEIGHT] * np.square(grown.target_unit)
        self.nodes_: Floats = np.column_stack(
            [
                numbers[:, PARENT],
                numbers[:, ROWS],
                measures[:, WEIGHT] * grown.weight_unit,
                measures[:, VALUE] * grown.target_unit,
                np.nan_to_num(impurity),
            ]
        )
        tree, gains = grown.flat()
        self._keep(tree, gains[0])
        return self

    def cost_complexity_pruning_path(
        self, X: Any, y: Any, sample_weight: Any = None
    ) -> PruningPath:
        """The values of `ccp_alpha` at which the tree for these rows loses a branch."""
        grown = self.with_params(ccp_alpha=0.0)._grow(X, y, sample_weight)
        alphas, gains, _ = np.array([(0, 0, 0), *weakest_links(grown)[1]], float).T
        root = grown.measures[0, RISK] / grown.measures[0, WEIGHT]
        impurities = np.maximum(root - gains.sum() + np.cumsum(gains), 0)
        return PruningPath(alphas * grown.target_unit**2, impurities * grown.target_unit**2)

    def get_n_leaves(self) -> int:
        self._require_fit()
        return self.leaf_values_.shape[1]

    def get_depth(self) -> int:
        return max(self._table(None)["depth"])

    def export_text(self, feature_names: Sequence[str | Label] | None = None) -> str:
        """The rules, one node to a line, indented by depth."""
        return tree_text(self._table(feature_names))

    def export_svg(
        self, feature_names: Sequence[str | Label] | None = None, max_depth: int = 5
    ) -> str:
        """A drawing of the nodes down to `max_depth`."""
        return tree_svg(self._table(feature_names), max_depth)

    def explain(self, labels: list[Label]) -> dict[str, dict[str, Any]]:
        return super().explain(labels) | {"tree": self._table(labels)}

    def _grow(self, X: Any, y: Any, sample_weight: Any) -> Grown:
        rows = self.training_rows(X, y, sample_weight)
        grower = self._grower(self._bin([rows]), rows.target)
        random = np.random.default_rng(self.random_state)
        return grower.grow(rows.weight, random.integers(2**63))

    def _table(self, names: Sequence[str | Label] | None) -> Table:
        self._require_fit()
        names = self._column_names() if names is None else names
        if len(names) != self.n_features_in_:
            raise CreditmlError(
                f"There are {len(names)} feature names, but X has {self.n_features_in_} columns."
            )
        labels = [name if isinstance(name, Label) else Label(str(name)) for name in names]
        for column in [] if self.categorical_features is None else self.categorical_features:
            codes = range(np.isfinite(self.edges_[column]).sum())
            levels = labels[column].levels or [str(code) for code in codes]
            labels[column] = labels[column]._replace(levels=levels)
        return node_table(self.nodes_, self.moves_, self.edges_, labels)

    def _is_sound(self) -> bool:
        if not super()._is_sound():
            return False
        return self.nodes_.shape == (2 * self.leaf_values_.shape[1] - 1, len(NODE_FIELDS))


@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTreeClassifier(DecisionTree, MeanClassifier):
    """Splits by "gini" or by "entropy" in bits. Cart and TreeModel describe the parameters."""

    stored = (*DecisionTree.stored, "classes_")


@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTreeRegressor(DecisionTree, MeanRegressor):
    """Splits by squared error. Cart and TreeModel describe the parameters."""

    criterion: str = "squared_error"


def _suited_settings(size: Size, given: Parameters) -> Parameters:
    """A tree that fits on a page, with no leaf so small that it shows a borrower."""
    least = int(np.clip(size.rows / 200, 10, 1000))
    return {"max_depth": 6, "min_samples_leaf": least, "smoothing": 20.0}


def _search(size: Size) -> dict[str, list[Any]]:
    """Splits must gain this many times what one degree of freedom of noise does."""
    impurity = size.spread**2 * (2 if size.events < size.rows else 1)
    return {"ccp_alpha": [float(f"{times * impurity / size.rows:.2g}") for times in (32, 16, 8, 2)]}


KIND = Kind(
    {"binary": DecisionTreeClassifier, "continuous": DecisionTreeRegressor},
    settings=_suited_settings,
    search=_search,
    opacity=1,
)
