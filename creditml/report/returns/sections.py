"""What the return report's template shows."""

from typing import Any

from creditml.report import formats
from creditml.report.findings import Findings
from creditml.report.returns import charts, grids
from creditml.report.returns.figures import basis_points


def content(findings: Findings) -> dict[str, Any]:
    rows, tables = findings.record["rows"], findings.tables
    panel = "group" in findings.scenario["data"]
    of = f" for {formats.plural(rows['tested_series'], 'stock')}" * panel
    horizon = findings.scenario["target"]["horizon"]
    trading_charts = [charts.strategy_curve(findings)] if "strategies" in tables else []
    if "quantiles" in tables:
        trading_charts += [charts.quantiles(findings), charts.rank_correlation(findings)]
    return {
        "tested": f"{formats.plural(rows['tested'], 'forecast')}{of}, each {horizon} ahead",
        "panel": panel,
        "cost": basis_points(findings.scenario["trading"]["cost"]),
        "comparison": grids.comparison(findings),
        "error_charts": charts.error_curves(findings),
        "rivals": grids.rivals(findings),
        "direction": "direction" in tables and grids.direction(findings),
        "strategies": "strategies" in tables and grids.strategies(findings),
        "trading_charts": trading_charts,
        "paths": charts.penalty_paths(findings),
        "periods": grids.periods(findings),
    }
