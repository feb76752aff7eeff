"""A ratings job as an analyst would script it on scikit-learn. It writes no report.

Usage: ratings.py SCENARIO OUT. The models' settings, the folds and the inner split are the
scenario's. Folds run side by side, one to a core.
"""

import pickle
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GroupKFold, GroupShuffleSplit
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer
from sklearn.svm import SVC, SVR

path, out = map(Path, sys.argv[1:])
scenario = tomllib.loads(path.read_text())
svm, ordinal, logit = scenario["models"]
table = pd.read_parquet(path.parent / scenario["data"]["path"])
rated, unrated = table[table.notch > 0].reset_index(names="row"), table[table.notch == 0]
ratios = [name for name in scenario["data"]["features"] if name != "sector"]
rated["actual"], rated["grade"] = (rated.notch <= 10).astype(int), 10.5 - rated.notch


def fit(rows):
    ranks = make_pipeline(QuantileTransformer(n_quantiles=256), SimpleImputer(add_indicator=True))
    encoder = make_column_transformer((ranks, ratios), (OneHotEncoder(), ["sector"]))
    X, most = encoder.fit_transform(rows), svm["max_samples"]
    few = np.random.default_rng(0).permutation(len(rows))[:most]
    machine = SVR(C=ordinal["C"], epsilon=ordinal["epsilon"], tol=ordinal["tol"])
    return encoder, {
        "svm": SVC(C=svm["C"], class_weight="balanced").fit(X[few], rows.actual.iloc[few]),
        "ordinal_svm": machine.fit(X[few], rows.grade.iloc[few]),
        "logistic": LogisticRegression(C=1 / (2 * logit["l2"] * len(rows))).fit(X, rows.actual),
    }


def scores(fitted, rows):
    X = fitted[0].transform(rows)
    return {
        name: getattr(one, "decision_function", one.predict)(X) for name, one in fitted[1].items()
    }


def period(train, test):
    """Calibrate on inner predictions, refit, and predict."""
    inner = scenario["backtest"]["inner"]
    splitter = (
        GroupKFold(inner) if inner > 1 else GroupShuffleSplit(1, test_size=inner, random_state=0)
    )
    splits = list(splitter.split(train, groups=train.issuer))
    held = pd.concat(pd.DataFrame(scores(fit(train.iloc[a]), train.iloc[b])) for a, b in splits)
    actual = np.concatenate([train.actual.iloc[b] for _, b in splits])
    maps = {name: LogisticRegression(C=100).fit(held[[name]].to_numpy(), actual) for name in held}
    fitted = fit(train)
    raw = scores(fitted, test)
    implied = np.clip(np.rint(10.5 - raw["ordinal_svm"]), 1, 22)
    frames = [
        test.assign(
            model=name, prediction=maps[name].predict_proba(one[:, None])[:, 1], implied=implied
        )
        for name, one in raw.items()
    ]
    return pd.concat(frames), fitted, maps


folds = GroupKFold(scenario["backtest"]["folds"], shuffle=True, random_state=0)
jobs = [(rated.iloc[a], rated.iloc[b]) for a, b in folds.split(rated, groups=rated.issuer)]
*tested, (implied, fitted, maps) = Parallel(-1, prefer="threads")(
    delayed(period)(*job) for job in [*jobs, (rated, unrated)]
)
predictions = pd.concat(frame for frame, _, _ in tested)
for name, own in predictions.groupby("model"):
    print(name, roc_auc_score(own.actual, own.prediction), log_loss(own.actual, own.prediction))
latest = rated.drop_duplicates("issuer", keep="last")
index = NearestNeighbors(n_neighbors=3).fit(fitted[0].transform(latest))
peers = latest.issuer.to_numpy()[index.kneighbors(fitted[0].transform(unrated))[1]]
out.mkdir(exist_ok=True)
predictions[["row", "model", "actual", "prediction", "implied"]].to_parquet(
    out / "predictions.parquet"
)
implied[implied.model == "ordinal_svm"].assign(peers=list(peers)).to_parquet(
    out / "implied.parquet"
)
(out / "model.pickle").write_bytes(pickle.dumps((fitted, maps)))
