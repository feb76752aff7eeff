"""The tutorial's commands run as they are written, and print what it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.docs.manual import PAGES, ROOT, blocks


def pattern(shown):
    """Figures may differ, but for an exit status, and ... stands for any text."""
    text = re.escape(shown).replace(re.escape("..."), ".*")
    return text if shown.startswith("Exit") else re.sub(r"\d+", r"\\d+", text)


def test_the_tutorial_can_be_followed(tmp_path):
    """A `shell` block needs a download, and a `cron` block a server, so they are only parsed."""
    steps = blocks(PAGES["tutorial"])
    wrappers = {"sh": "{}", "python": "python - <<'EOF'\n{}EOF\n"}
    script = "".join(wrappers[kind].format(code) for kind, code in steps if kind in wrappers)
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    activated = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    process = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=os.environ | activated, capture_output=True
    )
    printed = process.stdout.decode()
    assert process.returncode == 0, printed + process.stderr.decode()

    remaining = iter(printed.splitlines())
    for shown in "".join(code for kind, code in steps if kind == "text").splitlines():
        assert any(re.fullmatch(pattern(shown), line) for line in remaining), f"{shown}\n{printed}"
    assert printed.count("Exit status") == 1
    assert (tmp_path / "tutorial/reports/monitor/outcomes.parquet").exists()
