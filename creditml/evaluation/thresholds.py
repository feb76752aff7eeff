"""The rules that set the cut-off Z. A loan is declined when PD >= Z, and ties are never split."""

import numpy as np

from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Floats


def most_profitable(ranking: Ranking, earnings: Floats) -> float:
    """The Z under which the rows' `earnings` sum highest; of equal ones, the loosest."""
    return ranking.cut(ranking.peak(earnings))


def break_even(margin: Floats | float, lgd: Floats | float) -> Floats:
    """The PD at which a loan is expected to earn nothing. One that can lose nothing gets 1."""
    stake = np.asarray(margin + lgd, np.float64)
    share = np.divide(margin, stake, out=np.ones_like(stake), where=stake > 0)
    return np.where(np.less(margin, 0), 0.0, share)  # It loses money even when repaid.


def approving_share(ranking: Ranking, weight: Floats, share: float) -> float:
    """The Z whose approval rate is nearest to `share`."""
    approved = ranking.below(weight)
    return ranking.cut(int(np.abs(approved - share * approved[-1]).argmin()))


def capping_bad_rate(ranking: Ranking, target: Floats, weight: Floats, cap: float) -> float:
    """The loosest Z that keeps the approved loans' bad rate at or under `cap`."""
    within = ranking.below(weight * target) <= cap * ranking.below(weight) * (1 + 1e-12)
    return ranking.cut(int(np.flatnonzero(within)[-1]))
