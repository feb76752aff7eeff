"""The manual's examples run, and its links lead somewhere."""

import re
import tomllib

import numpy as np
import pytest

import creditml
from creditml.models.kinds import KINDS
from tests import books
from tests.docs.manual import PAGES, ROOT, blocks
from tests.models.simulated import simulated_book

BOOK = books.loans(400)


def examples(language):
    return [
        pytest.param(code, id=f"{page}-{number}")
        for page in ("methods", "optimizers", "selection")
        for number, (written_in, code) in enumerate(blocks(PAGES[page]))
        if written_in == language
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


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page for page in PAGES if f"(docs/{page}.md)" not in readme] == []


def test_every_link_leads_somewhere():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
            target = path.parent / file if file else path
            assert target.exists(), f"{path.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                slugs = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
                assert anchor in slugs, f"{path.name} links to {file}#{anchor}"
