"""The few figures at the top of the page."""

from collections import Counter

from creditml.report import formats
from creditml.report.findings import BASIS_NAMES, Findings, Row, is_clear, limits
from creditml.report.grids import Cell


def tiles(findings: Findings) -> dict[str, Cell]:
    auc = findings.metric(findings.expected, "auc")
    ties = findings.ties()
    tie = f"tied with {ties[0] if len(ties) == 1 else f'{len(ties)} others'}" if ties else ""
    found = {
        "Champion" if len(findings.models) > 1 else "Model": Cell(findings.champion, tie),
        "AUC to expect": Cell(formats.decimal(auc["value"]), limits(auc, formats.decimal)),
    }
    if cutoff := findings.record["cutoffs"][findings.champion]:
        z = "by loan" if cutoff["z"] is None else formats.threshold(cutoff["z"])
        approved = formats.percent(findings.booked(findings.champion)["approval_rate"])
        found["Cut-off Z"] = Cell(z, f"its rule approved {approved}")
    for basis in findings.bases[:1]:
        found["Against approving all"] = _gain(
            findings.booked(findings.expected), f"{basis}_gain", basis
        )
        for net in findings.rows_if_any("swaps", swap="net")[:1]:
            found[f"Against {net['against']}"] = _gain(net, basis, basis)
    lights = Counter(
        row["light"] for row in findings.rows("pd_tests", period="all") if row["light"]
    )
    found["Tests passed"] = Cell(
        f"{lights['green']} of {lights.total()}",
        f"{lights['amber']} to watch, {lights['red']} failing",
    )
    return found


def _gain(row: Row, name: str, basis: str) -> Cell:
    if not is_clear(row, f"{name}_"):
        return Cell(formats.gain(row[name]), f"{BASIS_NAMES[basis]}: a tie")
    detail = f"{BASIS_NAMES[basis]}, {limits(row, formats.gain, f'{name}_')}"
    return Cell(formats.gain(row[name]), detail, "gain" if row[name] > 0 else "loss")
