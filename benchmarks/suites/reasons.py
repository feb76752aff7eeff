"""TreeSHAP, against XGBoost's `pred_contribs` on models of the same size.

Each side explains its own model. The quality is how far the parts are from summing to the score.
"""

import numpy as np
import xgboost

from benchmarks.shapes import Shape, simulate
from benchmarks.timing import OURS, Contest, Quality
from creditml.kernels.threads import thread_count
from creditml.models import GradientBoostingClassifier

SHAPE = Shape(50_000, 32, 0.1, blank_share=0.1)
# Trees, leaves, rows.
SIZES = [(200, 31, 5_000), (200, 31, 100), (300, 8, 5_000), (50, 255, 1_000)]


def contests(scale, sizes=SIZES):
    features, bad = simulate(SHAPE.scaled(scale))
    for trees, leaves, rows in sizes:
        tested = simulate(SHAPE._replace(rows=max(100, int(rows * scale))), seed=1)[0]
        yield _contest(features, bad, tested, trees, leaves)


def one_thread(scale):
    return contests(scale, [(200, 31, 500)])


def _contest(features, bad, tested, trees, leaves):
    ours = GradientBoostingClassifier(n_estimators=trees, max_leaf_nodes=leaves).fit(features, bad)
    settings = {"objective": "binary:logistic", "eta": 0.1, "nthread": thread_count()}
    settings |= {"grow_policy": "lossguide", "max_leaves": leaves, "max_depth": 0}
    peer = xgboost.train(settings, xgboost.QuantileDMatrix(features, bad), trees)
    own_scores = ours.decision_function(tested)
    peer_scores = peer.inplace_predict(tested, predict_type="margin")

    def explain():
        parts, baseline = ours.exact_method().parts(tested, [])
        return parts.sum(axis=0) + baseline - own_scores

    def explain_peer():
        return peer.predict(xgboost.DMatrix(tested), pred_contribs=True).sum(axis=1) - peer_scores

    quality = Quality(lambda gaps: np.abs(gaps).max(), "off {:.0e}", False, 1e-4)
    work = f"TreeSHAP, {trees} trees x {leaves} leaves, {len(tested):,} rows"
    return Contest(work, 2, {OURS: explain, "XGBoost": explain_peer}, quality)
