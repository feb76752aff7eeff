import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner

from creditml import __version__
from creditml.cli import main


@pytest.mark.parametrize("command", [[], ["run"]])
def test_help_imports_no_heavy_package(command):
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "creditml", *command, "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert process.stdout.startswith("Usage: creditml")
    assert "click" in imported
    assert not imported & {"numba", "polars", "numpy", "pandas", "pyarrow"}


@pytest.mark.parametrize("command", [[], *([name] for name in main.commands)], ids=str)
def test_help_has_an_example_that_parses(command):
    text = CliRunner().invoke(main, [*command, "--help"]).stdout
    program, name, *arguments = shlex.split(text.partition("Example:\n")[2].splitlines()[0])
    assert program == "creditml"
    assert command in ([], [name])
    main.commands[name].make_context(name, arguments)


def test_version():
    assert __version__ in CliRunner().invoke(main, ["--version"]).stdout


@pytest.mark.parametrize("line", ["run", "rnu", "score a.cml b.csv", "demo --threads 0"])
def test_wrong_usage_exits_with_2(line):
    assert CliRunner().invoke(main, line).exit_code == 2
