"""Rounds of gradient boosting: take gradients, grow a tree, add it to the scores."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.kernels.grower import Binned, Member, Rules, Shared, grow_tree
from creditml.kernels.histogram import pack
from creditml.kernels.jit import kernel
from creditml.kernels.losses import Loss, loss_terms
from creditml.kernels.maths import dot
from creditml.kernels.predictor import BLOCK, add_tree

_GOLDEN = 0x9E3779B9  # Multiples of 2^32 / golden ratio spread evenly over 32 bits.


class Outcomes(NamedTuple):
    """One element for each training row, then for each validation row."""

    target: Floats
    weight: Floats
    scores: Floats


class Rounds(NamedTuple):
    """One call's rounds, and room for their results."""

    first: int
    allowed: Flags  # rounds x leaves x columns
    losses: Floats  # rounds x validation blocks: each block's weighted loss.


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
    """Grow a tree for each round into `me.trees`, updating the scores and the validation losses.

    Blocks of rows are dealt to the members in turn, so a sorted table loads them evenly.
    """
    training, everything = len(data.by_row), len(outcomes.scores)
    stride = me.size * BLOCK
    leaves = me.spare.view(np.uint8)
    for tree in range(len(rounds.allowed)):
        owned = 0
        for start in range(me.number * BLOCK, training, stride):
            stop = min(start + BLOCK, training)
            _quantise(loss, outcomes, rules, start, rounds.first + tree, shared.packed[start:stop])
            rows = me.rows[owned:]
            for row in range(stop - start):
                rows[row] = start + row
            owned += stop - start
        grow_tree(data, rules, rounds.allowed[tree], shared, me, tree)
        for start in range(me.number * BLOCK, training, stride):
            scores = outcomes.scores[start : min(start + BLOCK, training)]
            add_tree(me.trees, tree, data.by_column, start, leaves, scores)
        for start in range(training + me.number * BLOCK, everything, stride):
            scores = outcomes.scores[start : start + BLOCK]
            add_tree(me.trees, tree, data.by_column, start, leaves, scores)
            rounds.losses[tree, (start - training) // BLOCK] = _total_loss(
                loss, outcomes, start, me.spare[: 2 * len(scores)].view(np.float64)
            )


@kernel()
def _quantise(
    loss: Loss, outcomes: Outcomes, rules: Rules, start: int, salt: int, packed: Ints
) -> None:
    """Overwrite `packed`. Rounding is dithered, so that small gradients keep their mean."""
    scores, target = outcomes.scores[start:], outcomes.target[start:]
    weight = outcomes.weight[start:]
    for row in range(len(packed)):
        _, slope, curvature = loss_terms(loss, scores[row], target[row])
        dither = np.uint32((start + row + salt) * _GOLDEN) * 2.0**-32
        gradient = np.floor(slope * weight[row] * rules.gradient_scale + dither)
        hessian = np.floor(curvature * weight[row] * rules.hessian_scale + dither)
        packed[row] = pack(np.int64(gradient), np.int64(hessian))


@kernel()
def _total_loss(loss: Loss, outcomes: Outcomes, start: int, values: Floats) -> float:
    scores, target = outcomes.scores[start:], outcomes.target[start:]
    for row in range(len(values)):
        values[row] = loss_terms(loss, scores[row], target[row])[0]
    return dot(values, outcomes.weight[start:], len(values))
