from pathlib import Path

import pytest

from benchmarks import page

SUITES = [path.stem for path in Path(page.__file__).parent.glob("suites/[a-z]*.py")]


@pytest.mark.parametrize("suite", [*SUITES, "one_thread"])
def test_a_suite_has_its_table_and_a_cause_for_what_it_misses(suite):
    table, notes = page.find_table(page.PAGE.read_text(encoding="utf-8"), suite).groups()
    assert table.count("\n") > 2
    assert (", missed" in table) == ("Missed:" in notes)
    assert (", lower quality" in table) == ("Lower quality:" in notes)


def test_writing_a_table_keeps_the_rest_of_the_page(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "PAGE", tmp_path / "page.md")
    text = "## A (`a`)\n\n{}\nIts notes.\n\n## B (`b`)\n\n| b |\n"
    page.PAGE.write_text(text.format("| old |\n\n| older |\n"))
    page.replace_table("a", ["| new |"])
    assert page.PAGE.read_text() == text.format("| new |\n")
