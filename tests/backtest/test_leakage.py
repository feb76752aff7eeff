import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import creditml
from creditml import CreditmlError
from creditml.backtest.leakage.tally import Tally
from creditml.data.values import to_categories
from tests import books
from tests.audits import audit, checks

ROWS = 6000
RANDOM = np.random.default_rng(0)
RISK, NOISE = RANDOM.standard_normal((2, ROWS))
BAD = RANDOM.random(ROWS) < 1 / (1 + np.exp(2 - RISK))
CHANCE = RANDOM.random(ROWS)
AMOUNT = np.exp(9 + RANDOM.standard_normal(ROWS)).round()
PRINCIPAL = AMOUNT * np.where(BAD, CHANCE, 1)


def book(**columns):
    given = {"risk": RISK, "amount": AMOUNT, **columns, "bad": BAD}
    return pl.DataFrame(given, nan_to_null=True)


def scenario(frame, **data):
    features = [name for name in frame.columns if name not in ("bad", *data.values())]
    return {
        "data": {"features": features, **data},
        "target": {"column": "bad"},
        "backtest": {"scheme": "kfold", "folds": 2, "inner": 2},
        "models": [books.LOGIT],
    }


def found(frame, **data):
    return checks(audit(scenario(frame, **data), frame))


@pytest.mark.parametrize("direction", [1, -1])
def test_the_auc_of_a_tally_is_the_textbook_one(direction):
    values = direction * (RISK * 2).round()
    assert Tally.of(values, BAD).auc == pytest.approx(roc_auc_score(BAD, direction * values), 2e-3)


def test_a_category_for_each_row_has_no_power():
    assert Tally.of(to_categories(pl.Series(np.arange(ROWS))), BAD).auc == 0.5


@pytest.mark.parametrize(
    ("leak", "check"),
    [
        pytest.param(np.where(BAD & (CHANCE < 0.1), AMOUNT, 0), "one class", id="rarely over 0"),
        pytest.param(np.where(BAD & (CHANCE < 0.1), NOISE, np.nan), "one class", id="filled"),
        pytest.param(np.where(BAD & (CHANCE < 0.1), np.nan, NOISE), "one class", id="blank"),
        pytest.param(np.where(BAD & (CHANCE < 0.1), "agency", "own"), "one class", id="category"),
        pytest.param(np.where(BAD & (CHANCE < 0.3), 9 + NOISE, NOISE), "one class", id="bad tail"),
        pytest.param(
            np.where(~BAD & (CHANCE < 0.3), 9 + NOISE, NOISE), "one class", id="good tail"
        ),
        pytest.param(BAD ^ (CHANCE < 0.05), "power", id="noisy copy"),
        pytest.param(3 * BAD + NOISE, "power", id="strong"),
        pytest.param(PRINCIPAL * (1 + 0.02 * NOISE), "pair", id="ratio"),
        pytest.param(AMOUNT + 100 * (3 * BAD + NOISE), "pair", id="difference"),
    ],
)
def test_a_leak_is_caught_with_its_name_hidden(leak, check):
    result = found(book(x=leak))
    assert result["x"] == check
    assert "risk" not in result


def test_the_stronger_of_a_pair_takes_the_blame():
    assert found(book(x=PRINCIPAL)) == {"x": "pair"}


def test_weak_leaks_are_caught_through_the_suspects_that_they_belong_to():
    fees = np.where(RANDOM.random(ROWS) < np.where(BAD, 0.15, 0.05), 15 + NOISE**2, 0)
    assert found(book(fees=fees)) == {}
    whole = found(book(fees=fees, principal=PRINCIPAL, cash=PRINCIPAL + fees))
    assert whole == {"fees": "part", "principal": "pair", "cash": "pair"}
    ever_bad = BAD | (NOISE > 1)
    rare = np.where(ever_bad & (CHANCE < 0.05), AMOUNT, 0)
    assert found(book(rare=rare)) == {}
    assert found(book(rare=rare, marker=ever_bad * AMOUNT))["rare"] == "shadow"


def test_a_name_lowers_the_evidence_needed_but_is_none_itself():
    linked = np.where(np.where(BAD, 0.15, 0.04) > CHANCE, 15, 0)
    frame = book(LateFees=linked, prior_charge_offs=linked, x=linked, recoveries=NOISE)
    assert found(frame) == {"LateFees": "name"}


@pytest.mark.parametrize("rows", [30, 100, 500, 20_000])
@pytest.mark.parametrize("intercept", [-3.5, 0, 1.5])
def test_honest_columns_pass_however_strong_or_few(rows, intercept):
    random = np.random.default_rng(rows)
    for slope in (0, 1, 2.2):
        first, second, size = random.standard_normal((3, rows))
        odds = intercept + slope * (first + second / 2)
        columns = {
            "score": first,
            "skewed": np.exp(second),
            "grade": first.round().astype(str),
            "flag": first > 0,
            "patchy": np.where(first > 1, np.nan, size),
            "branch": random.integers(rows // 3, size=rows),
            "size": np.exp(size),
            "bad": random.random(rows) < 1 / (1 + np.exp(-odds)),
        }
        assert found(pl.DataFrame(columns), categorical=["grade", "branch"]) == {}


def test_a_borrowers_rows_count_once():
    borrower = np.repeat(np.arange(60), 100)
    frame = pl.DataFrame({"borrower": borrower, "x": NOISE[borrower], "bad": borrower % 4 == 0})
    assert "x" in found(frame.drop("borrower"))
    assert found(frame, group="borrower") == {}


def test_a_large_book_is_judged_on_all_its_rows_in_any_order():
    random, rows = np.random.default_rng(1), 200_000
    bad, chance = random.random(rows) < 0.02, random.random(rows)
    columns = {
        "id": np.arange(rows),
        "noise": random.random(rows),
        "pure": bad & (chance < 0.03),
        "nearly": chance < np.where(bad, 0.03, 0.0001),  # Pure in a sample of the good loans.
        "bad": bad,
    }
    frame = pl.DataFrame(columns)
    result = audit(scenario(frame, id="id"), frame)
    pure = columns["pure"].sum()
    assert list(result.suspects) == ["pure"]
    assert f"{pure} of {pure} loans" in result.suspects["pure"].evidence
    shuffled = audit(scenario(frame, id="id"), frame[random.permutation(rows)])
    assert shuffled.table().equals(result.table())


def test_a_leak_of_later_defaults_is_caught_under_a_short_horizon():
    loans = books.loans(3000).with_columns(x=(pl.col("status") == "bad") & (pl.col("id") % 6 == 0))
    result = audit(books.scenario(data={"features": ["x"]}, target={"horizon": "2mo"}), loans)
    assert "went bad at some time (100.0%" in result.suspects["x"].evidence


def test_inputs_to_the_label_and_later_dates_are_suspects():
    def after(days):
        return pl.col("date") + pl.duration(days=days)

    loans = books.loans().with_columns(
        born=after(-9000 - pl.col("id")),
        pulled=after(pl.col("id")),
        matures=after(pl.col("term") * 30),
        last_paid=pl.coalesce("defaulted", "date"),
    )
    names = ["born", "pulled", "matures", "last_paid", "date"]
    derive = {f"{name}_month": f"EXTRACT(month FROM {name})" for name in names}
    changes = {
        "data": {"features": list(derive)},
        "derive": derive | {"missed": "GREATEST(last_paid, date)"},
        "target": {"default_date": "missed"},
    }
    expected = {"pulled_month": "later date", "last_paid_month": "label input"}
    assert checks(audit(books.scenario(**changes), loans)) == expected


@pytest.fixture(scope="module")
def snapshots():
    """Accounts that roll through arrears. From 60 days, every one defaults."""
    random, rows = np.random.default_rng(2), []
    for account in range(700):
        days, history = 0, []
        while len(history) < 30 and days < 120:
            history.append(days)
            days = days + 30 if random.random() < {0: 0.04, 30: 0.5}.get(days, 1) else 0
        fails = history[-1] == 90
        for month, days in enumerate(history):
            date, ahead = books.add_months(books.FIRST, month), max(history[month : month + 7])
            rows.append((account, date, days == 90, days, fails, ahead))
    names = ["account", "date", "bad", "arrears", "final_status", "worst_ahead"]
    return pl.DataFrame(rows, names, orient="row")


@pytest.mark.parametrize("horizon", ["1mo", "3mo", "6mo", "12mo"])
def test_a_panels_own_arrears_pass_and_its_future_does_not(snapshots, horizon):
    settings = scenario(snapshots, group="account", date="date")
    settings["target"] |= {"panel": True, "horizon": horizon}
    suspects = audit(settings, snapshots).suspects
    assert "arrears" not in suspects
    assert "final_status" in suspects
    assert "worst_ahead" in suspects or horizon == "1mo"


def test_a_cost_column_is_audited_and_realised_cash_is_not():
    loans = books.loans().with_columns(lgd=(pl.col("status") == "bad") * pl.col("lgd"))
    with pytest.raises(CreditmlError, match=r"(?s)'lgd': where it is not 0.*from costs\.lgd"):
        creditml.run(books.scenario(costs={"realised": "cash"}), loans)
    assert "cash" not in audit(books.scenario(costs={"realised": "cash"}), loans).keys


def test_a_suspect_stops_the_run_until_it_is_cleared(tmp_path):
    frame = book(x=3 * BAD + NOISE)
    with pytest.raises(CreditmlError, match=r"(?s)'x': alone .* AUC 0\.98.*allow = \[\"x\"\]"):
        creditml.run(scenario(frame), frame, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
    result = creditml.run(scenario(frame, allow=["x"]), frame)
    verdicts = dict(result.leakage.select("column", "verdict").rows())
    assert verdicts == {"risk": "passed", "amount": "passed", "x": "cleared"}
    assert list(result.record["column_types"]) == ["risk", "amount", "x"]
    implausible, cleared = result.record["notes"][:2]
    assert "implausible" in implausible
    assert cleared.startswith("'x' looks recorded after the outcome, and data.allow clears it")


def test_allow_must_name_an_audited_column():
    with pytest.raises(CreditmlError, match=r"data\.allow lists 'rsik'.*Did you mean 'risk'"):
        found(book(), allow=["rsik"])


def test_columns_that_leak_only_together_make_the_result_implausible():
    parts = np.random.default_rng(3).standard_normal((4, ROWS))
    frame = book(a=parts[0], b=parts[1], c=parts[2], d=parts[3], e=BAD - parts.sum(axis=0) * 0.9)
    settings = scenario(frame) | {
        "models": [{"kind": "logistic", "transform": "standard", "l2": 1e-6}]
    }
    note = creditml.run(settings, frame).record["notes"][0]
    assert note.startswith("This result is implausible")
    assert "several may do so together" in note


def test_an_unusually_good_result_gets_a_note():
    parts = np.random.default_rng(3).standard_normal((3, ROWS)) + 1.25 * BAD
    frame = book(a=parts[0], b=parts[1], c=parts[2])
    notes = creditml.run(scenario(frame) | {"models": [{"kind": "logistic"}]}, frame).record[
        "notes"
    ]
    assert notes[0].startswith("A test AUC above 0.9 is unusual")


def test_a_very_strong_column_gets_a_note_and_an_ordinary_one_none():
    frame = book(x=2.1 * BAD + NOISE)
    (note,) = audit(scenario(frame), frame).notes()
    assert note.startswith(f"'x' alone has AUC {roc_auc_score(BAD, frame['x']):.3f}")
