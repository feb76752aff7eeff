"""The manual's examples run, and its references keep up with the code."""

import re
import tomllib
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import creditml
from creditml.cli import main
from creditml.models.kinds import KINDS
from creditml.scenario.loading import load_scenario
from creditml.scenario.sections import Section
from tests import books
from tests.models.simulated import simulated_book

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path.read_text() for path in (ROOT / "docs").glob("*.md")}
BOOK = books.loans(400)


def examples(language):
    return [
        pytest.param(block, id=f"{page}-{number}")
        for page in ("methods", "optimizers", "selection")
        for number, block in enumerate(re.findall(f"```{language}\n(.*?)```", PAGES[page], re.S))
    ]


@pytest.mark.filterwarnings("error::creditml.errors.FitWarning")
@pytest.mark.parametrize("code", examples("python"))
def test_a_python_example_runs(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, bad = simulated_book(400)
    y = X[:, 0] + np.random.default_rng(1).normal(size=400)
    exec(code, {"np": np, "X": X, "bad": bad, "y": y})
    assert "nan" not in capsys.readouterr().out


@pytest.mark.parametrize("lines", examples("toml"))
def test_a_scenario_example_runs(lines):
    scenario = books.scenario(backtest=books.scheme("holdout", inner=2)) | tomllib.loads(lines)
    result = creditml.run(scenario, BOOK)
    assert result.metrics.filter(period="all", sample="test", metric="auc")["value"].min() > 0.55


def test_every_kind_has_a_section():
    headings = " ".join(re.findall(r"^#+ .*", PAGES["methods"], re.M))
    assert [kind for kind in KINDS if f"`{kind}`" not in headings] == []


def test_every_scenario_key_is_documented():
    def keys(section):
        for name, field in section.model_fields.items():
            options = [field.annotation, *get_args(field.annotation)]
            tables = [one for one in options if isinstance(one, type) and issubclass(one, Section)]
            yield from keys(tables[0]) if tables else [name]

    documented = set(re.findall(r"`\[*(\w+)\]*`", PAGES["scenario"]))
    assert set(keys(type(load_scenario(books.scenario())))) - documented == set()


def test_every_command_is_documented():
    assert [name for name in main.commands if f"`creditml {name}" not in PAGES["outputs"]] == []


def test_every_link_leads_somewhere():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
            target = path.parent / file if file else path
            assert target.exists(), f"{path.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                slugs = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
                assert anchor in slugs, f"{path.name} links to {file}#{anchor}"
