"""One grown tree with all its nodes, and cost-complexity pruning."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.cart import GAIN, OWN_LEAF, PARENT
from creditml.kernels.forest import record
from creditml.kernels.predictor import LEAF, NEW_LEAF, Trees


class Grown(NamedTuple):
    """Node 0 is the root. Split s makes leaf s, and the nodes 2s - 1 and 2s."""

    moves: Ints
    numbers: Ints  # A row for each node, with the grower's fields.
    measures: Floats
    columns: int
    target_unit: float  # What 1 in `measures` stands for.
    weight_unit: float

    @property
    def split_nodes(self) -> Ints:
        """The node that each split parted."""
        return self.numbers[1::2, PARENT]

    @property
    def gains(self) -> Floats:
        """Each split's fall in mean impurity, in squares of `target_unit`."""
        return self.measures[self.split_nodes, GAIN]

    def flat(self) -> tuple[Trees, Floats]:
        """The tree as it is kept and scored, and a row of each column's gain."""
        leaves, gains = np.empty((len(self.numbers) // 2 + 1, 2)), np.zeros((1, self.columns))
        record(self.numbers, self.measures, leaves, gains[0])
        values, covers = leaves[:, 0] * self.target_unit, leaves[:, 1] * self.weight_unit
        return Trees(self.moves, np.array([0, len(self.moves)]), values[None], covers[None]), gains


class Branch(NamedTuple):
    """Splits that pruning removes together."""

    alpha: float  # Their gain for each leaf that they add.
    gain: float
    splits: int


def weakest_links(grown: Grown) -> tuple[Floats, list[Branch]]:
    """The alpha at which each split goes, if it is still there, and the branches in that order.

    From the bottom up, a split takes with it the branches below that would have outlasted it.
    """
    parents, gains = grown.split_nodes.tolist(), grown.gains.tolist()
    alphas = np.empty(len(parents))
    below: dict[int, list[Branch]] = {}
    for place in reversed(range(len(parents))):
        branches = sorted(below.pop(2 * place + 1, []) + below.pop(2 * place + 2, []))
        gain, splits = gains[place], 1
        while branches and branches[-1].alpha > gain / splits:
            strongest = branches.pop()
            gain, splits = gain + strongest.gain, splits + strongest.splits
        alphas[place] = gain / splits
        below[parents[place]] = [*branches, Branch(gain / splits, gain, splits)]
    return alphas, below.get(0, [])


def prune(grown: Grown, alpha: float) -> Grown:
    """The smallest subtree with the least `mean impurity + alpha * leaves`."""
    stays = np.ones(len(grown.numbers), bool)
    strong = weakest_links(grown)[0] > alpha
    for place, parent in enumerate(grown.split_nodes.tolist()):
        stays[2 * place + 1 : 2 * place + 3] = stays[parent] and strong[place]
    leaf_stays = stays[::2]
    new_node, new_leaf = np.cumsum(stays) - 1, np.cumsum(leaf_stays) - 1
    moves, numbers = grown.moves[leaf_stays[grown.moves[:, NEW_LEAF]]], grown.numbers[stays]
    moves[:, [LEAF, NEW_LEAF]] = new_leaf[moves[:, [LEAF, NEW_LEAF]]]
    numbers[1:, PARENT] = new_node[numbers[1:, PARENT]]
    numbers[:, OWN_LEAF] = new_leaf[numbers[:, OWN_LEAF]]
    return grown._replace(moves=moves, numbers=numbers, measures=grown.measures[stays])
