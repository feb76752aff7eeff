"""A model kind is its own file and one registry line: this file, and the fixture's one line."""

from dataclasses import dataclass

import numpy as np
import pytest

import creditml
from creditml.jobs.show import describe_model
from creditml.models.base import Classifier
from creditml.models.inputs import Bounds
from creditml.models.kind import Kind
from creditml.models.kinds import KINDS
from tests import books


@dataclass(kw_only=True, repr=False, eq=False)
class NearestMean(Classifier):
    """The log-odds follow the line between the means of the two classes."""

    boldness: float = 1.0

    bounds = {"boldness": Bounds(0, above=True)}
    stored = ("classes_", "line_")

    def fit(self, X, y, sample_weight=None):
        features, bad, weight = self.training_rows(X, y, sample_weight)
        means = [np.average(features, axis=0, weights=weight * side) for side in (bad, 1 - bad)]
        self.line_ = self.boldness * (means[0] - means[1])
        return self

    def decision_function(self, X):
        return sum(self._scoring_matrix(X).T * self.line_[:, None])


KIND = Kind(
    {"binary": NearestMean},
    transform="standard",
    search=lambda size: {"boldness": [0.5, 1.0]},
    calibration="platt",
)


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(KINDS, "nearest_mean", KIND)


def test_a_new_kind_is_tuned_reported_stored_and_explained(registered, tmp_path):
    loans, scenario = books.loans(), books.scenario(models=[{"kind": "nearest_mean"}])
    result = creditml.run(scenario, loans, out=tmp_path / "run")
    pooled = result.metrics.filter(model="nearest_mean", period="all", sample="test", metric="auc")
    assert pooled["value"].item() > 0.7
    assert "boldness" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert "nearest_mean" in str(describe_model(tmp_path / "run/model.cml"))
    scores = creditml.load_model(tmp_path / "run/model.cml").score(loans)
    assert scores.filter(decision="decline")["reason_1"].mode().item() == "signal"
