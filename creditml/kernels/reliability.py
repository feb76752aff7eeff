"""How well probabilities fit 0/1 outcomes: their log losses, and their calibration line."""

from creditml.kernels.arrays import Floats
from creditml.kernels.jit import kernel
from creditml.kernels.maths import chances, log_of_positive

_SMALLEST_PROBABILITY = 1e-15


@kernel()
def fill_log_losses(predictions: Floats, target: Floats, out: Floats) -> None:
    """Overwrite `out` with minus the log of the chance given to each outcome. NaN stays."""
    for row in range(len(out)):
        chance = abs(predictions[row] - (1.0 - target[row]))
        loss = 0.0 - log_of_positive(max(chance, _SMALLEST_PROBABILITY))
        out[row] = loss if chance == chance else chance


@kernel(reorder=True)
def line_sums(
    odds: Floats, target: Floats, weight: Floats, line: Floats, misses: Floats
) -> tuple[float, float, float, float, float]:
    """The gradient and the Hessian's upper triangle of a logit on an intercept and `odds`.

    `misses` is overwritten with the weighted residuals.
    """
    intercept, slope = line[0], line[1]
    missed, missed_odds, curved, curved_odds, curved_square = 0.0, 0.0, 0.0, 0.0, 0.0
    for row in range(len(odds)):
        fitted, rest = chances(intercept + slope * odds[row])
        miss, curve = weight[row] * (target[row] - fitted), weight[row] * fitted * rest
        misses[row] = miss
        missed += miss
        missed_odds += miss * odds[row]
        curved += curve
        curved_odds += curve * odds[row]
        curved_square += curve * odds[row] * odds[row]
    return missed, missed_odds, curved, curved_odds, curved_square
