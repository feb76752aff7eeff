"""The report: one HTML file, with nothing to fetch.

A task's module here has `TITLE`, and functions of the findings: `verdict` and `cautions`
(sentences), `brief_comparison` (for a terminal), and `content`, for its template, which extends
page.html. `content` may give `tiles` (the headline figures), `contents` (headings by their id) and
`script` (a file among the templates).
"""

import base64
import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
import polars as pl
from jinja2.bccache import Bucket

from creditml.report import grids
from creditml.report.findings import Findings
from creditml.report.fits import fit_sections
from creditml.tasks import task_module

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    optimized=False,  # Folding constants takes longer than one page saves by it.
)


class _CheckedCache(jinja2.BytecodeCache):
    """A damaged or half-written file, or a full disk, costs a compilation, never the job.

    Jinja notices a changed template or Python, but would run damaged code. So each file starts
    with a digest of its code and of what compiled it: Jinja, with the settings in this module.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._compiler = jinja2.__version__.encode() + Path(__file__).read_bytes()

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            digest, _, code = self._path(bucket).read_bytes().partition(b"\n")
            if digest == self._digest(code):
                bucket.bytecode_from_string(code)

    def dump_bytecode(self, bucket: Bucket) -> None:
        code = bucket.bytecode_to_string()
        with suppress(OSError):
            self._path(bucket).write_bytes(self._digest(code) + b"\n" + code)

    def _path(self, bucket: Bucket) -> Path:
        return self._folder / f"template-{bucket.key}"

    def _digest(self, code: bytes) -> bytes:
        return hashlib.sha256(self._compiler + code).hexdigest().encode()


def keep_templates_in(folder: Path | None) -> None:
    """Compiling takes far longer than drawing. The files are code, so give a private folder."""
    _TEMPLATES.bytecode_cache = _CheckedCache(folder) if folder else None


def template(name: str) -> jinja2.Template:
    return _TEMPLATES.get_template(name)


def render_report(tables: Mapping[str, pl.DataFrame], record: Mapping[str, Any]) -> str:
    findings = Findings(tables, record)
    # A path says where one analyst keeps files, which is nothing to a reader.
    scenario = {**findings.scenario, "data": {**findings.scenario["data"]}}
    scenario["data"].pop("path", None)
    own = task_module("report.{}", scenario["task"])
    content = own.content(findings)
    if "script" in content:  # The page's policy lets only this very text run.
        code = content["code"] = template(content["script"]).render()
        content["code_hash"] = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return template(f"{scenario['task']}.html").render(
        **content,
        title=scenario.get("title", own.TITLE),
        design=_design(findings),
        findings=findings,
        record=record,
        verdict=own.verdict(findings),
        cautions=own.cautions(findings),
        fits=fit_sections(findings),
        account=grids.account(findings),
        scenario=json.dumps(scenario, indent=2, ensure_ascii=False),
    )


def _design(findings: Findings) -> str:
    """The backtest in a line."""
    backtest = findings.scenario["backtest"]
    scheme = "Holdout"
    if findings.record.get("pds_are_given") and "folds" in backtest:
        scheme = "PDs made elsewhere"
    elif findings.point_in_time:
        window = f"a rolling {backtest['window']}" if "window" in backtest else "an expanding"
        refits = f"refitted every {backtest['step']} on {window} window"
        scheme = f"Walk-forward from {backtest['start']}, {refits}"
    elif "folds" in backtest:
        scheme = f"{backtest['folds']}-fold cross-validation"
    elif "draws" in backtest:
        scheme = f"{backtest['draws']} bootstrap draws, each tested on the rows that it left out"
    return scheme
