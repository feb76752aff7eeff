"""What the loan report's template shows."""

from typing import Any

from creditml.report import formats
from creditml.report.findings import Findings
from creditml.report.loans import charts, grids


def content(findings: Findings) -> dict[str, Any]:
    rows = findings.record["rows"]
    ruled = [findings.expected, *findings.models[:-1]] if findings.rule else []
    tested, bad = formats.plural(rows["tested"], "loan"), formats.count(rows["tested_events"])
    return {
        "tested": f"{tested} tested, {bad} bad",
        "comparison": grids.comparison(findings),
        "model_charts": [
            charts.auc_by_period(findings),
            charts.roc(findings),
            charts.pd_by_period(findings),
            charts.calibration(findings),
        ],
        "z_charts": [
            charts.against_z(findings, measure)
            for measure in findings.bases or ["approval_rate", "bad_rate"]
        ],
        "rules": {model: grids.rules(findings, model) for model in ruled},
        "cost_ratios": grids.cost_ratios(findings),
        "periods": grids.periods(findings),
    }
