import datetime

import numpy as np
import polars as pl
import pytest
from scipy import stats

import creditml
from creditml.errors import CreditmlError
from creditml.jobs.init import init
from creditml.report.findings import Findings
from creditml.report.returns import verdict
from creditml.returns.simulation import simulate_returns
from tests.returns.helpers import panel, pooled, scenario, series, weekdays

ONE_REFIT = {"start": datetime.date(1992, 1, 1), "step": "10y"}
DATA = panel()


@pytest.fixture(scope="module")
def sorted_stocks():
    models = ["ols", {"kind": "lasso", "l1": 10.0}, "ridge", "logistic"]
    return creditml.run(scenario("ab", models, "stock", backtest=ONE_REFIT), DATA)


def by_month(result):
    own = result.predictions.filter(model="ols")
    return DATA[own["row"]].with_columns(own["prediction"], own["benchmark"]).partition_by("date")


def test_portfolios_and_tests_match_a_loop_over_the_months(sorted_stocks):
    held, net, correlations, gains = {}, [], [], []
    for month in by_month(sorted_stocks):
        ordered = month.sort("prediction")
        wanted = dict.fromkeys(ordered["stock"][:4], -0.25) | dict.fromkeys(
            ordered["stock"][-4:], 0.25
        )
        traded = sum(abs(wanted.get(stock, 0) - held.get(stock, 0)) for stock in month["stock"])
        net.append(ordered["ret"][-4:].mean() - ordered["ret"][:4].mean() - 0.001 * traded)
        held = wanted
        actual, ours, mean = (month[name] for name in ("ret", "prediction", "benchmark"))
        correlations.append(stats.spearmanr(actual, ours).statistic)
        gains.append(((actual - mean) ** 2 - (actual - ours) ** 2 + (mean - ours) ** 2).mean())
    np.testing.assert_allclose(sorted_stocks.strategy_curve.filter(model="ols")["net"], net)
    assert sorted_stocks.strategies["net_return"][0] == pytest.approx(12 * np.mean(net))
    assert pooled(sorted_stocks, "rank_correlation") == pytest.approx(np.mean(correlations))
    t = sorted_stocks.benchmark_tests["clark_west_t"][0]
    assert t == pytest.approx(stats.ttest_1samp(gains, 0).statistic)
    assert mean[0] == pytest.approx(DATA["ret"][: 24 * 20].mean())


def test_a_model_that_keeps_no_feature_is_the_benchmark(sorted_stocks):
    test = sorted_stocks.benchmark_tests.filter(model="lasso").row(0, named=True)
    assert (test["r2_oos"], test["clark_west_t"], test["beats_benchmark"]) == (0, None, False)
    strategy = sorted_stocks.strategies.filter(model="lasso")
    assert strategy.select("gross_return", "turnover").row(0) == (0, 0)


def test_the_penalty_path_passes_through_the_final_fit(sorted_stocks):
    paths, final = sorted_stocks.penalty_paths, sorted_stocks.coefficients.filter(model="ridge")
    chosen = paths.filter(model="ridge", chosen=True)
    np.testing.assert_allclose(chosen["coefficient"], final["coefficient"][1:])
    lasso = paths.filter(model="lasso", term="a")["coefficient"]
    assert lasso[0] == 0 and lasso[-1] == pytest.approx(0.01, abs=0.004)


def test_the_sign_is_scored_against_always_a_rise(sorted_stocks):
    signs, summary = sorted_stocks.sign_predictions, sorted_stocks.direction
    assert summary["always_rise"].item() == pytest.approx((DATA["ret"][24 * 20 :] > 0).mean())
    assert summary["hit_rate"].item() == ((signs["p_rise"] >= 0.5) == (signs["rose"] == 1)).mean()
    assert np.corrcoef(signs["p_rise"], DATA["a"][signs["row"]])[0, 1] > 0.8


def test_the_run_is_saved_with_its_report_and_a_model_that_scores(sorted_stocks, tmp_path):
    sorted_stocks.save(tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text()
    assert "Quantile portfolios" in page and "Penalty path: ridge" in page
    scores = creditml.load_model(tmp_path / "run/models/ols.cml").score(DATA)
    assert np.corrcoef(scores["forecast"], DATA["a"])[0, 1] > 0.9


def test_thin_cross_sections_are_skipped_and_counted(tmp_path):
    thin = DATA.filter((pl.col("date").dt.year() < 1994) | (pl.col("stock").str.len_chars() == 2))
    settings = scenario("a", group="stock", backtest=ONE_REFIT, trading={"least_stocks": 11})
    result = creditml.run(settings, thin)
    assert result.record["observations"]["skipped"] == 12 and len(result.rank_correlations) == 24
    none = creditml.run(settings | {"trading": {"least_stocks": 50}}, thin, out=tmp_path / "run")
    assert "strategies" not in none.tables and not none.benchmark_tests["beats_benchmark"].any()


def test_timing_replaces_the_position_of_one_horizon_earlier():
    data = series(horizon=3, slope=0.03).with_columns(pl.col("ret") * 100)
    result = creditml.run(scenario("a", target={"horizon": "3mo", "percent": True}), data)
    held = (result.predictions["prediction"] > 0).to_numpy().astype(float)
    traded = np.abs(held - np.append([0, 0, 0], held[:-3]))
    net = held * result.predictions["actual"].to_numpy() / 100 - 0.001 * traded
    assert 0.2 < held.mean() < 0.8 and result.record["observations"]["overlap"] == 2
    curve = result.strategy_curve.filter(strategy="timing")
    np.testing.assert_allclose(curve["cumulative"], net.cumsum() / 3, atol=1e-12)


def daily(mean, spread):
    dates, random = weekdays(), np.random.default_rng(0)
    a, noise = random.standard_normal((2, len(dates)))
    return pl.DataFrame({"date": dates, "a": a, "ret": mean + spread * noise})


@pytest.mark.parametrize("lead", [False, True])
def test_a_year_of_daily_returns_has_only_the_days_that_are_traded(lead):
    result = creditml.run(scenario("a", target={"horizon": "1d", "lead": lead}), daily(4e-4, 1e-6))
    held = result.strategies.filter(strategy="buy_and_hold")
    assert held["gross_return"].item() == pytest.approx(261 * 4e-4, rel=0.01)
    assert not result.record["notes"]


def test_a_horizon_that_may_mean_trading_days_is_pointed_out():
    result = creditml.run(scenario("a", target={"horizon": "21d"}), daily(0, 0.04))
    assert "counts calendar days" in result.record["notes"][0]


def test_init_judges_the_unit_by_the_horizon():
    def target(data, horizon):
        return init(data, "ret", task="returns", horizon=horizon).scenario["target"]

    assert target(daily(0.03, 0.6), "1d")["percent"]
    assert "percent" not in target(series(600, horizon=60).with_columns(pl.col("ret") + 0.5), "5y")


def test_a_code_for_a_missing_return_is_pointed_out():
    data = series(60)
    result = creditml.run(scenario("a"), data.with_columns(data["ret"].scatter(40, -99)))
    assert "as low as -99" in result.record["notes"][-1]


def test_the_past_return_in_a_text_file_is_a_number(tmp_path):
    data, path = series(100), tmp_path / "prices.csv"
    data.write_csv(path)
    assert "ret" in init(path, "ret", task="returns", horizon="1mo", lead=True).features
    settings = scenario(["a", "ret"], target={"lead": True})
    result = creditml.run(settings, path)
    assert result.predictions.equals(creditml.run(settings, data).predictions)
    result.save(tmp_path / "run")
    model = creditml.load_model(tmp_path / "run/model.cml")
    assert model.score(data)["forecast"].n_unique() == 100


def test_an_existing_score_forecasts_the_sign():
    models = ["ols", {"kind": "column", "column": "a"}]
    result = creditml.run(scenario("b", models, "stock", backtest=ONE_REFIT), DATA)
    signs = result.sign_predictions
    assert np.corrcoef(signs["p_rise"], DATA["a"][signs["row"]])[0, 1] > 0.9
    assert result.coefficients["term"].to_list()[1:] == ["b"]


def test_noise_with_overlapping_horizons_seldom_wins():
    settings = scenario("ab", target={"horizon": "12mo"}, backtest={"step": "5y"})
    runs = [creditml.run(settings, series(360, seed=seed, horizon=12)) for seed in range(30)]
    lost = [run for run in runs if not run.benchmark_tests["beats_benchmark"].any()]
    assert len(lost) >= 27
    assert verdict(Findings(lost[0].tables, lost[0].record))[0].startswith("No model beats")


def test_a_strong_signal_wins_and_is_flagged_as_a_likely_leak():
    result = creditml.run(scenario("ab"), series(slope=0.025))
    assert result.benchmark_tests["beats_benchmark"].item()
    assert "likely a leak" in result.record["notes"][0]


def test_the_coming_market_return_is_a_leak_until_it_is_cleared():
    with pytest.raises(CreditmlError, match=r"'market': across time"):
        creditml.run(scenario(["a", "market"], group="stock"), DATA)
    settings = scenario(["a", "market"], group="stock", data={"allow": ["market"]})
    assert creditml.run(settings, DATA).leakage["verdict"].to_list() == ["passed", "cleared"]


def test_init_finds_the_date_and_the_stock_and_leaves_out_a_leak():
    data = simulate_returns(20, 60).with_columns(
        peek=pl.col("excess_return").shift(-1).over("stock") * 3
    )
    draft = init(data, "excess_return", task="returns", horizon="1mo", lead=True)
    assert (draft.scenario["data"]["date"], draft.scenario["data"]["group"]) == ("month", "stock")
    assert list(draft.left_out) == ["peek"] and "excess_return" in draft.features
    assert len(creditml.run(draft.scenario | {"models": [{"kind": "ols"}]}, data).predictions)
    with pytest.raises(CreditmlError, match="--horizon"):
        init(data, "excess_return", task="returns")


def test_a_horizon_that_may_mean_trading_days_trains_on_no_unfinished_return():
    data, settings = daily(0, 0.04), scenario("a", target={"horizon": "21d"})
    period = creditml.run(settings, data).periods.row(0, named=True)
    earlier = (data["date"].cast(pl.String) < period["period"]).sum()
    assert 0 < period["train_rows"] <= earlier - 21
    with pytest.raises(creditml.CreditmlError, match="calendar or trading days"):
        creditml.run(scenario("a", target={"horizon": "21d", "lead": True}), data)
