"""The report: one HTML file, with no script and nothing to fetch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import polars as pl

from creditml.report import charts, formats, grids
from creditml.report.findings import Findings
from creditml.report.fits import fit_sections
from creditml.report.verdict import cautions, verdict


def render_report(tables: Mapping[str, pl.DataFrame], record: Mapping[str, Any]) -> str:
    findings = Findings(tables, record)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # A path says where one analyst keeps files, which is nothing to a reader.
    scenario = {**findings.scenario, "data": {**findings.scenario["data"]}}
    scenario["data"].pop("path", None)
    ruled = [findings.expected, *findings.models[:-1]] if findings.rule else []
    return environment.get_template("loans.html").render(
        title=scenario.get("title", "Loan-default backtest"),
        design=_design(findings),
        findings=findings,
        record=record,
        verdict=verdict(findings),
        cautions=cautions(findings),
        comparison=grids.comparison(findings),
        model_charts=[
            charts.auc_by_period(findings),
            charts.roc(findings),
            charts.pd_by_period(findings),
            charts.calibration(findings),
        ],
        z_charts=[
            charts.against_z(findings, measure)
            for measure in findings.bases or ["approval_rate", "bad_rate"]
        ],
        rules={model: grids.rules(findings, model) for model in ruled},
        cost_ratios=grids.cost_ratios(findings),
        periods=grids.periods(findings),
        fits=fit_sections(findings),
        account=grids.account(findings),
        scenario=json.dumps(scenario, indent=2, ensure_ascii=False),
    )


def _design(findings: Findings) -> str:
    """The backtest in a line."""
    backtest, rows = findings.scenario["backtest"], findings.record["rows"]
    scheme = "Holdout"
    if findings.point_in_time:
        window = f"a rolling {backtest['window']}" if "window" in backtest else "an expanding"
        refits = f"refitted every {backtest['step']} on {window} window"
        scheme = f"Walk-forward from {backtest['start']}, {refits}"
    elif "folds" in backtest:
        scheme = f"{backtest['folds']}-fold cross-validation"
    elif "draws" in backtest:
        scheme = f"{backtest['draws']} bootstrap draws, each tested on the loans that it left out"
    tested, bad = formats.plural(rows["tested"], "loan"), rows["tested_events"]
    return f"{scheme}. {tested} tested, {formats.count(bad)} bad."
