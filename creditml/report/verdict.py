"""The results in words."""

from creditml.report import formats
from creditml.report.findings import BASIS_NAMES, Findings, is_clear, limits


def verdict(findings: Findings) -> list[str]:
    """Which model, what to expect of it, where to cut, and what that would have earned."""
    sentences = [
        _champion(findings),
        _expectation(findings),
        _cutoff(findings),
        _earnings(findings),
    ]
    return [sentence for sentence in sentences if sentence]


def cautions(findings: Findings) -> list[str]:
    """What should temper the verdict in this run."""
    found = [_not_in_time(findings), _miscalibration(findings), *_money_cautions(findings)]
    return [*filter(None, found), *findings.record["notes"]]


def _champion(findings: Findings) -> str:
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


def _expectation(findings: Findings) -> str:
    model, tested = findings.expected, findings.record["rows"]["tested"]
    auc = findings.metric(model, "auc")
    if auc["value"] is None:
        return f"There is no AUC, since the {formats.count(tested)} tested loans all ended alike."
    band = limits(auc, formats.decimal)
    figure = formats.decimal(auc["value"]) + (f" (95% interval {band})" if band else "")
    source = f"on {formats.plural(tested, 'tested loan')}"
    if model != findings.champion:
        source = f'what "selected" scored {source}, by picking a model from training rows alone'
    sentence = f"Expect an AUC of {figure}{':' if model != findings.champion else ', as measured'} {source}."
    for incumbent in findings.incumbents:
        if incumbent != model:
            gap = findings.difference(model, incumbent, "auc")
            side = "above" if gap["difference"] >= 0 else "below"
            noise = "" if is_clear(gap) else ", which is within the noise"
            sentence += (
                f" That is {formats.decimal(abs(gap['difference']))} {side} {incumbent}{noise}."
            )
    return sentence


def _cutoff(findings: Findings) -> str:
    cutoff = findings.record["cutoffs"][findings.champion]
    if cutoff is None:
        return "There is no cut-off Z, since the scenario gives neither costs nor a rule."
    if cutoff["z"] is None:
        return "The champion declines a loan whose PD reaches its own break-even, margin / (margin + LGD)."
    rule = findings.booked(findings.champion)["description"]
    sentence = f'Refitted on all loans, the champion declines at PD \N{GREATER-THAN OR EQUAL TO} {formats.threshold(cutoff["z"])}, by the rule "{rule}".'
    return sentence + (" That approves every loan." if cutoff["z"] >= 1 else "")


def _earnings(findings: Findings) -> str:
    if findings.rule is None:
        return ""
    booked, everyone = (
        findings.booked(findings.expected),
        findings.booked(findings.expected, "approve_all"),
    )
    who = '"selected"' if findings.expected != findings.champion else "the model"
    sentence = f"Under that rule, {who} approved {formats.percent(booked['approval_rate'])} of the tested loans"
    if booked["bad_rate"] is not None:
        sentence += (
            f", with a bad rate of {formats.percent(booked['bad_rate'])} against "
            f"{formats.percent(everyone['bad_rate'])} for all"
        )
    sentence += "."
    for basis in findings.bases:
        gain = booked[f"{basis}_gain"]
        sentence += f" In {BASIS_NAMES[basis]} that made {formats.money(booked[basis])}, "
        if gain == 0:
            sentence += "the same as approving all."
            continue
        noise = "" if is_clear(booked, f"{basis}_gain_") else ", so within the noise"
        sentence += (
            f"{formats.money(abs(gain))} {'more' if gain > 0 else 'less'} than approving all "
            f"(95% interval {limits(booked, formats.gain, f'{basis}_gain_')}{noise})."
        )
    return sentence


def _not_in_time(findings: Findings) -> str:
    if findings.point_in_time:
        return ""
    return (
        "This backtest is not point in time: a model may have trained on loans made after those "
        "that it was tested on, or on outcomes known only later. Live results may be worse."
    )


def _miscalibration(findings: Findings) -> str:
    observed = findings.metric(findings.expected, "default_rate")
    predicted = findings.metric(findings.expected, "mean_pd")["value"]
    if observed["low"] is None or observed["low"] <= predicted <= observed["high"]:
        return ""
    return (
        f"PDs ran too {'high' if predicted > observed['value'] else 'low'}: {formats.percent(predicted)} "
        f"on average, where {formats.percent(observed['value'])} of the tested loans went bad."
    )


def _money_cautions(findings: Findings) -> list[str]:
    if not findings.bases:
        return []
    found, booked, rows = [], findings.booked(findings.expected), findings.record["rows"]
    if len(findings.bases) == 2:
        cash, profit = booked["cash_gain"], booked["profit_gain"]
        small, large = sorted([abs(cash), abs(profit)])
        outside = not booked["cash_gain_low"] <= profit <= booked["cash_gain_high"]
        if cash * profit < 0 or (outside and large > 2 * small):
            found.append(
                f"Assumed profit and realised cash disagree. Against approving all, the cut-off shows "
                f"{formats.gain(profit)} in assumed profit but {formats.gain(cash)} in cash. Trust "
                "the cash, and review the LGD and the margin."
            )
    if "cash" in findings.bases and rows["tested_with_cash"] < rows["tested"]:
        found.append(
            f"Cash covers the {formats.count(rows['tested_with_cash'])} closed loans of "
            f"{formats.count(rows['tested'])} tested. Loans that close early are more often defaults "
            "or prepayments, so it can overstate what declining saves."
        )
    if "profit" in findings.bases and booked["approved_bad_later"]:
        found.append(
            f"Assumed profit counts as good {formats.plural(booked['approved_bad_later'], 'approved loan')} "
            "that defaulted after the horizon."
        )
    return found
