import numpy as np
from scipy.special import expit


def bent_book(rows, seed):
    """A simulated book with an interaction, telling blanks, and categories in column 3."""
    random = np.random.default_rng(seed)
    features = np.column_stack([random.normal(size=(rows, 3)), random.integers(0, 12, rows)])
    blank = random.random(rows) < 0.15
    score = features[:, 0] * features[:, 1] + 1.5 * blank + (features[:, 3] % 3 == 0) - 2
    features[blank, 2] = np.nan
    return features, (random.random(rows) < expit(score)) * 1.0


def coarse_book(rows, seed=0):
    """Columns with few enough values to get a bin each, a target, a 0/1 target, and weights."""
    random = np.random.default_rng(seed)
    features = random.integers(0, 40, (rows, 4)) / 4
    target = (
        np.sin(features[:, 0]) + features[:, 1] * features[:, 2] / 40 + random.normal(size=rows)
    )
    return features, target, (target > 1.5) * 1.0, random.uniform(0.5, 2, rows)
