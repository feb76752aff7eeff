import re
from dataclasses import replace

from click.testing import CliRunner

import creditml
from creditml.backtest.model_file import pack_model
from creditml.cli import main
from creditml.jobs import warmup
from creditml.kernels.jit import cache_folder
from creditml.kernels.shapley import add_shapley_values
from tests import books, every_kind


def invoke(command, name, folder, **changes):
    pipeline = replace(every_kind.result().pipelines[name], **changes)
    (folder / "model.cml").write_bytes(pack_model(pipeline))
    return CliRunner().invoke(main, [command, str(folder / "model.cml")])


def test_show_gives_each_member_and_its_method(tmp_path):
    text = invoke("show", "blend", tmp_path).stdout
    for said in ["Task: loans", "purpose (category)", "Cut-off: ", "Member with weight 0."]:
        assert said in text
    for method in ["TreeSHAP, in log-odds", "in points lost", "typical training row, over all"]:
        assert method in text
    assert "Guard this file" not in text


def test_show_names_the_columns_that_a_parameter_numbers(tmp_path):
    models = [{"kind": "boosting", "n_estimators": 2, "monotonic_cst": {"score": 1}}]
    models.append({"kind": "scorecard"})
    loans = books.loans()
    order = {"purpose": sorted(loans["purpose"].drop_nulls().unique())}
    scenario = books.scenario(
        data={"features": every_kind.FEATURES, "ordered": order},
        backtest=books.scheme("kfold", folds=2, inner=0.3),
        models=models,
    )
    creditml.run(scenario, loans, out=tmp_path / "run")
    boosting, scorecard = (
        CliRunner().invoke(main, ["show", str(tmp_path / f"run/models/{name}.cml")]).stdout
        for name in ("boosting", "scorecard")
    )
    assert "monotonic_cst={'score': 1}" in boosting and "ordered_features=['purpose']" in scorecard
    members = invoke("show", "blend", tmp_path).stdout
    assert set(re.findall(r"categorical_features=\[(.*?)]", members)) == {"'purpose'"}


def test_show_says_which_files_hold_training_rows(tmp_path):
    result = every_kind.result()
    assert f"Holds {result.record['rows']['labelled']} " in invoke("show", "knn", tmp_path).stdout
    assert "Guard this file" in invoke("show", "svm", tmp_path).stdout


def test_show_escapes_control_characters(tmp_path):
    text = invoke("show", "ols", tmp_path, record={"title": "a\x1b[2Jb"}).stdout
    assert r"Title: a\x1b[2Jb" in text


def test_show_refuses_another_file():
    outcome = CliRunner().invoke(main, ["show", __file__])
    assert outcome.exit_code == 1 and "is not a creditml model file" in outcome.stderr


def test_warmup_compiles_what_a_model_needs(tmp_path):
    assert str(cache_folder()) in invoke("warmup", "boosting", tmp_path).stdout
    assert add_shapley_values.signatures


def test_warmup_needs_a_cache(monkeypatch):
    monkeypatch.setattr(warmup, "cache_folder", lambda: None)
    outcome = CliRunner().invoke(main, ["warmup"])
    assert outcome.exit_code == 1 and "NUMBA_CACHE_DIR" in outcome.stderr
