"""What the loan report's template shows."""

from typing import Any

from creditml.report import formats
from creditml.report.findings import Findings
from creditml.report.loans import charts, grids, headline, validation
from creditml.report.plot import Plot


def content(findings: Findings) -> dict[str, Any]:
    rows = findings.record["rows"]
    ruled = [findings.expected, *findings.models[:-1]] if findings.rule else []
    tested, bad = formats.plural(rows["tested"], "loan"), formats.count(rows["tested_events"])
    return {
        "tested": f"{tested} tested, {bad} bad",
        "tiles": headline.tiles(findings),
        "contents": _contents(findings),
        "script": "slider.js",
        "comparison": grids.comparison(findings),
        "paired": grids.paired(findings),
        "separation": grids.separation(findings),
        "model_charts": _model_charts(findings),
        "explorer": _explorer(findings),
        "z_charts": _z_charts(findings),
        "swaps": {
            net["against"]: grids.swaps(findings, net["against"])
            for net in findings.rows_if_any("swaps", swap="net")
        },
        "confusion": grids.confusion(findings) if findings.rule else None,
        "validation": validation.content(findings),
        "rules": {model: grids.rules(findings, model) for model in ruled},
        "cost_ratios": grids.cost_ratios(findings),
        "periods": grids.periods(findings),
    }


def _contents(findings: Findings) -> dict[str, str]:
    segments = {"segments": "Segments"} if "segments" in findings.tables else {}
    first = {"models": "Models", "cutoff": "Cut-off Z", "validation": "Validation"}
    return first | segments | {"periods": f"{findings.period_word.capitalize()}s"}


def _model_charts(findings: Findings) -> list[Plot]:
    if findings.record["pds_are_given"] and not findings.point_in_time:  # Folds would hide a trend.
        plots = validation.trends(findings)
    else:
        plots = [charts.auc_by_period(findings), charts.pd_by_period(findings)]
    plots += [*charts.curves(findings), charts.calibration(findings)]
    if len(findings.models) > 1:
        plots += [charts.train_against_test(findings), charts.interpretability(findings)]
    return plots


def _z_charts(findings: Findings) -> list[Plot]:
    measures = [*findings.bases, "approval_rate", "bad_rate"]
    columns = ["z", *(f"{basis}_gain" for basis in findings.bases[:1])] if findings.rule else []
    return [
        *(charts.against_z(findings, measure) for measure in measures),
        *(charts.rules_by_period(findings, column) for column in columns),
    ]


def _explorer(findings: Findings) -> dict[str, Any]:
    """The slider's steps, where it starts, and what stands for a cost that is left empty."""
    steps = findings.tables["z_steps"].drop("model")
    z = (findings.record["cutoffs"][findings.champion] or {}).get("z")
    start = len(steps) - 1 if z is None else steps["z"].index_of(z)
    costs = {
        key: findings.scenario.get("costs", {}).get(key, "enter one") for key in ("lgd", "margin")
    }
    hints = {
        key: cost if isinstance(cost, str) else f"{100 * cost:g}" for key, cost in costs.items()
    }
    return {"steps": steps.to_dicts(), "start": start, **hints}
