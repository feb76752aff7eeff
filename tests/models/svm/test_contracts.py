import pytest
from sklearn.metrics import roc_auc_score

from creditml.models.svm.linear import LinearSVC
from creditml.models.svm.machines import SVC, SVR
from tests.models.contract import DEGENERATE, Contract

WEIGHTS = "check_sample_weight_equivalence_on_dense_data"
REFUSED = {
    "blank column": "NaN or infinity, first in row 0 of column 4",
    "one value of 1e300": "Column 0 of X holds 1e.300",
    "one infinity": "NaN or infinity, first in row 0 of column 0",
}
CLASSIFIER_CHECKS = {
    WEIGHTS: "The folds for Platt's map part the repeats of a row.",
    "check_class_weight_classifiers": "Labels follow probabilities, which keep the base rate.",
}


class TestSvc(Contract):
    model, grid, refused, failed_checks = SVC(), {"C": [0.1, 1]}, REFUSED, CLASSIFIER_CHECKS
    threaded = ({"class_weight": "balanced"}, {"class_weight": "balanced", "max_samples": 1000})
    threaded_rows = 4_000


class TestSvr(Contract):
    model, grid, refused, threaded_rows = SVR(), {"C": [0.1, 1]}, REFUSED, 4_000
    failed_checks = {WEIGHTS: "gamma is from the unweighted variance, and tol is loose."}

    @pytest.mark.parametrize("case", DEGENERATE)
    def test_degenerate_input_gives_a_right_result_or_names_the_cause(self, estimator, case):
        """Its loss aims near the median, so the mean forecast need not be the target's."""
        features, target, least_auc = DEGENERATE[case]
        if case in self.refused:
            super().test_degenerate_input_gives_a_right_result_or_names_the_cause(estimator, case)
        else:
            forecast = estimator.fit(features, target).forecast(features)
            assert roc_auc_score(target, forecast) >= least_auc


class TestLinearSvc(Contract):
    model, grid, refused = LinearSVC(), {"C": [0.001, 1]}, REFUSED
    failed_checks, threaded_rows = CLASSIFIER_CHECKS, 40_000
    flat = {"values near 1e-200": "Any useful coefficient would be penalised out of existence."}
