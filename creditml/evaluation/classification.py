"""How well a cut-off, or a whole ranking, parts events from the rest."""

import numpy as np

from creditml.evaluation.ranking import Ranking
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


def separation(ranking: Ranking, target: Floats, weight: Floats) -> dict[str, float]:
    """KS, average precision, and the lift in the highest tenth. Both classes must be present."""
    events, others = ranking.below(weight * target), ranking.below(weight * (1 - target))
    rows = events + others
    precision = ratio(events[-1] - events[:-1], rows[-1] - rows[:-1])
    return {
        "ks": float(np.abs(events / events[-1] - others / others[-1]).max()),
        "average_precision": float(np.nansum(precision * np.diff(events)) / events[-1]),
        "lift": 10 * (1 - float(np.interp(0.9 * rows[-1], rows, events) / events[-1])),
    }
