"""Nearest neighbours, SMOTE and support vector machines.

Columns are standardised. Our SVMs are timed with their probabilities and without; the peers learn
none. SMOTE's quality is the test AUC of a logit on its rows.
"""

import faiss
import numpy as np
import sklearnex.neighbors
import sklearnex.svm
from imblearn.over_sampling import SMOTE
from sklearn import neighbors, svm

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, auc_of
from creditml.models import LogisticRegression
from creditml.models.neighbors import KNeighborsClassifier
from creditml.models.smote import smote
from creditml.models.svm.linear import LinearSVC
from creditml.models.svm.machines import SVC


def contests(scale):
    yield _neighbours(Shape(100_000, 40, 0.2).scaled(scale), target=3)
    yield _neighbours(Shape(5_000, 20, 0.1).scaled(scale), target=None)
    yield _smote(Shape(300_000, 30, 0.08).scaled(scale), target=2)
    yield _smote(Shape(5_000, 20, 0.1).scaled(scale), target=None)
    yield from _kernel_machine(Shape(20_000, 40, 0.2).scaled(scale), target=2)
    yield from _kernel_machine(Shape(2_000, 25, 0.4).scaled(scale), target=None)
    yield _linear_machine(Shape(300_000, 40, 0.1).scaled(scale), target=2)
    yield _linear_machine(Shape(5_000, 20, 0.1).scaled(scale), target=None)


def _split(shape, tests):
    (features, bad), (new, new_bad) = simulate(shape), simulate(shape._replace(rows=tests), 1)
    mean, deviation = features.mean(axis=0), features.std(axis=0)
    return (features - mean) / deviation, bad, (new - mean) / deviation, new_bad


def _neighbours(shape, target):
    features, bad, new, new_bad = _split(shape, shape.rows // 5)
    count = round(shape.rows**0.5)
    models = {
        OURS: KNeighborsClassifier(),
        "intelex": sklearnex.neighbors.KNeighborsClassifier(count, algorithm="brute", n_jobs=-1),
    }
    if shape.rows <= 20_000:
        models["scikit-learn"] = neighbors.KNeighborsClassifier(count, algorithm="brute")
    index = faiss.IndexFlatL2(shape.columns)
    index.add(features.astype(np.float32))

    def predicting(model):
        model.fit(features, bad)
        return lambda rows=new: model.predict_proba(rows)[:, 1]

    sides = {name: predicting(model) for name, model in models.items()}
    sides["FAISS"] = lambda rows=new: bad[index.search(rows.astype(np.float32), count)[1]].mean(1)
    work = f"KNN predict, {len(new):,} on {shape}, K {count}"
    return Contest(
        work, target, sides, auc_of(new_bad), lambda: [side(new[:50]) for side in sides.values()]
    )


def _smote(shape, target):
    features, bad, new, new_bad = _split(shape, 20_000)
    sides = {
        OURS: lambda: smote(features, bad, np.ones(len(bad)))[:2],
        "imbalanced-learn": lambda: SMOTE(random_state=0).fit_resample(features, bad),
    }
    quality = auc_of(new_bad, lambda rows: LogisticRegression().fit(*rows).forecast(new))
    return Contest(f"SMOTE, {shape}", target, sides, quality)


def _kernel_machine(shape, target):
    features, bad, new, new_bad = _split(shape, shape.rows)
    models = {
        OURS: SVC(),
        f"{OURS}, no probabilities": SVC(probability=False),
        "intelex": sklearnex.svm.SVC(cache_size=2000),
    }
    if shape.rows <= 5_000:
        models["libsvm"] = svm.SVC()

    def warm_up():
        for model in models.values():
            model.fit(features[:500], bad[:500]).decision_function(new[:50])

    quality = auc_of(new_bad, lambda model: model.decision_function(new))
    yield Contest(f"RBF SVM fit, {shape}", target, _fits(models, features, bad), quality, warm_up)
    del models[f"{OURS}, no probabilities"]
    sides = {name: lambda one=one: one.decision_function(new) for name, one in models.items()}
    yield Contest(f"RBF SVM predict, {len(new):,}", target, sides, auc_of(new_bad))


def _linear_machine(shape, target):
    features, bad, new, new_bad = _split(shape, 20_000)
    models = {
        OURS: LinearSVC(),
        f"{OURS}, no probabilities": LinearSVC(probability=False),
        "liblinear": svm.LinearSVC(dual=False),
    }
    quality = auc_of(new_bad, lambda model: model.decision_function(new))
    return Contest(f"Linear SVM fit, {shape}", target, _fits(models, features, bad), quality)


def _fits(models, features, bad):
    return {name: lambda one=one: one.fit(features, bad) for name, one in models.items()}
