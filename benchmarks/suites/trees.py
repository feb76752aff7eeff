"""Single trees, bagging, forests and AdaBoost.

Every side has scikit-learn's default settings, and all the cores where it can use them. Ours and
intelex's bin inside the timed fit. Where scikit-learn takes many seconds, intelex stands for it.
"""

from functools import partial

import sklearn.ensemble
import sklearn.tree
import sklearnex.ensemble
from sklearn.base import clone, is_classifier
from sklearn.metrics import r2_score

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, Quality, auc_of
from creditml.models.trees import adaboost, forest, tree

LARGE, MEDIUM, SMALL = Shape(100_000, 40, 0.15), Shape(20_000, 20, 0.15), Shape(4_000, 20, 0.1)
PEER, INTEL = "scikit-learn", "intelex"


def contests(scale):
    scikit, intel, cores = sklearn.ensemble, sklearnex.ensemble, {"n_jobs": -1, "random_state": 0}
    shallow = {"max_depth": 6, "min_samples_leaf": 50}
    forests = {
        OURS: forest.RandomForestClassifier(),
        INTEL: intel.RandomForestClassifier(**cores),
        PEER: scikit.RandomForestClassifier(**cores),
    }
    races = [
        ("Forest of 100", LARGE, 3, {name: forests[name] for name in (OURS, INTEL)}),
        ("Forest of 100", MEDIUM, 3, forests),
        ("Forest of 100", SMALL, 3, forests),
        ("Regression forest of 100", MEDIUM, 3, {
            OURS: forest.RandomForestRegressor(),
            INTEL: intel.RandomForestRegressor(max_features="sqrt", **cores),
        }),
        ("Bagging of 10", MEDIUM, 2, {
            OURS: forest.BaggingClassifier(),
            INTEL: intel.RandomForestClassifier(10, max_features=None, **cores),
            PEER: scikit.BaggingClassifier(**cores),
        }),
        ("Tree of depth 6", LARGE, 2, {
            OURS: tree.DecisionTreeClassifier(**shallow),
            PEER: sklearn.tree.DecisionTreeClassifier(**shallow),
        }),
        ("AdaBoost of 50", MEDIUM, 2, {
            OURS: adaboost.AdaBoostClassifier(),
            PEER: scikit.AdaBoostClassifier(),
        }),
        ("Regression AdaBoost of 50", MEDIUM, 2, {
            OURS: adaboost.AdaBoostRegressor(),
            PEER: scikit.AdaBoostRegressor(random_state=0),
        }),
    ]  # fmt: skip
    for work, shape, predict_target, models in races:
        yield from _fit_then_predict(work, shape.scaled(scale), predict_target, models)


def _fit_then_predict(work, shape, predict_target, models):
    features, target = simulate(shape)
    tested = shape._replace(rows=2 * shape.rows)
    test_features, test_target = simulate(tested, seed=1)
    binary = is_classifier(models[OURS])
    if not binary:  # Linear in one column and not in the rest.
        target, test_target = 3 * target + features[:, 0], 3 * test_target + test_features[:, 0]

    def predict(model):
        return model.predict_proba(test_features)[:, 1] if binary else model.predict(test_features)

    def quality(forecast):
        if binary:
            return auc_of(test_target, forecast)
        return Quality(
            lambda result: r2_score(test_target, forecast(result)), "R2 {:.4f}", True, 2e-3
        )

    def warm_up():
        for model in models.values():
            predict(clone(model).fit(features[:500], target[:500]))

    sides = {name: partial(model.fit, features, target) for name, model in models.items()}
    yield Contest(f"{work}: fit {shape}", 2, sides, quality(predict), warm_up)
    sides = {name: partial(predict, model) for name, model in models.items()}
    yield Contest(f"Predict {tested.rows:,}", predict_target, sides, quality(lambda result: result))
