"""Which model won on a 0/1 outcome, and what to expect, in words."""

from creditml.report import formats
from creditml.report.findings import Findings, is_tie, limits


def champion_sentence(findings: Findings) -> str:
    champion = findings.champion
    rivals = [name for name in findings.models[:-1] if name != champion]
    if not rivals:
        return f"{champion} is the only model in this run."
    gaps = {name: findings.difference(champion, name, "log_loss") for name in rivals}
    tied = findings.ties()
    better = [name for name, gap in gaps.items() if not is_tie(gap) and gap["difference"] > 0]
    reason = (
        "as the scenario names it"
        if "champion" in findings.scenario
        else "with the lowest test log loss"
    )
    sentence = f"The champion is {champion}, {reason}."
    if better:
        sentence += f" The test log loss of {_listed(better)} is clearly lower."
    if tied:
        sentence += f" It ties with {_listed(tied)}: the gap is within the noise."
    return sentence if better or tied else f"{sentence} Its lead is beyond the noise."


def auc_sentence(findings: Findings, noun: str, alike: str, purpose: str = "") -> str:
    """The AUC to expect. `noun` names a row, and `alike` says that all rows had one outcome."""
    auc = findings.metric(findings.expected, "auc")
    tested = formats.plural(findings.record["rows"]["tested"], f"tested {noun}")
    if auc["value"] is None:
        return f"There is no AUC, since the {tested} {alike}."
    band = limits(auc, formats.decimal)
    sentence = f"Expect an AUC of {formats.decimal(auc['value'])}{purpose}"
    sentence += f" (95% interval {band})" if band else ""
    if findings.expected == findings.champion:
        return f"{sentence}, as measured on {tested}."
    return f'{sentence}: what "selected" scored on {tested}, picking its model without hindsight.'


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
