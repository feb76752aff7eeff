"""Rounds of gradient boosting: take gradients, grow a tree, add it to the scores."""

from typing import NamedTuple

import numpy as np

from creditml.kernels.arrays import Flags, Floats, Ints, RowList, int64
from creditml.kernels.binning import Binned
from creditml.kernels.grower import Member, Rules, Shared, grow_tree
from creditml.kernels.hashing import uniform_pair
from creditml.kernels.histogram import pack
from creditml.kernels.jit import kernel
from creditml.kernels.losses import Loss, loss_terms
from creditml.kernels.maths import dot
from creditml.kernels.predictor import BLOCK, add_tree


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
        enlisted = total = int64(0)
        for start in range(me.number * BLOCK, training, stride):
            packed = shared.packed[start : start + BLOCK]
            total += _quantise(loss, outcomes, rules, start, rounds.salts[tree], packed)
            enlisted += _enlist(packed, start, me.rows[enlisted:])
        grow_tree(data, rules, rounds.allowed[tree], shared, me, enlisted, total, tree)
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
) -> int:
    """Overwrite `packed`, with 0 for the rows that sit this tree out.

    A row whose slope is under `rules.sampling_slope` takes part with a chance in proportion to its
    slope, and counts for that much more. Rounding is dithered. Both leave every sum unbiased.
    Every row's chance is then multiplied by `rules.subsample`.
    """
    scores, target = outcomes.scores[start:], outcomes.target[start:]
    weight, total = outcomes.weight[start:], 0
    for row in range(len(packed)):
        _, slope, curvature = loss_terms(loss, scores[row], target[row])
        draw, dither = uniform_pair(start + row, salt)
        size = abs(slope)
        stands_for = rules.sampling_slope / size if size < rules.sampling_slope else 1.0
        share = weight[row] * stands_for
        gradient = slope * share * rules.gradient_scale + (dither - 0.5)
        hessian = curvature * share * rules.hessian_scale + (dither - 0.5)
        packed[row] = pack(gradient, hessian) * (draw * stands_for <= rules.subsample)
        total += packed[row]
    return total


@kernel()
def _enlist(packed: Ints, start: int, rows: RowList) -> int:
    """Write the rows that take part into `rows`, and count them."""
    count = np.uint64(0)
    for row in range(len(packed)):
        rows[count] = start + row
        count += np.uint64(packed[row] != 0)
    return int64(count)


@kernel()
def _total_loss(loss: Loss, outcomes: Outcomes, start: int, values: Floats) -> float:
    scores, target = outcomes.scores[start:], outcomes.target[start:]
    for row in range(len(values)):
        values[row] = loss_terms(loss, scores[row], target[row])[0]
    return dot(values, outcomes.weight[start:], len(values))
