"""The champion's validation tables, recomputed from its predictions and the input."""

import datetime

import numpy as np
import polars as pl
import pytest
from pytest import approx
from riskvalidation.validation import calibration, discrimination, rating_system, stability
from sklearn.metrics import confusion_matrix, roc_auc_score

import creditml
from creditml.errors import CreditmlError
from creditml.jobs.validate import validate
from tests.jobs.small_book import LOGIT, loans, scenario

BUREAU = {"kind": "column", "name": "bureau", "column": "bureau_score"}


@pytest.fixture(scope="module")
def run():
    validation = {"grades": 5, "segments": ["home", "income", "own"]}
    return creditml.run(
        scenario(
            models=[*LOGIT, BUREAU],
            champion="logistic",
            validation=validation,
            derive={"own": "CONCAT('loan ', loan_id)"},
        ),
        loans(),
    )


def forecasts(run, model="logistic"):
    return run.predictions.filter(model=model).join(
        loans(), left_on="id", right_on="loan_id", maintain_order="left"
    )


def test_the_tests_agree_with_riskvalidation_on_lending_club(real_data):
    book = pl.read_parquet(real_data / "loans/lending_club.parquet").select(
        "issue_d", "grade", pd="int_rate", bad=pl.col("loan_status").str.contains("Charged Off")
    )
    result = validate(book, "bad", "pd", grade="grade", date="issue_d", development_auc=0.67)
    first = (
        book.filter(pl.col("issue_d").dt.year() == 2007)["grade"]
        .value_counts()
        .sort("grade")["count"]
    )
    book = book.filter(pl.col("issue_d").dt.year() == 2009)
    tests = {row["test"]: row for row in result.pd_tests.filter(period="2009").to_dicts()}
    grades = result.grades.filter(period="2009")
    bad, pd, counts = (
        book["bad"].cast(int).to_numpy(),
        book["pd"].to_numpy(),
        grades["loans"].to_list(),
    )
    # The peer integrates over the factor on a fixed grid, good to 1e-5 at a grade's size.
    for name, peer in [
        ("jeffreys", calibration.pd_jeffreys),
        ("binomial", calibration.pd_binomial),
        ("correlated", lambda *cell: calibration.pd_binomial_vasicek(*cell, 0.1)),
    ]:
        cells = grades.select("loans", "defaults", "mean_pd").rows()
        assert grades[f"{name}_p"].to_list() == approx(
            [peer(*cell).p_value for cell in cells], abs=5e-5
        )
    overall = len(bad), bad.sum(), pd.mean()
    for name, peer in {
        "jeffreys": calibration.pd_jeffreys(*overall),
        "hosmer_lemeshow": calibration.pd_chi2_grades(
            counts, grades["defaults"].to_list(), grades["mean_pd"].to_list()
        ),
        "auc": discrimination.disc_auc_vs_initial(0.67, book["grade"].rank("dense").to_list(), bad),
    }.items():
        assert tests[name]["p_value"] == approx(peer.p_value)
    assert tests["spiegelhalter"]["statistic"] == approx(
        calibration.pd_spiegelhalter(bad, pd).statistic
    )
    assert tests["psi"]["statistic"] == approx(
        stability.stability_psi(first.to_list(), counts).statistic
    )
    spread = [tests[name]["statistic"] for name in ("concentration", "herfindahl")]
    assert spread == approx(rating_system.concentration(np.array(counts) / len(bad)))


def test_a_learned_scale_is_saved_and_ignores_tested_outcomes(run):
    limits = run.pipelines["logistic"].record["grades"]
    assert run.grades.filter(model="logistic", period="all")["pd_from"].to_list() == limits
    assert len(limits) == 5
    late = (pl.col("issued").dt.year() >= 2021) & (pl.col("loan_id") % 2 == 0)
    book = loans().with_columns(status=pl.when(late).then(pl.lit("Repaid")).otherwise("status"))
    changed = creditml.run(scenario(models=[*LOGIT, BUREAU], validation={"grades": 5}), book)
    assert changed.pipelines["bureau"].record["grades"] == limits


@pytest.mark.parametrize("backtest", [{"scheme": "kfold"}, {"scheme": "bootstrap", "draws": 3}])
def test_no_fold_is_graded_on_a_scale_that_saw_its_rows(backtest):
    settings = scenario(models=LOGIT, validation={"grades": 5}) | {"backtest": backtest}
    first = creditml.run(settings, loans())
    fold = first.predictions["period"][-1]
    tested = pl.col("loan_id").is_in(first.predictions.filter(period=fold)["id"].implode())
    book = loans().with_columns(bureau_score=pl.col("bureau_score") - 150 * tested.cast(int))
    second = creditml.run(settings, book)

    def limits(run, period):
        return dict(run.grades.filter(period=period).select("grade", "pd_from").rows())

    assert len(limits(second, fold)) > 1
    assert limits(second, fold).items() <= limits(first, fold).items()
    assert limits(second, "all") != limits(first, "all")
    folds = first.grades.filter(pl.col("period") != "all").group_by("grade")
    folds = folds.agg(pl.sum("loans"), pl.min("pd_from"), pl.max("pd_to")).sort("grade")
    assert first.grades.filter(period="all").select(folds.columns).equals(folds)
    assert len(first.pipelines["logistic"].record["grades"]) == 5


def test_given_pds_are_cut_into_one_scale_whatever_their_outcomes():
    pds = np.random.default_rng(0).uniform(0.01, 0.5, 400)
    limits = [
        validate(pl.DataFrame({"pd": pds, "bad": bad}), "bad", "pd", grades=4).grades["pd_from"]
        for bad in (np.arange(400) % 5 == 0, np.arange(400) < 90)
    ]
    assert limits[0].to_list() == limits[1].to_list()
    assert limits[0].to_list()[1:] == approx(np.quantile(pds, [0.25, 0.5, 0.75]), rel=0.01)


@pytest.mark.parametrize("grades", [1, [0.01, 0.1], [0, 0.2, 0.1], [0]])
def test_a_scale_must_rise_from_zero(grades):
    with pytest.raises(CreditmlError, match="rising from 0"):
        creditml.run(scenario(validation={"grades": grades}), loans())


def test_confusion_and_swaps(run):
    own, rival = forecasts(run, "selected"), forecasts(run, "bureau")
    found = run.confusion.filter(model="selected", period="all")
    found = found.select("approved_good", "declined_good", "approved_bad", "declined_bad").row(0)
    assert found == approx(confusion_matrix(own["actual"], own["decision"] == "decline").ravel())
    swaps = {row["swap"]: row for row in run.swaps.to_dicts()}
    out = own.filter((own["decision"] == "decline") & (rival["decision"] == "approve"))
    assert (swaps["swapped out"]["loans"], swaps["swapped out"]["bad"]) == (
        len(out),
        out["actual"].sum(),
    )
    cash = dict(run.metrics.filter(period="all", metric="cash").select("model", "value").rows())
    assert swaps["net"]["cash"] == approx(cash["selected"] - cash["bureau"]) != 0


def test_segments(run):
    rows = forecasts(run).with_columns(approved=pl.col("decision") == "approve")
    homes = run.segments.filter(column="home")
    for found in homes.to_dicts():
        own = rows.filter(home=found["segment"])
        assert (found["loans"], found["defaults"]) == (len(own), own["actual"].sum())
        assert found["auc"] == approx(roc_auc_score(own["actual"], own["prediction"]))
        assert found["approval_ratio"] == approx(
            own["approved"].mean() / homes["approval_rate"].max()
        )
    assert run.segments.filter(column="income")["loans"].sum() == len(rows)
    assert run.segments.filter(column="own").select("segment", "loans").rows() == [
        ("(other)", len(rows))
    ]


def test_vintages_stop_where_the_youngest_loan_is_unknown(run):
    book = (
        loans().with_row_index("row").filter(~pl.col("row").is_in(run.exclusions["row"].implode()))
    )
    for vintage, count, months, rate in run.vintages.rows()[::7]:
        own = book.filter(pl.col("issued").dt.year() == int(vintage))
        ends = own["issued"].dt.offset_by(f"{months}mo")
        assert ends.max() <= datetime.date(2024, 12, 31)
        assert (count, rate) == approx((len(own), (own["defaulted"] <= ends).sum() / len(own)))


def test_what_the_champion_leans_on(run):
    assert run.reliance["feature"][0] in ("rate", "bureau_score")
    curve = run.partial_dependence.filter(feature="bureau_score")
    assert curve["value"].is_sorted() and curve["mean_pd"].is_sorted(descending=True)
    at_fit = run.penalty_path.filter((pl.col("strength") - 0.001).abs() < 1e-9)
    fitted = run.coefficients.filter(model="logistic")[1:]
    assert at_fit["term"].to_list() == fitted["term"].to_list()
    assert at_fit["coefficient"].to_list() == approx(fitted["coefficient"].to_list(), abs=1e-3)


def test_no_step_of_the_slider_describes_a_few_loans(run):
    z = run.pipelines["logistic"].cutoff.z
    steps = run.z_steps.filter(pl.col("z") != z)
    assert len(steps) == len(run.z_steps) - 1 > 20
    assert (steps["good"] + steps["bad"]).diff().min() >= 10
