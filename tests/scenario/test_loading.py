import datetime
from pathlib import Path

import pytest

from creditml import CreditmlError
from creditml.scenario.durations import parse_duration
from creditml.scenario.loading import load_scenario
from tests.jobs.small_book import SCENARIO, scenario

SHIPPED = sorted((Path(__file__).parents[2] / "scenarios").glob("*.toml"))
UNTIMED = {"default_date": None, "horizon": None}


def model(**keys):
    return {"models": [{"kind": "logistic", **keys}]}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"titel": "x"}, "titel: unknown key. Did you mean 'title'?"),
        ({"data": {"feature": []}}, "data.feature: unknown key. Did you mean 'features'?"),
        ({"costs": {"LGD": 0.5}}, "costs.LGD: unknown key. Did you mean 'lgd'?"),
        ({"data": {"horizon": "1y"}}, "data.horizon: unknown key. It belongs under [target]."),
        ({"backtest": {"zzz": 1}}, "backtest.zzz: unknown key. Choose from 'scheme', 'start'"),
        ({"backtest": {"scheme": "k-fold"}}, "'k-fold' is not a choice. Did you mean 'kfold'?"),
        (model(kind="logistc"), "models[1]: there is no kind 'logistc'. Did you mean 'logistic'?"),
        (model(transfrom="woe"), "models[1].transfrom: unknown key. Did you mean 'transform'?"),
        (model(search={"l11": [1]}), "models[1].search.l11: unknown key. Did you mean 'search.l1'"),
        (model(l2=-1), "models[1]: l2 is -1"),
        (model(l2=1, search={"l2": [1]}), "l2 needs either one value, or a list"),
        (model(name="../x"), "the name '../x' cannot be used"),
        (model(name="Selected"), "'selected' is taken"),
        (model(kind="column"), "needs column"),
        ({"models": [{}]}, "models[1].kind: this key is required."),
        ({"models": [{"kind": "logistic"}] * 2}, "Two models are named 'logistic'"),
        ({"models": "logistic"}, "[[models]]"),
        ({"data": "loans.csv"}, "data: it must be a table of keys."),
        ({"data": {"features": None}}, "data.features: this key is required."),
        ({"data": {"features": []}}, "data.features is empty"),
        ({"data": {"features": ["a", "a"]}}, "data.features: 'a' is listed twice."),
        ({"data": {"categorical": ["hom"]}}, "no feature. Did you mean 'home'?"),
        ({"data": {"date": None}}, "data.date is required"),
        ({"derive": {"int": 3}}, "derive.int: it must be a valid string, not 3."),
        ({"target": {"horizon": "12m"}}, "target.horizon: '12m' is not a duration"),
        ({"target": {"horizon": "0d"}}, "target.horizon: '0d' is no time at all"),
        ({"target": {"as_of": None}}, "default_date needs as_of"),
        ({"target": {"as_of": "31/12/2024"}}, "target.as_of: '31/12/2024' is not a date"),
        ({"target": {"final_after": "3y"}}, "different forms of label"),
        ({"target": UNTIMED}, "A walk-forward must know when each outcome was known"),
        ({"target": UNTIMED | {"final_after": "12 months"}}, "'12 months' is not a duration"),
        ({"backtest": {"folds": 3}}, 'backtest.folds belongs to scheme = "kfold"'),
        ({"backtest": {"inner": 1}}, "inner is 1"),
        ({"costs": {"lgd": 75}}, "Write 75% as 0.75"),
        ({"costs": {"lgd": True}}, "costs.lgd: it must be a valid number, not True."),
        ({"costs": {"margin": None}}, "give both lgd and margin"),
        ({"costs": {"lgd": None, "margin": None}}, "known too late to set Z"),
        ({"threshold": {"rule": "fixed"}}, "needs a value"),
        ({"threshold": {"value": 0.1}}, 'set rule = "fixed"'),
    ],
)
def test_a_fault_is_named_in_a_few_lines(change, said):
    with pytest.raises(CreditmlError) as raised:
        load_scenario(scenario(**change))
    assert said in str(raised.value)
    assert len(str(raised.value).splitlines()) <= 4


def test_a_file_from_windows_equals_the_dictionary(tmp_path):
    (tmp_path / "a.toml").write_text(SCENARIO, encoding="utf-8-sig", newline="\r\n")
    assert load_scenario(tmp_path / "a.toml") == load_scenario(scenario())


def test_python_may_give_paths_text_dates_and_single_values():
    given = scenario(data={"path": Path("a.csv")}, target={"bad": "x", "as_of": "2024-12-31"})
    loaded = load_scenario(given)
    assert (loaded.data.path, loaded.target.bad) == ("a.csv", ["x"])
    assert loaded.target.as_of == datetime.date(2024, 12, 31)


def test_the_shipped_scenarios_are_valid():
    assert len([load_scenario(path) for path in SHIPPED]) >= 3


def test_durations_add_their_parts():
    assert parse_duration("1y1q2mo1w3d") == (17, 10)
    assert parse_duration("1mo2d").times(-3) == "-3mo6d"
