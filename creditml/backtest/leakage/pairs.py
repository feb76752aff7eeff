"""Two numeric columns that give the outcome away together, as cash received and amount do."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from creditml.backtest.leakage.signs import Sign, Words, find_edge
from creditml.backtest.leakage.tally import Tally
from creditml.evaluation.ranking import Ranking
from creditml.kernels.arrays import Flags, Floats

_IMPLAUSIBLE_AUC = 0.9
_TIMES_FEWER_ERRORS = 2.5  # Than the better column makes alone.
_PARTNERS = 2
_LEAST_CORRELATION, _LEAST_DISTANCE = 0.5, 1.0


class Pair(NamedTuple):
    first: str
    operator: str
    second: str

    def __str__(self) -> str:
        return " ".join(self)

    def combine(self, first: Floats, second: Floats) -> Floats:
        with np.errstate(all="ignore"):
            combined = first / second if self.operator == "/" else first - second
        return np.where(np.isfinite(combined), combined, np.nan)


def likely_pairs(columns: Mapping[str, Floats], event: Flags) -> list[Pair]:
    """The ratios and differences worth trying, so that the work grows in line with the columns.

    A column's partners are those that it moves with most, and those with which a linear
    discriminant on normal scores parts the classes best.
    """
    names = list(columns)
    if len(names) < 2:
        return []
    scores = np.array([_normal_scores(column) for column in columns.values()])
    sides = [scores[:, side] for side in (event, ~event)]
    means = [side.mean(axis=1) for side in sides]
    within = sum(
        side @ side.T / side.shape[1] - np.outer(mean, mean)
        for side, mean in zip(sides, means, strict=True)
    ) / 2 + np.eye(len(names))
    spread = np.sqrt(np.diag(within))
    correlation, apart = within / np.outer(spread, spread), (means[0] - means[1]) / spread
    np.fill_diagonal(correlation, 0)
    squares = np.add.outer(apart**2, apart**2) - 2 * correlation * np.outer(apart, apart)
    distance = np.sqrt(np.abs(squares) / (1 - correlation**2))
    np.fill_diagonal(distance, 0)
    chosen = {
        (min(one, other), max(one, other))
        for merit, least in ((correlation, _LEAST_CORRELATION), (distance, _LEAST_DISTANCE))
        for one in range(len(names))
        for other in np.argsort(-merit[one], kind="stable")[:_PARTNERS]
        if merit[one, other] >= least
    }
    return [Pair(names[a], operator, names[b]) for a, b in sorted(chosen) for operator in "/-"]


def find_pair_sign(pair: Pair, tally: Tally, alone: float, words: Words) -> Sign | None:
    """`tally` is that of the pair combined, and `alone` the AUC of its better column."""
    gain = f"AUC {tally.auc:.3f}, where the better of the two has {alone:.3f} alone"
    if tally.auc_is_clearly_over(max(_IMPLAUSIBLE_AUC, 1 - (1 - alone) / _TIMES_FEWER_ERRORS)):
        return Sign("pair", f"{pair} tells which {words.rows} {words.event} with {gain}")
    edge = find_edge(tally, words) if tally.auc > alone + 0.05 else None
    return Sign("pair", f"{pair} has {gain}; {edge.evidence}") if edge else None


def _normal_scores(column: Floats) -> Floats:
    """In whole numbers, so that their products sum exactly on any number of threads."""
    blank = np.isnan(column)
    ranking = Ranking(np.where(blank, np.inf, column))
    below = ranking.below(~blank * 1.0)
    scores = ndtri((below[:-1] + below[1:] + 1) / (2 * below[-1] + 2))
    return np.where(blank, 0, ranking.to_rows(np.round(100 * scores)))
