import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import rankdata
from sklearn.metrics import log_loss, roc_auc_score

from creditml.errors import CreditmlError
from creditml.evaluation.evidence import Outcomes
from creditml.models.base import Label
from creditml.models.scorecard.estimator import Scorecard
from creditml.models.scorecard.weights import fit_coefficients
from tests.models.contract import Contract
from tests.models.simulated import simulated_book


class TestScorecard(Contract):
    model = Scorecard()
    grid = {"max_bins": [2, 6]}
    threaded = [{"categorical_features": [0]}]
    threaded_rows = 40_000


def awkward_book(rows=8000, seed=0):
    """A 5% book with blanks, a code that is half bad, a valley, categories and a near twin."""
    random = np.random.default_rng(seed)
    debt, age, months = random.normal(size=(3, rows))
    home, coded = random.integers(6, size=rows), random.random(rows) < 0.02
    risk = debt + 0.5 * age**2 - 0.4 * months + np.array([0, 1, 0, -1, 1, 0])[home] - 4.7
    bad = random.random(rows) < np.where(coded, 0.5, expit(risk))
    frame = {
        "debt": np.where(random.random(rows) < 0.3, np.nan, debt),
        "age": age,
        "months": np.where(coded, -9, (months * 10 + 50).round()),
        "home": home,
        "twin": 0.9 * months + 0.44 * random.normal(size=rows),
        "noise": random.normal(size=rows),
    }
    return pd.DataFrame(frame), bad * 1.0


BOOK, BAD = awkward_book()
SETTINGS = {"special_codes": [-9], "categorical_features": [3]}


@pytest.fixture(scope="module")
def model():
    return Scorecard(**SETTINGS).fit(BOOK, BAD)


def bins_of(model, feature):
    return model.summary().to_frame().filter(feature=feature)


def holds(name, values):
    """Which values a bin holds, read from its printed name alone."""
    if name in ("(blank)", "(unseen)"):
        return np.isnan(values) if name == "(blank)" else values > 5
    if name.startswith("code"):
        return values == float(name.removeprefix("code "))
    if name[0].isdigit():
        return np.isin(values, [float(code) for code in name.split(", ")])
    inside = ~np.isnan(values) & (values != -9)
    for part in name.split(", "):
        if part != "any value":
            limit = float(part.split()[-1])
            inside &= values > limit if part.startswith("over") else values <= limit
    return inside


@pytest.mark.parametrize("decimals", [0, 1])
def test_the_printed_table_sums_to_the_score(decimals):
    model = Scorecard(**SETTINGS, decimals=decimals).fit(BOOK, BAD)
    fresh = pd.concat([BOOK, awkward_book(500, seed=1)[0]], ignore_index=True)
    fresh.loc[len(BOOK) :: 50, ["home", "months", "age"]] = [9, np.nan, -9]
    (_, _, base), *bins = model.summary().to_frame().select("feature", "bin", "points").rows()
    printed = str(model.summary()).splitlines()[-len(bins) :]
    total, hits = np.full(len(fresh), base), 0
    for (feature, name, points), line in zip(bins, printed, strict=True):
        assert float(line.split(f"  {name}  ")[1].split()[0]) == points == round(points, decimals)
        inside = holds(name, fresh[feature].to_numpy())
        total, hits = total + points * inside, hits + inside
    assert (hits == 6).all()
    np.testing.assert_allclose(model.points(fresh), total, atol=1e-9)
    by_feature = model.points_by_feature(fresh)
    np.testing.assert_allclose(by_feature.sum(axis=1) + model.base_points_, total, atol=1e-9)


def test_the_tables_figures_follow_their_definitions(model):
    for place, feature in enumerate(BOOK):
        worth = 0
        for row in bins_of(model, feature).drop_nulls("event_rate").iter_rows(named=True):
            bad = BAD[holds(row["bin"], BOOK[feature].to_numpy())]
            goods, bads = (1 - bad).sum() / (1 - BAD).sum(), bad.sum() / BAD.sum()
            assert (row["rows"], row["event_rate"]) == (len(bad), pytest.approx(bad.mean()))
            assert row["weight_of_evidence"] == pytest.approx(np.log(goods / bads), abs=1e-11)
            worth += (goods - bads) * np.log(goods / bads)
        assert model.information_value_[place] == pytest.approx(worth)


def test_a_special_code_has_its_own_bin_and_the_scorer_uses_its_points(model):
    own = bins_of(model, "months").filter(bin="code -9").row(0, named=True)
    assert own["event_rate"] == pytest.approx(0.5, abs=0.08)
    assert own["points"] == bins_of(model, "months")["points"].min()
    coded = BOOK[BOOK["months"] == -9]
    assert set(model.points_by_feature(coded)[:, 2]) == {own["points"]}
    assert model.forecast(coded).mean() == pytest.approx(0.5, abs=0.08)


def test_points_and_pd_rank_loans_alike(model):
    assert (rankdata(-model.points(BOOK)) == rankdata(model.forecast(BOOK))).all()


def test_the_riskier_bin_has_fewer_points(model):
    assert np.count_nonzero(model.coef_) >= 4
    for feature in BOOK.columns[model.coef_ > 0]:
        points = bins_of(model, feature).drop_nulls("event_rate").sort("event_rate")["points"]
        assert (points.diff().drop_nulls() < 0).all()


def test_a_column_that_would_take_the_wrong_sign_gets_no_points():
    random = np.random.default_rng(0)
    first, part = random.normal(size=(2, 8000))
    X = np.column_stack([first, first + part])
    model = Scorecard().fit(X, random.random(8000) < expit(2 * first - 0.5 * X[:, 1] - 2))
    assert model.information_value_[1] > 0.1 and model.coef_[1] == 0 < model.coef_[0]
    assert set(bins_of(model, "x1")["note"]) == {"adds nothing to the others"}


def test_the_base_score_and_pdo_set_the_scale():
    model = Scorecard(**SETTINGS, base_score=500, base_odds=20, pdo=40).fit(BOOK, BAD)
    odds = 1 / model.forecast(BOOK) - 1
    np.testing.assert_allclose(model.points(BOOK), 500 + 40 * np.log2(odds / 20))


def test_a_turn_is_taken_only_where_the_data_calls_for_it_and_the_table_says_so(model):
    assert model.trends_[:4] == ["ascending", "valley", "descending", "by category"]
    assert model.trends_[5] not in ("peak", "valley")
    assert set(bins_of(model, "age")["trend"]) == {"valley"}
    forced = Scorecard(trend={"age": "monotone", 0: "descending"}).fit(BOOK, BAD)
    assert forced.trends_[0] == "flat" and forced.trends_[1] in ("ascending", "descending")


def test_a_monotone_feature_that_is_30_percent_blank_keeps_its_order_and_mean(model):
    probe = BOOK.iloc[[0] * 200].assign(debt=np.linspace(-4, 4, 200))
    rises = np.diff(model.forecast(probe))
    assert rises.min() == 0 < rises.max()
    assert model.forecast(BOOK).mean() == pytest.approx(BAD.mean(), rel=0.005)


def test_weights_give_the_whole_books_mean_pd():
    X, bad = awkward_book(30_000)
    kept = (bad == 1) | (np.arange(len(bad)) % 10 == 0)
    weight = np.where(bad[kept] == 1, 1.0, 10.0)
    model = Scorecard(**SETTINGS).fit(X[kept], bad[kept], weight)
    assert model.forecast(X).mean() == pytest.approx(bad.mean(), rel=0.05)
    scaled = Scorecard(**SETTINGS).fit(X[kept], bad[kept], weight * 1024)
    np.testing.assert_array_equal(scaled.points(X), model.points(X))


def test_categories_are_grouped_by_risk_or_with_their_neighbours(model):
    names = bins_of(model, "home").drop_nulls("event_rate")["bin"]
    safest_first = ", ".join(names).split(", ")
    assert len(names) < 6 and safest_first[0] == "3" and set(safest_first[-2:]) == {"1", "4"}
    ordered = Scorecard(**SETTINGS, ordered_features=["home"], trend="monotone").fit(BOOK, BAD)
    names = bins_of(ordered, "home").drop_nulls("event_rate")["bin"]
    assert len(names) > 1 and ", ".join(names) == "0, 1, 2, 3, 4, 5"


def test_explain_names_the_categories(model):
    labels = [Label(name, list("abcdef") if name == "home" else []) for name in BOOK]
    tables = model.explain(labels)
    assert "d" in pl.DataFrame(tables["scorecard"]).filter(feature="home")["bin"]
    assert tables["information_values"]["feature"] == list(BOOK)


def test_a_handful_of_blanks_is_neutral_and_its_outcomes_are_not_shown():
    X, bad = simulated_book(2000)
    X[np.flatnonzero(bad == 0)[:3], 0] = np.nan
    blank = bins_of(Scorecard().fit(X, bad), "x0").row(-1, named=True)
    assert (blank["rows"], blank["points"], blank["event_rate"]) == (3, 0, None)
    assert blank["note"] == "too few loans to judge"


def test_with_few_defaults_noise_is_kept_out():
    def book(rows, seed):
        random = np.random.default_rng(seed)
        X = np.column_stack([random.integers(50, size=rows), random.normal(size=(rows, 20))])
        return X, random.random(rows) < expit(X[:, 1] - 4)

    train, (X, bad) = book(2000, 0), book(30_000, 1)
    careful, plain = (
        Scorecard(categorical_features=[0], shrinkage=shrinkage).fit(*train).forecast(X)
        for shrinkage in (1, 0)
    )
    assert roc_auc_score(bad, careful) > max(0.69, roc_auc_score(bad, plain) + 0.02)
    assert log_loss(bad, careful) < log_loss(bad, np.full(len(bad), bad.mean()))


def test_without_flexibility_points_are_in_proportion_to_evidence(model):
    rigid = Scorecard(**SETTINGS, flexibility=0).fit(BOOK, BAD)
    table = bins_of(rigid, "debt")
    expected = table["weight_of_evidence"] * rigid.coef_[0] * 20 / np.log(2)
    np.testing.assert_allclose(table["points"], expected, atol=0.05)
    assert log_loss(BAD, model.forecast(BOOK)) < log_loss(BAD, rigid.forecast(BOOK))


def test_the_coefficients_are_those_of_a_bounded_optimiser():
    X, bad = simulated_book(3000)
    evidence, charge = np.ascontiguousarray(-X.T), np.full(4, 0.002)
    found = fit_coefficients(evidence, Outcomes.of(bad, np.ones(3000)), charge, 0.01)

    def objective(point):
        scores, slopes = point[0] - point[1:] @ evidence, point[1:]
        loss = np.mean(np.logaddexp(0, scores) - bad * scores)
        return loss + charge @ slopes + 0.01 * slopes @ slopes

    start, bounds = [logit(bad.mean()), 0, 0, 0, 0], [(None, None)] + [(0, None)] * 4
    expected = minimize(objective, start, bounds=bounds, tol=1e-14).x
    assert expected[1] > 0.5 and expected[2] == 0
    np.testing.assert_allclose([found.intercept, *found.effects], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"trend": {"dept": "peak"}}, "trend names 'dept'.*Did you mean 'debt'"),
        ({"trend": {"debt": "up"}}, "trend is 'up'"),
        ({"special_codes": {"debt": -9}}, "must be a list of finite numbers"),
        ({"special_codes": list(range(101))}, "101 special codes, and the limit is 100"),
        ({"categorical_features": [1]}, "its codes must be whole numbers"),
        ({"pdo": 2, "decimals": 0}, "Raise pdo or decimals"),
    ],
)
def test_settings_that_cannot_be_used_are_refused(settings, said):
    with pytest.raises(CreditmlError, match=said):
        Scorecard(**settings).fit(BOOK, BAD)


@pytest.mark.parametrize("name", ["bin_of_cell_", "owner_", "holds_"])
def test_a_stored_index_out_of_range_is_refused(model, name):
    with pytest.raises(CreditmlError, match="do not fit together"):
        Scorecard().restore(model.state() | {name: model.state()[name] + 1000})
