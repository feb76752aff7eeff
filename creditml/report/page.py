"""The report: one HTML file, with nothing to fetch.

A task's module here has `TITLE`, and functions of the findings: `verdict` and `cautions`
(sentences), `brief_comparison` (for a terminal), and `content`, for its template, which extends
page.html.
"""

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


def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name)


def render_report(tables: Mapping[str, pl.DataFrame], record: Mapping[str, Any]) -> str:
    findings = Findings(tables, record)
    # A path says where one analyst keeps files, which is nothing to a reader.
    scenario = {**findings.scenario, "data": {**findings.scenario["data"]}}
    scenario["data"].pop("path", None)
    own = task_module("report.{}", scenario["task"])
    return template(f"{scenario['task']}.html").render(
        **own.content(findings),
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
    if findings.point_in_time:
        window = f"a rolling {backtest['window']}" if "window" in backtest else "an expanding"
        refits = f"refitted every {backtest['step']} on {window} window"
        scheme = f"Walk-forward from {backtest['start']}, {refits}"
    elif "folds" in backtest:
        scheme = f"{backtest['folds']}-fold cross-validation"
    elif "draws" in backtest:
        scheme = f"{backtest['draws']} bootstrap draws, each tested on the rows that it left out"
    return scheme
