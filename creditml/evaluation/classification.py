"""How well a cut-off, or a whole ranking, parts events from the rest."""

import numpy as np

from creditml.kernels.arrays import Floats


def ratio(part: Floats, whole: Floats) -> Floats:
    """NaN where the whole is nothing."""
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)


def confusion_rates(
    caught: Floats, missed: Floats, alarms: Floats, clear: Floats
) -> dict[str, Floats]:
    """From true positives, false negatives, false positives and true negatives."""
    total = caught + missed + alarms + clear
    return {
        "accuracy": ratio(caught + clear, total),
        "error_rate": ratio(missed + alarms, total),
        "precision": ratio(caught, caught + alarms),
        "recall": ratio(caught, caught + missed),
        "specificity": ratio(clear, clear + alarms),
        "f1": ratio(2 * caught, 2 * caught + missed + alarms),
    }


def roc_curve(events: Floats, others: Floats, points: int) -> tuple[Floats, Floats]:
    """The false and the true positive rates, at up to `points` cuts spread along the curve.

    It takes each class's weight below each score, as `Ranking.below` gives it.
    """
    false_rate, true_rate = 1 - others[::-1] / others[-1], 1 - events[::-1] / events[-1]
    places = np.searchsorted(false_rate + true_rate, np.linspace(0, 2, points))
    places = np.unique(np.minimum(places, len(others) - 1))
    return false_rate[places], true_rate[places]
