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
from pathlib import Path
from typing import Any

import jinja2
import polars as pl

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
