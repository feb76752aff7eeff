import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from creditml.models import GradientBoostingClassifier, LogisticRegression, Rebalanced
from creditml.models.base import Rows
from creditml.models.imbalance import with_class_weights
from tests.models.contract import Contract
from tests.models.simulated import simulated_book


def rare(rows, seed):
    """About 2% bad."""
    X, y = simulated_book(rows, seed=seed)
    return X, y * (np.random.default_rng(seed + 9).random(rows) < 0.09)


def test_class_weights_balance_the_classes_and_keep_the_total():
    X, y = rare(1000, 0)
    weight = with_class_weights(Rows(X, y, np.full(1000, 3.0))).weight
    assert [weight[y == side].sum() for side in (0, 1)] == pytest.approx([1500, 1500])


@pytest.mark.parametrize("method", ["weights", "smote"])
@pytest.mark.parametrize(
    "model",
    [LogisticRegression(), GradientBoostingClassifier(n_estimators=30, max_leaf_nodes=4)],
    ids=repr,
)
def test_a_two_per_cent_book_keeps_a_mean_pd_of_two_per_cent(model, method):
    (X, y), (new, outcomes) = rare(10_000, 0), rare(10_000, 1)
    fitted = Rebalanced(model, method).fit(X, y)
    assert fitted.estimator_.forecast(new).mean() > 0.3
    assert fitted.forecast(new).mean() == pytest.approx(y.mean(), rel=0.1)
    assert roc_auc_score(outcomes, fitted.forecast(new)) > 0.65


class TestContract(Contract):
    model, grid = Rebalanced(LogisticRegression(l2=0.01)), {"estimator__l2": [0.01, 1]}
    threaded_rows = 40_000
    refused = {"blank column": "NaN", "one value of 1e300": "1e.300", "one infinity": "infinity"}
    flat = {"values near 1e-200": "Any useful coefficient would be penalised out of existence."}
    failed_checks = {
        "check_sample_weight_equivalence_on_dense_data": "Copies of a row fall into several folds."
    }
    # A scenario rebalances in the engine, so this class is never in a model file.
    test_a_restored_state_scores_the_same = test_a_state_whose_arrays_disagree_is_refused = None
    test_the_thread_count_changes_no_bit = None


def test_a_pandas_frame_keeps_its_names_and_its_own_blanks():
    X, y = simulated_book(600)
    frame = pd.DataFrame((X * 10).round(), columns=list("abcd")).astype("Int64")
    frame.loc[0, "b"] = pd.NA
    model = GradientBoostingClassifier(n_estimators=5, monotonic_cst={"a": 1})
    assert roc_auc_score(y, Rebalanced(model).fit(frame, y).forecast(frame)) > 0.7
