import numpy as np
from scipy.special import expit


def simulated_book(rows, columns=4, seed=0):
    """Normal features, and defaults from a logit on the first two."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    return X, (random.random(rows) < expit(X[:, 0] - X[:, 1] / 2 - 1.5)) * 1.0


def with_codes(X, *counts):
    """X behind a column of category codes for each count. The codes follow X's first columns."""
    codes = [np.floor(expit(X[:, place] * 3) * 97) % count for place, count in enumerate(counts)]
    return np.column_stack([*codes, X])
