"""Single trees, bagging, forests and AdaBoost.

Every side has scikit-learn's default settings unless the row names others, and all the cores where
it can use them. Ours and intelex's bin inside the timed fit. Where scikit-learn takes several times
as long, intelex stands for it. A model that draws at random has its quality averaged over several
books: the timed fit's, and others that every side fits untimed, each with a new seed.
"""

from functools import cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import sklearn.ensemble as scikit
import sklearn.tree
import sklearnex.ensemble as intel
from sklearn.base import clone, is_classifier
from sklearn.metrics import r2_score, roc_auc_score

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, Quality
from creditml.models.trees import adaboost, forest, tree

LARGE, MEDIUM, SMALL = Shape(100_000, 40, 0.15), Shape(20_000, 20, 0.15), Shape(4_000, 20, 0.1)
PEER, INTEL = "scikit-learn", "intelex"
CORES = {"n_jobs": -1, "random_state": 0}
SHALLOW = {"max_depth": 6, "min_samples_leaf": 50}
AS_IN_A_RUN = {"n_estimators": 200, "min_samples_leaf": 15, "max_samples": 0.3}
# At a rate of 1 the rounds end after 5 to 13 trees, and R2 moves by 0.08 with the seed.
SHORT_STEPS = {"learning_rate": 0.05, "random_state": 0}


class Race(NamedTuple):
    work: str
    shape: Shape
    books: int
    predict_target: float
    models: dict


def _forests(**settings):
    return {
        OURS: forest.RandomForestClassifier(**settings),
        INTEL: intel.RandomForestClassifier(**settings, **CORES),
    }


def contests(scale):
    races = [
        Race("Forest of 100", LARGE, 3, 3, _forests()),
        Race("Forest of 100", MEDIUM, 5, 3, _forests()),
        Race("Forest of 100", SMALL, 100, 3, _forests()),
        Race("Forest of 200, leaves of 15", Shape(3_000, 500, 0.3), 20, 3, _forests(**AS_IN_A_RUN)),
        Race("Forest of 200, leaves of 15", Shape(20_000, 12, 0.05, 0.3), 1, 3, {
            OURS: forest.RandomForestClassifier(**AS_IN_A_RUN),
            PEER: scikit.RandomForestClassifier(**AS_IN_A_RUN, **CORES),
        }),
        Race("Regression forest of 100", MEDIUM, 2, 3, {
            OURS: forest.RandomForestRegressor(),
            INTEL: intel.RandomForestRegressor(max_features="sqrt", **CORES),
        }),
        Race("Bagging of 10", MEDIUM, 10, 2, {
            OURS: forest.BaggingClassifier(),
            INTEL: intel.RandomForestClassifier(10, max_features=None, **CORES),
        }),
        Race("Tree of depth 6", LARGE, 1, 2, {
            OURS: tree.DecisionTreeClassifier(**SHALLOW),
            PEER: sklearn.tree.DecisionTreeClassifier(**SHALLOW),
        }),
        Race("AdaBoost of 50", MEDIUM, 1, 2, {
            OURS: adaboost.AdaBoostClassifier(),
            PEER: scikit.AdaBoostClassifier(),
        }),
        Race("Regression AdaBoost of 50", MEDIUM, 4, 2, {
            OURS: adaboost.AdaBoostRegressor(),
            PEER: scikit.AdaBoostRegressor(random_state=0),
        }),
        Race("Regression AdaBoost of 50, rate 0.05", MEDIUM, 1, 2, {
            OURS: adaboost.AdaBoostRegressor(**SHORT_STEPS),
            PEER: scikit.AdaBoostRegressor(**SHORT_STEPS),
        }),
    ]  # fmt: skip
    for race in races:
        yield from _fit_then_predict(race, scale)


def one_thread(scale):
    yield from _fit_then_predict(Race("Forest of 100", MEDIUM, 3, 3, _forests()), scale)


def _book(shape, seed, binary):
    """A continuous target is linear in one column and not in the rest."""
    features, bad = simulate(shape, seed)
    return features, bad if binary else 3 * bad + features[:, 0]


def _fit_then_predict(race, scale):
    shape, models, binary = race.shape.scaled(scale), race.models, is_classifier(race.models[OURS])
    features, target = _book(shape, 0, binary)
    test_features, test_target = _book(shape._replace(rows=2 * shape.rows), 1, binary)
    score = partial(roc_auc_score if binary else r2_score, test_target)

    def predict(model):
        return model.predict_proba(test_features)[:, 1] if binary else model.predict(test_features)

    @cache
    def mean_score(name):
        others = (
            clone(models[name]).set_params(random_state=seed).fit(*_book(shape, seed, binary))
            for seed in range(2, race.books + 1)
        )
        return np.mean([score(predict(model)) for model in chain([models[name]], others)])

    def sides(work):
        """A result carries its side's name, since the quality is that of the side's model."""
        return {name: lambda name=name: (work(models[name]), name) for name in models}

    def warm_up():
        for model in models.values():
            predict(clone(model).fit(features[:500], target[:500]))

    show, tolerance = ("AUC {:.4f}", 1e-3) if binary else ("R2 {:.4f}", 2e-3)
    quality = Quality(lambda result: mean_score(result[1]), show, True, tolerance)
    fits = sides(lambda model: model.fit(features, target))
    yield Contest(f"{race.work}: fit {shape}", 2, fits, quality, warm_up)
    yield Contest(f"Predict {len(test_target):,}", race.predict_target, sides(predict), quality)
