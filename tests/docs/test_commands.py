"""docs/commands.md and the program have the same commands, arguments and options."""

import inspect
import re
import shlex

import click
import pytest

import creditml
from creditml.cli import main
from tests.docs.manual import PAGES, ROOT, blocks, entries, names, sections

SECTIONS = sections("commands")
HEADINGS = {one.split()[1]: one for one in SECTIONS if one.startswith("`creditml ")}


def documented_options(name):
    """Those of the command's own table, and of the shared tables that it links to."""
    text = SECTIONS[HEADINGS[name]]
    options = entries(text)
    for shared in re.findall(r"\(#(\w+)-options\)", text):
        options |= entries(SECTIONS[f"{shared.title()} options"])
    return options


def test_the_commands_are_the_same():
    assert set(HEADINGS) == set(main.commands)


@pytest.mark.parametrize("name", main.commands)
def test_the_arguments_and_options_are_the_same(name):
    command, page = main.commands[name], documented_options(name)
    _, *arguments = command.collect_usage_pieces(click.Context(command))
    usage = " ".join(["creditml", name, *arguments]).replace("[[", "[").replace("]]", "]")
    assert HEADINGS[name] == f"`{usage}`"
    options = {one.opts[0]: one for one in command.params if isinstance(one, click.Option)}
    assert set(page) == set(options)
    for flag, option in options.items():
        (meaning,) = page[flag]
        assert meaning.startswith("Required") == option.required, flag
        if isinstance(option.default, str | float):
            assert str(option.default) in names(meaning), flag


def test_every_command_line_in_the_manual_parses():
    texts = [*PAGES.values(), (ROOT / "README.md").read_text(encoding="utf-8")]
    scripts = [
        code for text in texts for kind, code in blocks(text) if kind.startswith(("sh", "cron"))
    ]
    joined = "".join(scripts).replace("\\\n", "").replace("$day", "2025-01-01")
    lines = re.findall(r"(?:^ *|bin/)creditml ([^|>\n]*)", re.sub(r"\$\(.*?\)", "", joined), re.M)
    assert len(lines) > 15
    for line in lines:
        name, *arguments = shlex.split(line, comments=True)
        main.commands[name].make_context(name, arguments)


def test_the_python_calls_are_the_same():
    calls = dict(re.findall(r"^\| `creditml\.(\w+)\((.*?)\)`", SECTIONS["Python"], re.M))
    assert set(calls) == set(creditml.__all__) - {"CreditmlError", "__version__"}
    for name, parameters in calls.items():
        named = set(re.findall(r"(?:^|, )(\w+)", parameters))
        assert named <= set(inspect.signature(getattr(creditml, name)).parameters)
