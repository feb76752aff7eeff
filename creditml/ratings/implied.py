"""The two lists that an analyst takes away: implied ratings, and ratings that look wrong."""

import numpy as np
import polars as pl

from creditml.backtest.engine import Results
from creditml.backtest.pipeline import Pipeline
from creditml.data.values import to_labels
from creditml.errors import listing
from creditml.features.categories import BLANK, Categories
from creditml.features.encoder import Column
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.models.nearest import Index
from creditml.models.svm.machines import SVC
from creditml.ratings.grading import rate
from creditml.ratings.issuers import Issuers
from creditml.ratings.scales import DEFAULT, spell


def implied_table(issuers: Issuers, champion: Pipeline, svm: Pipeline, peers: int) -> pl.DataFrame:
    """One row for each unrated row, from the final fits."""
    keys, columns = issuers.unrated
    rows, machine = np.arange(len(keys)), svm.estimator
    assert isinstance(machine, SVC)
    probability = champion.predict(columns, rows)
    notches = rate(champion, columns, rows, probability)
    places = svm.encoder.transform(columns, rows)
    margins = machine.margins(places)
    implied = {
        "p_investment_grade": probability,
        "implied_rating": spell(notches, issuers.scale),
        "implied_notch": notches,
        "distance_to_margin": margins * machine.margin_ / 2 if machine.norm_ else margins * np.nan,
        "inside_margin": np.abs(margins) < 1,
        "blank_features": np.sum([_is_blank(column) for column in columns.values()], axis=0),
    }
    frame = pl.DataFrame(implied, nan_to_null=True)
    return pl.concat([keys, frame, _peers(issuers, svm, places, peers)], how="horizontal")


def disagreements_table(
    issuers: Issuers, results: Results, probability: Floats, implied: Ints
) -> pl.DataFrame:
    """Issuers whose latest rating is on the other side from its out-of-sample prediction.

    The predictions follow `results.tested`. The plainest cases come first, one for an issuer.
    A default is a fact and no opinion, so it is never listed.
    """
    tested, dates = results.tested, issuers.sample.dates
    notches, sound = issuers.notches[tested], issuers.sample.target[tested] > 0
    listed = (sound != (probability >= 0.5)) & issuers.is_latest()[tested] & (notches != DEFAULT)
    places = np.flatnonzero(listed)
    places = places[np.argsort(-np.abs(probability[places] - 0.5), kind="stable")]
    places = places[np.sort(np.unique(issuers.issuer[tested[places]], return_index=True)[1])]
    rows = tested[places]
    dated = {} if dates is None else {"date": pl.Series(dates[rows]).cast(pl.Date)}
    found = {
        "kind": pl.Series(["rising star", "fallen angel"])[sound[places].astype(np.int64)],
        "rating": spell(notches[places], issuers.scale),
        "implied_rating": spell(implied[places], issuers.scale),
        "p_investment_grade": probability[places],
    }
    return pl.concat([issuers.keys[rows], pl.DataFrame(dated | found)], how="horizontal")


def blank_feature_notes(issuers: Issuers) -> list[str]:
    """Features that the backtest could lean on, and that no row to be rated has."""
    keys, columns = issuers.unrated
    lacking = [
        name
        for name, column in columns.items()
        if _is_blank(column).all() and _is_blank(issuers.sample.columns[name]).mean() < 0.5
    ]
    if keys.is_empty() or not lacking:
        return []
    return [
        f"No unrated row has a value of {listing(lacking)}, which most rated rows have. So the "
        "implied ratings rest on less than the backtest measured. Fill in or remove each feature."
    ]


def _peers(issuers: Issuers, svm: Pipeline, places: Floats, count: int) -> pl.DataFrame:
    """The nearest other issuers in the SVM's columns, each at its latest rating."""
    latest, keys, asking = np.flatnonzero(issuers.is_latest()), issuers.keys, issuers.unrated.keys
    stock = np.sort(latest[np.unique(issuers.issuer[latest], return_index=True)[1]])
    count = min(count, len(stock) - 1)
    distances, found = np.empty((0, count + 1)), np.empty((0, count + 1), np.int64)
    if len(places):
        index = Index(svm.encoder.transform(issuers.sample.columns, stock))
        distances, found = index.nearest(places, count + 1)
    found, kept = stock[found], np.ones(found.shape, bool)
    if "issuer" in keys:
        own, theirs = (to_labels(frame["issuer"]).to_numpy() for frame in (asking, keys))
        kept = theirs[found] != own[:, None]
    kept &= np.cumsum(kept, axis=1) <= count
    found = found[kept]
    called = next(key for key in ("name", "issuer", "id", "row") if key in keys)
    flat = pl.DataFrame(
        {
            "peers": keys[called].gather(found).cast(pl.String),
            "peer_rows": keys["row"].gather(found),
            "peer_ratings": spell(issuers.notches[found], issuers.scale),
            "peer_distances": distances[kept],
        }
    )
    asker = pl.Series("asker", np.nonzero(kept)[0])
    return flat.group_by(asker, maintain_order=True).agg(pl.all()).drop("asker")


def _is_blank(column: Column) -> Flags:
    if isinstance(column, Categories):
        return np.array([label == BLANK for label in column.labels], bool)[column.codes]
    return np.isnan(column)
