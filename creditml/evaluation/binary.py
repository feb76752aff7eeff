"""The metrics of a 0/1 outcome that a backtest reports.

A metric is a function of `Ranked` rows, and a line in one of the two tables at the end.
"""

from collections.abc import Callable
from functools import cached_property

from creditml.evaluation import metrics
from creditml.evaluation.classification import average_precision, ks, lift
from creditml.evaluation.metrics import Interval, Scored
from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Floats


class Ranked:
    """Scored rows, with what several metrics share. Without `limits`, none has an interval."""

    def __init__(self, scored: Scored, limits: bool = True) -> None:
        self.scored, self._limits = scored, limits
        self.predictions, self.target, self.weight, self.groups = scored
        self.ranking = Ranking(self.predictions)
        self.auc = metrics.auc(self.ranking, self.target, self.weight, limits)
        self.log_loss = self.mean(metrics.log_losses(self.predictions, self.target))

    def mean(self, values: Floats) -> metrics.Estimate:
        return metrics.mean(values, self.weight, self._limits)

    def share(self, values: Floats) -> Interval:
        """The mean of values from 0 to 1."""
        return self.mean(values).share_interval(self.groups)

    @cached_property
    def events_below(self) -> Floats:
        """The weight of the events under each distinct score, and last that of all."""
        return self.ranking.below(self.weight * self.target)

    @cached_property
    def others_below(self) -> Floats:
        return self.ranking.below(self.weight * (1 - self.target))

    @cached_property
    def weight_below(self) -> Floats:
        return self.events_below + self.others_below


def auc(rows: Ranked) -> Interval:
    return rows.auc.share_interval(rows.groups) if rows.auc else Interval()


def gini(rows: Ranked) -> Interval:
    return Interval(*(None if end is None else 2 * end - 1 for end in auc(rows)))


def _of_curve(figure: Callable[[Floats, Floats], float]) -> Callable[[Ranked], Interval]:
    return lambda rows: Interval(figure(rows.events_below, rows.others_below))


# For the test and the training rows, in each period and pooled.
METRICS: dict[str, Callable[[Ranked], Interval]] = {
    "auc": auc,
    "log_loss": lambda rows: rows.log_loss.interval(rows.groups, least=0),
    "brier": lambda rows: rows.share(metrics.squared_errors(rows.predictions, rows.target)),
    "mean_pd": lambda rows: rows.share(rows.predictions),
    "default_rate": lambda rows: rows.share(rows.target),
}
# For the pooled test rows alone, if they hold both classes.
POOLED_METRICS: dict[str, Callable[[Ranked], Interval]] = {
    "gini": gini,
    "ks": _of_curve(ks),
    "average_precision": _of_curve(average_precision),
    "lift": _of_curve(lift),
}
