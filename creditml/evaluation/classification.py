"""How well a cut-off, or a whole ranking, parts events from the rest.

A ranking comes as `events` and `others`: each class's weight below each score, as `Ranking.below`
gives it. Both classes must be present.
"""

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


def ks(events: Floats, others: Floats) -> float:
    """Kolmogorov and Smirnov's statistic: the widest gap between the classes' distributions."""
    gaps = others * (events[-1] / others[-1]) - events
    return float(max(gaps.max(), -gaps.min()) / events[-1])


def average_precision(events: Floats, others: Floats) -> float:
    caught = events[-1] - events[:-1]
    precision = ratio(caught, others[-1] - others[:-1] + caught)
    return float(np.nansum(precision * np.diff(events)) / events[-1])


def lift(events: Floats, others: Floats) -> float:
    """The event rate of the highest tenth, over that of all."""
    rows = events + others
    return 10 * (1 - float(np.interp(0.9 * rows[-1], rows, events) / events[-1]))


def roc_curve(events: Floats, others: Floats, points: int) -> tuple[Floats, Floats]:
    """The false and the true positive rates, at up to `points` cuts spread along the curve."""
    false_rate, true_rate = 1 - others[::-1] / others[-1], 1 - events[::-1] / events[-1]
    places = np.searchsorted(false_rate + true_rate, np.linspace(0, 2, points))
    places = np.unique(np.minimum(places, len(others) - 1))
    return false_rate[places], true_rate[places]
