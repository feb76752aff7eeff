"""Rounds of gradient boosting: take gradients, grow a tree, add it to the scores."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.kernels.binning import Binned
from creditml.kernels.grower import Member, Rules, Shared, grow_tree
from creditml.kernels.hashing import uniform_pair
from creditml.kernels.histogram import pack
from creditml.kernels.jit import kernel
from creditml.kernels.losses import Loss, loss_terms
from creditml.kernels.maths import dot
from creditml.kernels.predictor import BLOCK, Trees, add_tree


class Outcomes(NamedTuple):
    """One element for each training row, then for each validation row."""

    target: Floats
    weight: Floats
    scores: Floats


class Rounds(NamedTuple):
    """One call's rounds, and room for their results."""

    salts: Ints  # A random number for each round.
    allowed: Flags  # rounds x leaves x columns
    losses: Floats  # rounds x validation blocks: each block's weighted loss.
    trees: Trees  # Each member has its own copy of these two.
    gains: Floats  # rounds x columns


@kernel()
def boost(
    loss: Loss,
    data: Binned,
    outcomes: Outcomes,
    rules: Rules,
    rounds: Rounds,
    shared: Shared,
    me: Member,
) -> None:
    """Grow a tree for each round and update the scores and the validation losses."""
    training, everything = len(data.by_row), len(outcomes.scores)
    stride = me.size * BLOCK
    trees, leaves = rounds.trees, me.spare.view(np.uint8)
    for tree in range(len(rounds.allowed)):
        for start in range(me.number * BLOCK, training, stride):
            packed = shared.packed[start : start + BLOCK]
            _quantise(loss, outcomes, rules, start, rounds.salts[tree], packed)
        grow_tree(data, rules, rounds.allowed[tree], shared, me, trees, tree, rounds.gains[tree])
        for start in range(me.number * BLOCK, training, stride):
            scores = outcomes.scores[start : min(start + BLOCK, training)]
            add_tree(trees, tree, data.by_column, start, leaves, scores)
        for start in range(training + me.number * BLOCK, everything, stride):
            scores = outcomes.scores[start : start + BLOCK]
            add_tree(trees, tree, data.by_column, start, leaves, scores)
            rounds.losses[tree, (start - training) // BLOCK] = _total_loss(
                loss, outcomes, start, me.spare[: 2 * len(scores)].view(np.float64)
            )


@kernel()
def _quantise(
    loss: Loss, outcomes: Outcomes, rules: Rules, start: int, salt: int, packed: Ints
) -> None:
    """Overwrite `packed`, with 0 for the rows that sit this tree out.

    A row whose slope is under `rules.sampling_slope` takes part with a chance in proportion to its
    slope, and counts for that much more. Rounding is dithered. Both leave every sum unbiased.
    Every row's chance is then multiplied by `rules.subsample`.
    """
    scores, target = outcomes.scores[start:], outcomes.target[start:]
    weight = outcomes.weight[start:]
    for row in range(len(packed)):
        _, slope, curvature = loss_terms(loss, scores[row], target[row])
        draw, dither = uniform_pair(start + row, salt)
        size = abs(slope)
        stands_for = rules.sampling_slope / size if size < rules.sampling_slope else 1.0
        share = weight[row] * stands_for
        gradient = slope * share * rules.gradient_scale + (dither - 0.5)
        hessian = curvature * share * rules.hessian_scale + (dither - 0.5)
        packed[row] = pack(gradient, hessian) * (draw * stands_for <= rules.subsample)


@kernel()
def _total_loss(loss: Loss, outcomes: Outcomes, start: int, values: Floats) -> float:
    scores, target = outcomes.scores[start:], outcomes.target[start:]
    for row in range(len(values)):
        values[row] = loss_terms(loss, scores[row], target[row])[0]
    return dot(values, outcomes.weight[start:], len(values))
