"""The engine on a continuous target, with inner splits in blocks of time."""

import datetime
from dataclasses import replace

import numpy as np
import pytest

from creditml.backtest import tables
from creditml.backtest.engine import run_backtest
from creditml.backtest.periods import plan_periods, resolve
from creditml.backtest.recipe import Recipe
from creditml.backtest.sample import Sample
from creditml.backtest.task import Task
from creditml.data.schema import Schema
from creditml.errors import CreditmlError
from creditml.models.base import Estimator
from creditml.models.kind import Kind
from creditml.models.kinds import KINDS
from creditml.scenario.model_entry import ModelEntry
from creditml.scenario.sections import Backtest, Data

RETURNS = Task("returns", "continuous", inner_by_time=True)
HORIZON = 30
START = datetime.date(1971, 1, 1)


class Slope(Estimator):
    """A share of the least-squares line through the origin."""

    def __init__(self, *, share=1.0):
        self.share = share

    def fit(self, X, y, sample_weight=None):
        self.slope_ = self.share * (X[:, 0] @ y) / (X[:, 0] @ X[:, 0])
        return self

    def forecast(self, X):
        return self.slope_ * X[:, 0]


@pytest.fixture(autouse=True)
def slope_kind(monkeypatch):
    monkeypatch.setitem(KINDS, "slope", Kind({"continuous": Slope}))


def stocks():
    random, dates = np.random.default_rng(0), np.repeat(np.arange(0, 730, 10), 4)
    signal = random.standard_normal(len(dates))
    return Sample(
        row=np.arange(len(dates)),
        target=2 * signal + random.standard_normal(len(dates)),
        weight=np.ones(len(dates)),
        columns={"signal": signal},
        schema=Schema({"signal": "number"}, {}, {}),
        dates=dates,
        known=dates + HORIZON,
    )


def recipe(sample, **entry):
    return Recipe.of(ModelEntry(**entry), RETURNS, Data(features=["signal"]), sample.schema, 0)


def backtest(sample, inner=None, start=START):
    settings = resolve(Backtest(start=start, step="6mo", inner=inner), "walk_forward", sample)
    recipes = [
        recipe(sample, kind="slope", name="zero", share=0.0),
        recipe(sample, kind="slope", search={"share": [0.3, 1.0, 2.0]}),
    ]
    periods = plan_periods(settings, RETURNS, sample, 0)
    return run_backtest(sample, periods, recipes, inner, lambda done: None)


@pytest.mark.parametrize("inner", [None, 3, 0.25])
def test_the_search_and_the_champion_go_by_squared_error(inner):
    sample = stocks()
    results, signal = backtest(sample, inner), sample.columns["signal"]
    expected = []
    for period in results.periods:
        past = sample.known <= (datetime.date.fromisoformat(period.name) - START).days + 365
        slope = signal[past] @ sample.target[past] / (signal[past] @ signal[past])
        expected.extend(slope * signal[period.test])
    assert results.best_model() == "slope"
    table = tables.predictions_table(results, {}, weighted=False).filter(model="selected")
    assert table["prediction"].to_list() == pytest.approx(expected)
    assert table["actual"].to_list() == list(sample.target[sample.dates >= 365])
    assert tables.periods_table(results)["selected"].to_list() == ["slope", "slope"]
    fit = results.tracks["zero"].final
    assert fit.inner_loss == pytest.approx(np.mean(sample.target[fit.inner_rows] ** 2))


@pytest.mark.parametrize(("inner", "count"), [(None, 5), (3, 3), (0.25, 1)])
def test_no_inner_training_row_overlaps_its_test_block(inner, count):
    sample = stocks()
    splits = RETURNS.inner_splits(sample, sample.row[20:], inner, 0)
    assert len(splits) == count and splits[-1].test[-1] == sample.row[-1]
    for train, test in splits:
        distance = np.abs(sample.dates[20:, None] - sample.dates[test]).min(axis=1)
        assert list(train) == list(sample.row[20:][distance >= HORIZON])


def test_unknown_returns_change_no_forecast():
    sample = stocks()
    scrambled = replace(sample, target=np.where(sample.known > 365, 99.0, sample.target))
    before, after = backtest(sample), backtest(scrambled)
    first, last = (before.parts[period.name] for period in before.periods)
    own, other = (results.tracks["selected"].predictions for results in (before, after))
    assert np.array_equal(own[first], other[first]) and not np.allclose(own[last], other[last])


def test_rows_that_all_overlap_cannot_be_validated_on():
    first = backtest(stocks(), start=datetime.date(1970, 2, 21)).planned[0]
    assert len(first.train) == 12 and "too little time" in first.skipped


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"kind": "logistic"}, "cannot be used for returns"),
        ({"kind": "slope", "calibration": "platt"}, "is for probabilities"),
    ],
)
def test_what_needs_two_classes_is_refused(entry, message):
    with pytest.raises(CreditmlError, match=message):
        recipe(stocks(), **entry)
