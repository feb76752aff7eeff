"""Ratings, as the run sees them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from creditml.backtest.domain import Assessment
from creditml.backtest.engine import Results, Track, run_backtest
from creditml.backtest.leakage.audit import Audit
from creditml.backtest.recipe import Recipe
from creditml.backtest.sample import Sample
from creditml.backtest.table import Table
from creditml.backtest.task import Task
from creditml.evaluation.splitters import Split
from creditml.kernels.arrays import Ints
from creditml.ratings.assessment import ready_to_rate, tested_tables
from creditml.ratings.implied import blank_feature_notes, implied_table
from creditml.ratings.issuers import Issuers, read_issuers
from creditml.ratings.leakage import audit_ratings, leakage_notes
from creditml.ratings.picture import margin_tables
from creditml.scenario.model_entry import ModelEntry
from creditml.scenario.ratings import RatingScenario
from creditml.scenario.sections import Inner

_MANY_RATINGS, _MANY_OF_A_CLASS, _SHARE = 10_000, 1_000, 0.2


class _RatingTask(Task):
    def inner_splits(self, sample: Sample, rows: Ints, inner: Inner, seed: int) -> list[Split]:
        """An SVM's time grows with the square of its rows, so one held share serves sooner."""
        size = self.size(sample, rows)
        many = size.rows >= _MANY_RATINGS and size.events >= _MANY_OF_A_CLASS
        return super().inner_splits(sample, rows, _SHARE if many and inner is None else inner, seed)


RATINGS = _RatingTask(
    "ratings", "binary", class_names=("ratings below investment grade", "investment-grade ratings")
)


def default_models() -> list[ModelEntry]:
    """Searches are short: a few hundred issuers cannot tell many settings apart."""
    graded: dict[str, dict[str, Any]] = {
        "forest": {"min_samples_leaf": 5},
        "boosting": {"categories": "one_hot", "splitter": "random", "max_leaf_nodes": 31},
        "neural_net": {"categories": "one_hot"},
    }
    return [
        _svm(ordinal=False),
        _svm(ordinal=True),
        ModelEntry(kind="logistic", name="logistic"),
        *(ModelEntry(kind=kind, name=kind, ordinal=True, **keys) for kind, keys in graded.items()),
        ModelEntry(kind="blend", name="blend"),
    ]


def _svm(ordinal: bool) -> ModelEntry:
    if ordinal:
        return ModelEntry(kind="svm", name="ordinal_svm", ordinal=True)
    return ModelEntry(kind="svm", name="svm", search={"C": [0.3, 0.6, 1.2]})


@dataclass(frozen=True)
class RatingBook:
    scenario: RatingScenario
    issuers: Issuers
    audit: Audit
    task: Task = RATINGS

    @property
    def sample(self) -> Sample:
        return self.issuers.sample

    def assess(self, results: Results, champion: str) -> Assessment:
        scenario, issuers, sample = self.scenario, self.issuers, self.sample
        ordinal, svm = self._track(results, ordinal=True), self._track(results, ordinal=False)
        pipelines = {
            name: ready_to_rate(
                results.tracks[name].final.pipeline, ordinal.final.pipeline, issuers
            )
            for name in results.models
        }
        tables = tested_tables(issuers, results, ordinal, champion, bool(scenario.data.weight))
        tables |= margin_tables(sample, scenario.ratings.axes, scenario.seed)
        tables["implied_ratings"] = implied_table(
            issuers, pipelines[champion], svm.final.pipeline, scenario.ratings.peers
        )
        tested = results.tested_once
        counts = {
            "tested_events": int(np.count_nonzero(sample.target[tested])),
            "tested_issuers": len(np.unique(issuers.issuer[tested])),
            "unrated": len(issuers.unrated.keys),
        }
        notes = leakage_notes(self.audit, tables["metrics"]) + blank_feature_notes(issuers)
        return Assessment(tables, pipelines, notes, counts, {"scale": issuers.scale})

    def _track(self, results: Results, ordinal: bool) -> Track:
        """The scenario's first SVM of that sort. If it lists none, the default one is run aside."""
        scenario, sample = self.scenario, self.sample
        for entry in scenario.models:
            if entry.kind == "svm" and bool(entry.ordinal) == ordinal:
                return results.tracks[entry.name]
        features = scenario.data.features or list(sample.schema.features)
        data, entry = scenario.data.model_copy(update={"features": features}), _svm(ordinal)
        recipe = Recipe.of(entry, self.task, data, sample.schema, scenario.seed)
        periods = results.planned if ordinal else []  # The margin needs only the final fit.
        aside = run_backtest(sample, periods, [recipe], scenario.backtest.inner, lambda done: None)
        return aside.tracks[entry.name]


def prepare(scenario: RatingScenario, table: Table) -> RatingBook:
    issuers = read_issuers(scenario, table)
    return RatingBook(scenario, issuers, audit_ratings(scenario, table, issuers.sample))
