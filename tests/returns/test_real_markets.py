"""The shipped scenarios, on the public data that they were written for."""

import tomllib
from pathlib import Path

import pytest

import creditml
from creditml.errors import CreditmlError
from tests.returns.helpers import pooled

SCENARIOS = Path(__file__).parents[2] / "scenarios"


def shipped(name, features=None):
    settings = tomllib.loads((SCENARIOS / f"{name}.toml").read_text())
    settings["data"]["features"] = features or settings["data"]["features"]
    return settings | {"models": [{"kind": "ols"}]}


@pytest.mark.parametrize(
    ("features", "r2"), [(["dividend_price"], -0.000948), (["tbl"], 0.000920), (None, -0.071451)]
)
def test_the_equity_premium(real_data, features, r2):
    data = real_data / "markets/PredictorData2018.xlsx"
    result = creditml.run(shipped("equity_premium", features), data)
    assert len(result.predictions) == 647
    assert pooled(result, "r2_oos") == pytest.approx(r2, abs=1e-6)
    assert not result.benchmark_tests["beats_benchmark"].item()


def test_keystats_runs_as_a_panel_and_the_index_return_is_its_only_leak(real_data):
    data = real_data / "markets/keystats.csv"
    assert len(creditml.run(shipped("keystats"), data).quantiles) == 5
    with pytest.raises(CreditmlError, match=r"1 column looks.*\n  'SP500_p_change'"):
        creditml.run(shipped("keystats", ["Price", "SP500", "SP500_p_change", "Beta"]), data)
