"""Nearest neighbours, SMOTE, support vector machines and calibration.

Columns are standardised. An SVM with probabilities faces peers that calibrate theirs on five folds.
On the large shapes those take too long, so there it faces the peers' bare fits. SMOTE's quality is
the test AUC of a logit on its rows.
"""

from functools import partial

import faiss
import numpy as np
import sklearnex.neighbors
import sklearnex.svm
from imblearn.over_sampling import SMOTE
from scipy.special import expit, logit
from sklearn import isotonic, linear_model, neighbors, svm
from sklearn.calibration import CalibratedClassifierCV

from benchmarks.shapes import Shape
from benchmarks.standardised import r2_of, standardised_split
from benchmarks.timing import OURS, Contest, Quality, auc_of
from creditml.models import LogisticRegression
from creditml.models.calibration import fit_calibration
from creditml.models.neighbors import KNeighborsClassifier, KNeighborsRegressor
from creditml.models.smote import smote
from creditml.models.svm.linear import LinearSVC
from creditml.models.svm.machines import SVC, SVR

_SMALL = 5_000  # Rows on which the slower peers run too.


def contests(scale):
    for contest, shape in [
        (partial(_neighbours, target=3), Shape(100_000, 40, 0.2)),
        (_neighbours, Shape(5_000, 20, 0.1)),
        (_neighbours, Shape(1_000, 20, 0.1)),
        (_neighbours, Shape(30_000, 5, 0.01)),
        (_neighbours, Shape(10_000, 500, 0.1)),
        (partial(_neighbours, continuous=True), Shape(20_000, 20, 0.5)),
        (_smote, Shape(300_000, 30, 0.08)),
        (_smote, Shape(5_000, 20, 0.1)),
        (_kernel_machine, Shape(20_000, 40, 0.2)),
        (_kernel_machine, Shape(2_000, 25, 0.4)),
        (_kernel_machine, Shape(1_000, 500, 0.2)),
        (_kernel_regression, Shape(10_000, 20, 0.5)),
        (_kernel_regression, Shape(1_000, 5, 0.5)),
        (_linear_machine, Shape(300_000, 40, 0.1)),
        (_linear_machine, Shape(5_000, 20, 0.1)),
        (_calibration, Shape(1_000_000, 1, 0.05)),
        (_calibration, Shape(5_000, 1, 0.05)),
    ]:
        yield from contest(shape.scaled(scale))


def one_thread(scale):
    yield from _neighbours(Shape(30_000, 40, 0.2).scaled(scale), target=3)
    yield from _kernel_machine(Shape(8_000, 40, 0.2).scaled(scale))


def _size(shape):
    return f"{shape.rows:,} x {shape.columns}"


def _neighbours(shape, target=2, continuous=False):
    features, outcome, new, new_outcome = standardised_split(
        shape, max(shape.rows // 5, 1000), continuous
    )
    count, ours = (
        round(shape.rows**0.5),
        KNeighborsRegressor if continuous else KNeighborsClassifier,
    )
    twin = partial(getattr(neighbors, ours.__name__), count, n_jobs=-1)
    intelex = getattr(sklearnex.neighbors, ours.__name__)
    models = {OURS: ours(), "intelex": intelex(count, algorithm="brute", n_jobs=-1)}
    if shape.rows <= _SMALL:
        models["scikit-learn"] = twin(algorithm="brute")
    if shape.columns < 10:
        models["scikit-learn's k-d tree"] = twin(algorithm="kd_tree")
    index = faiss.IndexFlatL2(shape.columns)
    index.add(features.astype(np.float32))

    def predicting(model):
        model.fit(features, outcome)
        return model.predict if continuous else lambda rows: model.predict_proba(rows)[:, 1]

    predictors = {name: predicting(model) for name, model in models.items()}
    predictors["FAISS"] = lambda rows: outcome[index.search(rows, count)[1]].mean(axis=1)
    yield Contest(
        f"KNN regressor predict, {len(new):,} on {_size(shape)}, K {count}"
        if continuous
        else f"KNN predict, {len(new):,} on {shape}, K {count}",
        target,
        {name: partial(predict, new) for name, predict in predictors.items()},
        (r2_of if continuous else auc_of)(new_outcome),
        lambda: [predict(new[:50]) for predict in predictors.values()],
    )


def _smote(shape):
    features, bad, new, new_bad = standardised_split(shape, 20_000)
    sides = {
        OURS: lambda: smote(features, bad, np.ones(len(bad)))[:2],
        "imbalanced-learn": lambda: SMOTE(random_state=0).fit_resample(features, bad),
    }
    quality = auc_of(new_bad, lambda rows: LogisticRegression().fit(*rows).forecast(new))
    yield Contest(f"SMOTE, {shape}", 2, sides, quality)


def _kernel_peers(shape, name):
    peers = {"intelex": getattr(sklearnex.svm, name)(cache_size=2000)}
    return peers | ({"libsvm": getattr(svm, name)()} if shape.rows <= _SMALL else {})


def _kernel_machine(shape):
    *_, new, new_bad = book = tuple(standardised_split(shape, shape.rows))
    ours, peers = SVC(probability=False), _kernel_peers(shape, "SVC")
    yield from _machine_fits(f"RBF SVM fit, {shape}", ours, peers, *book)
    models = {OURS: ours, **peers}
    sides = {name: partial(model.decision_function, new) for name, model in models.items()}
    yield Contest(f"RBF SVM predict, {_size(shape)}", 2, sides, auc_of(new_bad))


def _kernel_regression(shape):
    features, outcome, new, new_outcome = standardised_split(shape, 2_000, continuous=True)
    models = {OURS: SVR(), **_kernel_peers(shape, "SVR")}
    quality = r2_of(new_outcome, lambda model: model.predict(new))
    yield _fits(f"RBF SVR fit, {_size(shape)}", models, features, outcome, quality)


def _linear_machine(shape):
    ours, peers = LinearSVC(probability=False), {"liblinear": svm.LinearSVC(dual=False)}
    yield from _machine_fits(
        f"Linear SVM fit, {shape}", ours, peers, *standardised_split(shape, 20_000)
    )


def _machine_fits(work, bare, peers, features, bad, new, new_bad):
    full, quality = bare.with_params(probability=True), auc_of(new_bad, partial(_ranking, new))
    if len(features) > _SMALL:
        models = {OURS: bare, f"{OURS}, with probabilities that the peer lacks": full, **peers}
        yield _fits(work, models, features, bad, quality)
        return
    yield _fits(work, {OURS: bare, **peers}, features, bad, quality)
    models = {OURS: full} | {
        f"{name}, calibrated": CalibratedClassifierCV(peer, ensemble=False)
        for name, peer in peers.items()
    }
    yield _fits(f"{work}, with probabilities", models, features, bad, quality)


def _ranking(rows, model):
    calibrated = isinstance(model, CalibratedClassifierCV)
    return model.predict_proba(rows)[:, 1] if calibrated else model.decision_function(rows)


def _fits(work, models, features, outcome, quality):
    sides = {name: partial(model.fit, features, outcome) for name, model in models.items()}

    def warm_up():
        for model in models.values():
            model.fit(features[:500], outcome[:500])

    return Contest(work, 2, sides, quality, warm_up)


def _calibration(shape):
    """Fit on overconfident probabilities, and map as many others."""
    random = np.random.default_rng(0)
    truth = logit(shape.bad_rate) + random.normal(size=(2, shape.rows))
    (bad, new_bad), (given, new) = (
        (random.random(truth.shape) < expit(truth)) * 1.0,
        expit(2 * truth),
    )

    def platt():
        line = linear_model.LogisticRegression(C=np.inf).fit(logit(given)[:, None], bad)
        return line.predict_proba(logit(new)[:, None])[:, 1]

    def steps():
        return isotonic.IsotonicRegression(out_of_bounds="clip").fit(given, bad).predict(new)

    def ours(method):
        return fit_calibration(method, given, bad, np.ones(shape.rows))(new)

    quality = Quality(lambda result: np.mean((result - new_bad) ** 2), "Brier {:.5f}", False, 1e-4)
    for method, theirs in [("platt", platt), ("isotonic", steps)]:
        sides = {OURS: partial(ours, method), "scikit-learn": theirs}
        yield Contest(f"{method.title()} calibration, {shape.rows:,}", 2, sides, quality)
