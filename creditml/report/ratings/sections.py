"""What the ratings report's template shows."""

from typing import Any

from creditml.report import formats
from creditml.report.findings import Findings
from creditml.report.ratings import charts, grids


def content(findings: Findings) -> dict[str, Any]:
    rows = findings.record["rows"]
    tested = formats.plural(rows["tested"], "rating")
    if "group" in findings.scenario["data"]:
        tested += f" of {formats.plural(rows['tested_issuers'], 'issuer')}"
    return {
        "tested": f"{tested} tested, {formats.count(rows['tested_events'])} investment grade",
        "comparison": grids.comparison(findings),
        "seen": grids.seen(findings),
        "model_charts": [plot for plot in (charts.margin(findings), charts.roc(findings)) if plot],
        "confusion": grids.confusion(findings),
        "fallen_angels": grids.disagreements(findings, "fallen angel"),
        "rising_stars": grids.disagreements(findings, "rising star"),
        "implied": grids.implied(findings),
        "periods": grids.periods(findings),
    }
