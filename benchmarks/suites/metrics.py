"""AUC."""

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.timing import OURS, Contest, distance_from
from creditml.evaluation.metrics import auc
from creditml.evaluation.ranking import Ranking


def contests(scale):
    for rows in (1_000_000, 5_000):
        yield _contest(max(500, round(rows * scale)))


def _contest(rows):
    random = np.random.default_rng(0)
    scores, weight = random.beta(1, 12, rows), np.ones(rows)
    bad = (random.random(rows) < scores) * 1.0
    sides = {
        OURS: lambda: auc(Ranking(scores), bad, weight, influence=False).value,
        "scikit-learn": lambda: roc_auc_score(bad, scores),
    }
    return Contest(f"{rows:,} scores", 5, sides, distance_from(roc_auc_score(bad, scores), 1e-12))
