"""Ratings through the whole job."""

import datetime
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import creditml
from creditml.errors import CreditmlError
from creditml.jobs.init import init
from creditml.ratings.domain import default_models
from creditml.ratings.scales import letter_grades, read_ratings
from creditml.ratings.simulation import SCENARIO, simulate_ratings

ISSUERS = simulate_ratings(600)
FEATURES = tomllib.loads(SCENARIO)["data"]["features"]
SVM = {"kind": "svm", "C": 1.0}
ORDINAL = {"kind": "svm", "name": "ordinal", "ordinal": True, "C": 2.0}
LOGIT = {"kind": "logistic", "l2": 0.001}
WALK = {"scheme": "walk_forward", "start": datetime.date(2022, 1, 1), "step": "12mo", "inner": 2}


def run(table=ISSUERS, models=(SVM, ORDINAL), data=None, out=None, **tables):
    scenario = {
        "task": "ratings",
        "data": {"features": FEATURES, "group": "issuer", "date": "rated_on"} | (data or {}),
        "target": {"column": "rating"},
        "backtest": {"folds": 3, "inner": 2},
        "models": list(models),
    }
    return creditml.run(scenario | tables, table, out=out)


def notches(column):
    return read_ratings(column, np.arange(len(column))).notches


def pooled(result, model, metric):
    return result.metrics.filter(model=model, period="all", sample="test", metric=metric)["value"][
        0
    ]


def where(condition, column, value):
    return pl.when(condition).then(value).otherwise(pl.col(column)).alias(column)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ratings") / "run"


@pytest.fixture(scope="module")
def result(folder):
    return run(models=(SVM, ORDINAL, LOGIT), out=folder)


def test_folds_keep_an_issuer_together_even_with_a_date(result):
    tested = result.predictions.with_columns(issuer=ISSUERS["issuer"][result.predictions["row"]])
    assert tested.group_by("issuer").agg(pl.col("period").n_unique())["period"].max() == 1
    assert not tested["seen"].any()
    assert set(tested["period"]) == {"1", "2", "3"}


@pytest.mark.parametrize("model", ["svm", "ordinal", "logistic", "selected"])
def test_metrics_follow_from_the_predictions(result, model):
    tested = result.predictions.filter(model=model)
    given, implied = notches(ISSUERS["rating"][tested["row"]]), notches(tested["implied_rating"])
    assert tested["actual"].to_list() == (given <= 10).tolist()
    assert (tested["prediction"] >= 0.5).to_list() == (implied <= 10).tolist()
    auc = roc_auc_score(tested["actual"], tested["prediction"])
    assert pooled(result, model, "auc") == pytest.approx(auc) and auc > 0.8
    assert tested["prediction"].mean() == pytest.approx(tested["actual"].mean(), abs=0.04)
    apart = abs(letter_grades(given) - letter_grades(implied))
    assert pooled(result, model, "within_one_grade") == pytest.approx(np.mean(apart <= 1))
    right = result.confusion.filter(pl.col("grade") == pl.col("implied_grade"), model=model)
    assert right["rows"].sum() == np.sum(apart == 0)
    assert np.mean(apart == 0) > result.baseline.filter(metric="exact_grade")["value"][0] + 0.05


def test_unrated_rows_are_scored_as_the_model_file_scores_them(result, folder):
    implied = result.implied_ratings
    assert implied["row"].to_list() == ISSUERS["rating"].is_null().arg_true().to_list()
    assert implied["row"].to_list() == result.exclusions.filter(reason="no rating")["row"].to_list()
    columns = ["p_investment_grade", "implied_rating", "implied_notch"]
    unrated = ISSUERS[implied["row"]].select(FEATURES)
    scores = creditml.load_model(folder / "model.cml").score(unrated)
    assert_frame_equal(scores.select(columns), implied.select(columns), check_exact=True)
    assert np.corrcoef(implied["distance_to_margin"], implied["p_investment_grade"])[0, 1] > 0.8
    for name in ("svm", "ordinal", "logistic"):
        scores = creditml.load_model(folder / "models" / f"{name}.cml").score(unrated)
        assert ((scores["p_investment_grade"] >= 0.5) == (scores["implied_notch"] <= 10)).all()


def test_a_twin_is_the_nearest_peer_and_an_issuer_is_not_its_own():
    latest = ISSUERS.drop_nulls("rating").sort("rated_on").tail(1)
    own = latest.with_columns(rating=None, rated_on=None)
    table = pl.concat(
        [ISSUERS, own.with_columns(issuer=pl.lit("Twin")), own], how="vertical_relaxed"
    )
    twin, same = run(table).implied_ratings.tail(2).to_dicts()
    assert (twin["peers"][0], twin["peer_distances"][0]) == (latest["issuer"][0], 0)
    assert len(set(twin["peers"])) == 3
    assert same["peers"][:2] == twin["peers"][1:] and len(same["peers"]) == 3


def test_planted_misratings_lead_the_lists(result):
    ranked = result.predictions.filter(model="ordinal").sort("prediction")["row"]
    latest = ISSUERS[ranked].filter(pl.col("rated_on") == pl.col("rated_on").max().over("issuer"))
    weak, strong = latest["issuer"][0], latest["issuer"][-1]
    table = ISSUERS.with_columns(where(pl.col("issuer") == weak, "rating", pl.lit("A")))
    table = table.with_columns(where(pl.col("issuer") == strong, "rating", pl.lit("B1")))
    listed = run(table, champion="ordinal").disagreements
    assert weak in listed.filter(kind="fallen angel")["issuer"][:2]
    assert strong in listed.filter(kind="rising star")["issuer"][:2]
    last = table.group_by("issuer").agg(date=pl.col("rated_on").max())
    assert (
        len(listed.join(last, on=["issuer", "date"])) == listed["issuer"].n_unique() == len(listed)
    )


def test_noise_with_five_rows_for_an_issuer_is_chance():
    random, issuer = np.random.default_rng(0), np.repeat(np.arange(300), 5)
    ratios = random.normal(size=(300, 6))[issuer] + 0.05 * random.normal(size=(1500, 6))
    rating = random.choice(["A", "BBB", "BB", "B"], 300)[issuer]
    table = pl.DataFrame(ratios).with_columns(issuer=issuer, rating=rating)
    data = {"features": table.columns[:6], "date": None}
    honest, leaky = run(table, data=data), run(table, data=data | {"group": None})
    for model in ("svm", "ordinal"):
        assert abs(pooled(honest, model, "auc") - 0.5) < 0.08
        assert pooled(honest, model, "log_loss") < 0.72
        assert pooled(leaky, model, "auc") > 0.7


def test_extreme_ratios_do_no_harm(result):
    extreme = pl.when(pl.int_range(pl.len()) % 97 == 0).then(1e12).otherwise(1.0)
    harmed = run(ISSUERS.with_columns(pl.col("current_ratio", "return_on_equity") * extreme))
    for model in ("svm", "ordinal"):
        assert pooled(harmed, model, "auc") > pooled(result, model, "auc") - 0.01


@pytest.mark.parametrize("seed", range(2))
def test_the_future_changes_no_earlier_prediction(seed):
    """Ratings from the refit on, and all of any row after the period, are scrambled."""
    table = ISSUERS.with_row_index("id").filter(
        (pl.col("rated_on").dt.year() > 2021) | (pl.col("id") % 20 > 3)
    )
    refit, end = datetime.date(2022 + seed, 1, 1), datetime.date(2023 + seed, 1, 1)
    dated, rated = pl.col("rated_on"), pl.col("rating").is_not_null()
    changed = table.with_columns(
        where(rated & (dated >= refit), "rating", pl.col("rating").shuffle(seed).fill_null("D")),
        *(where(dated >= end, name, pl.col(name).shuffle(seed)) for name in FEATURES),
    ).sample(fraction=1, shuffle=True, seed=seed)
    forest = {"kind": "forest", "ordinal": True, "n_estimators": 10}
    models = [SVM, {**ORDINAL, "search": {"gamma_factor": [0.3, 1]}}, forest, {"kind": "blend"}]
    before, after = (run(one, models, {"id": "id"}, backtest=WALK) for one in (table, changed))
    columns = ["id", "model", "prediction", "implied_rating"]
    ours, theirs = (
        one.predictions.filter(period=str(refit)).select(columns) for one in (before, after)
    )
    assert_frame_equal(ours, theirs, check_exact=True)
    assert len(ours) > 500 and not before.predictions["prediction"].equals(
        after.predictions["prediction"]
    )

    first = before.predictions.filter(period="2022-01-01", model="svm")
    assert first["seen"].to_list() == (first["id"] % 20 > 3).to_list()
    apart = before.seen_issuers.filter(model="svm", metric="auc", issuers="unseen")
    unseen = before.predictions.filter(model="svm", seen=False)
    assert apart["value"][0] == pytest.approx(roc_auc_score(unseen["actual"], unseen["prediction"]))


@pytest.mark.parametrize(
    "backtest", [WALK, {"scheme": "holdout"}, {"scheme": "bootstrap", "draws": 2}]
)
def test_every_scheme_reports_with_no_svm_listed_and_no_unrated_row(backtest, tmp_path):
    table = ISSUERS.drop_nulls("rating").with_columns(issuer="<script>" + pl.col("issuer"))
    result = run(table, [LOGIT], out=tmp_path / "run", backtest=backtest | {"inner": 2})
    assert set(result.predictions["model"]) == {"logistic"}
    assert result.implied_ratings.is_empty() and "peers" in result.implied_ratings
    page = (tmp_path / "run" / "report.html").read_text()
    assert "&lt;script&gt;Issuer" in page and "<script" not in page
    assert ("Seen and unseen" in page) == (backtest is WALK)


def test_the_drawn_support_vectors_are_those_in_the_margin(result):
    points, lines = result.margin_points, result.margin_lines
    assert 0.2 < points["support"].mean() < 0.9 and set(lines["level"]) == {-1, 0, 1}
    boundary = lines.filter(level=0).select("x", "y").to_numpy()
    away = np.linalg.norm(points.select("x", "y").to_numpy()[:, None] - boundary, axis=2).min(
        axis=1
    )
    support = points["support"].to_numpy()
    assert away[support].mean() < away[~support].mean() / 1.5


def test_a_column_made_from_the_rating_stops_the_run_and_init_leaves_it_out():
    table = ISSUERS.with_columns(
        tier=pl.Series(notches(ISSUERS["rating"])),
        second_opinion=pl.col("rating").shuffle(0),
        CIK=pl.col("issuer").rank("dense"),
    ).rename({"agency": "source"})
    with pytest.raises(CreditmlError, match="'tier'"):
        run(table, data={"features": [*FEATURES, "tier"]})
    draft = init(table, "rating", task="ratings")
    assert sorted(draft.features) == sorted(FEATURES)
    assert draft.left_out["source"].kind == "agency"
    assert draft.scenario["data"]["group"] in ("issuer", "CIK")
    assert tomllib.loads(draft.text())["data"]["date"] == "rated_on"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ratings": {"axes": ["sector", "total_assets"]}}, "holds categories"),
        ({"ratings": {"axes": ["total_asets", "sector"]}}, "total_assets"),
        ({"ratings": {"name": "issuer"}, "data": {"group": None}}, "Set data.group"),
        ({"models": [{"kind": "logistic", "ordinal": True}]}, "only two classes"),
        ({"table": ISSUERS.with_columns(rating=pl.lit("AA"))}, "0 groups with ratings below"),
    ],
)
def test_mistakes_are_explained(change, message):
    with pytest.raises(CreditmlError, match=message):
        run(**change)


def test_init_does_not_pass_over_an_issuer_column():
    numbered = ISSUERS.with_columns(pl.col("issuer").str.slice(-4).cast(pl.Int64))
    draft = init(numbered.rename({"issuer": "Counterparty"}), "rating", task="ratings")
    assert draft.scenario["data"]["group"] == "Counterparty"
    gapped = ISSUERS["issuer"].clone().scatter(ISSUERS["rating"].is_not_null().arg_max(), None)
    with pytest.raises(CreditmlError, match="'issuer' seems to name the issuer, but is blank in 1"):
        init(ISSUERS.with_columns(gapped), "rating", task="ratings")


def test_a_feature_that_no_unrated_row_has_is_pointed_out(result):
    notes = run(data={"features": [*FEATURES, "agency"]}).record["notes"]
    assert any("No unrated row has a value of 'agency'," in note for note in notes)
    assert not any("No unrated row" in note for note in result.record["notes"])


def test_the_corporate_ratings_are_told_apart_for_unseen_issuers(real_data):
    text = (Path(__file__).parents[2] / "scenarios" / "corporate_ratings.toml").read_text()
    svms = [one.model_dump(exclude_none=True) for one in default_models()[:2]]
    data = real_data / "ratings" / "corporate_rating.csv"
    result = creditml.run(tomllib.loads(text) | {"models": svms}, data)
    assert pooled(result, "ordinal_svm", "auc") > pooled(result, "svm", "auc") >= 0.825
