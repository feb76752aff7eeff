"""The demo runs from an installed copy, outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]


def call(*command, **options):
    process = subprocess.run(command, capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process


def pip(*arguments):
    call(sys.executable, "-m", "pip", *arguments, "--no-deps", "--disable-pip-version-check")


def wheel(folder):
    pip("wheel", PROJECT, "--wheel-dir", folder)
    (built,) = folder.glob("creditml-*.whl")
    return built


def git_url(_):
    if not ((PROJECT / ".git").exists() and shutil.which("git")):
        pytest.skip("the project is not in a git checkout")
    return f"git+{PROJECT.as_uri()}"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_the_installed_demo_runs(origin, home, tmp_path):
    # Numba's cache goes by a file's path and time. With both alike, two installs compile once.
    target = home / "installed"
    shutil.rmtree(target, ignore_errors=True)
    pip("install", origin(tmp_path), "--target", target, "--no-compile")
    for path in target.rglob("*.py"):
        os.utime(path, (1e9, 1e9))

    settings = {"PYTHONPATH": str(target), "NUMBA_CACHE_DIR": str(home), "PYTHONVERBOSE": "1"}
    process = call(target / "bin/creditml", "demo", cwd=tmp_path, env=os.environ | settings)

    loaded = [line for line in process.stderr.splitlines() if line.startswith("# code object from")]
    assert any(str(target / "creditml/jobs/demo.py") in line for line in loaded)
    assert not any(f"{PROJECT / 'creditml'}{os.sep}" in line for line in loaded)
    assert "The champion is" in process.stdout
    assert "<svg" in (tmp_path / "reports/demo/report.html").read_text(encoding="utf-8")
