"""Which model won on a 0/1 outcome, in words."""

from creditml.report.findings import Findings, is_clear


def champion_sentence(findings: Findings) -> str:
    champion = findings.champion
    rivals = [name for name in findings.models[:-1] if name != champion]
    if not rivals:
        return f"{champion} is the only model in this run."
    gaps = {name: findings.difference(champion, name, "log_loss") for name in rivals}
    tied = [name for name, gap in gaps.items() if not is_clear(gap)]
    better = [name for name, gap in gaps.items() if is_clear(gap) and gap["difference"] > 0]
    reason = (
        "as the scenario names it"
        if "champion" in findings.scenario
        else "with the lowest test log loss"
    )
    sentence = f"The champion is {champion}, {reason}."
    if better:
        sentence += f" The test log loss of {' and '.join(better)} is clearly lower."
    if tied:
        sentence += f" It ties with {' and '.join(tied)}: the gap is within the noise."
    return sentence if better or tied else f"{sentence} Its lead is beyond the noise."
