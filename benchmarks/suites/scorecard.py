"""Scorecard fit, with both sides at their defaults. Quality is the AUC on 50,000 other rows."""

import pandas as pd
from optbinning import BinningProcess
from optbinning import Scorecard as OptBinningScorecard
from sklearn.linear_model import LogisticRegression

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, auc_of
from creditml.kernels.threads import thread_count
from creditml.models.scorecard.estimator import Scorecard

SHAPES = [
    Shape(150_000, 10, 0.07, blank_share=0.2),
    Shape(150_000, 40, 0.05, blank_share=0.1, levels=(4, 7, 15, 50)),
    Shape(5_000, 20, 0.03, blank_share=0.1, levels=(7, 50)),
    Shape(1_000, 5, 0.1),
    Shape(20_000, 10, 0.01, blank_share=0.6, levels=(100, 150, 200, 250)),
]


def contests(scale):
    for shape in SHAPES:
        yield _contest(shape.scaled(scale))


def one_thread(scale):
    yield _contest(SHAPES[0].scaled(scale))


def _contest(shape):
    (features, bad), test = simulate(shape), simulate(shape._replace(rows=50_000), seed=1)
    names = [f"x{column}" for column in range(shape.columns)]
    frame, unseen = (pd.DataFrame(matrix, columns=names) for matrix in (features, test[0]))
    categorical = [names[column] for column in shape.categorical or []]

    def ours():
        return Scorecard(categorical_features=shape.categorical).fit(frame, bad)

    def optbinning(jobs):
        binning = BinningProcess(names, categorical_variables=categorical, n_jobs=jobs)
        return OptBinningScorecard(binning, LogisticRegression()).fit(frame, bad)

    sides = {OURS: ours}
    if thread_count() > 1:
        sides["OptBinning in parallel"] = lambda: optbinning(thread_count())
    if thread_count() == 1 or shape.rows <= 1_000:  # On more rows it always trails the other.
        sides["OptBinning"] = lambda: optbinning(None)
    quality = auc_of(test[1], lambda model: model.predict_proba(unseen)[:, 1])
    return Contest(str(shape), 10, sides, quality, warm_up=ours)
